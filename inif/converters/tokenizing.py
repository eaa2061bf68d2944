"""Hugging Face tokenizers, and token strings that join back to the source text."""

import os
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, count
from typing import Any

from inif.tokens.batches import batched
from inif.tokens.columns import Columns

_BATCH_CHARS = 1 << 18


def load_tokenizer(tokenizer: Any, revision: str | None = None) -> Any:
    """Take a loaded tokenizer as it is, or load one by its name or folder. Remote code is never run."""
    if isinstance(tokenizer, str | os.PathLike):
        from transformers import AutoTokenizer

        name = os.fspath(tokenizer)
        try:
            tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"the tokenizer {name!r} cannot be loaded ({str(error).strip().splitlines()[0]}); "
                "give a Hugging Face model id, a folder or a loaded tokenizer"
            ) from error
    if not getattr(tokenizer, "is_fast", False):
        raise ValueError("this needs a fast Hugging Face tokenizer, one that reports character offsets")
    return tokenizer


def tokenize(texts: Sequence[str], tokenizer: Any, *, add_special_tokens: bool = True) -> Iterator[Columns]:
    """The tokens of each text, encoded in batches."""
    for batch in batched(texts, _BATCH_CHARS):
        encoded = tokenizer(
            batch,
            add_special_tokens=add_special_tokens,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        for text, ids, encoding in zip(batch, encoded["input_ids"], encoded.encodings, strict=True):
            yield Columns.from_pairs(token_strings(text, encoding), ids)


def token_strings(text: str, encoding: Any) -> list[str]:
    """Give each token the text from where the one before stopped to its own end; the last takes the rest.

    So a character that is split over tokens goes to the first, and the others are empty. Decoding tokens
    one by one would garble it. Specials that the tokenizer added show their own names.
    """
    is_added = encoding.special_tokens_mask
    ends = [end for _, end in encoding.offsets]
    added = list(compress(count(), is_added))
    for position in added:
        ends[position] = 0
    if len(added) < len(ends):
        ends[len(ends) - 1 - is_added[::-1].index(0)] = len(text)
    if ends != sorted(ends):
        ends = list(accumulate(ends, max))
    strings = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    names = encoding.tokens if added else ()
    for position in added:
        strings[position] = names[position]
    return strings

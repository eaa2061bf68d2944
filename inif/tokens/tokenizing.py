"""Hugging Face tokenizers, and token strings that join back to the source text."""

import functools
import os
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

_UNDECODABLE = "\ufffd"
# Bytes that never form a character are given up on after this many tokens.
_MAX_UNFINISHED = 256


class Tokens(NamedTuple):
    """The strings of `body` join to the source text. Those around it are specials that were added."""

    strings: list[str]
    ids: list[int]
    body: slice


def load_tokenizer(tokenizer: Any, revision: str | None = None) -> Any:
    """Take a loaded tokenizer as it is, or load one by its name or folder. Remote code is never run."""
    if isinstance(tokenizer, str | os.PathLike):
        name = os.path.expanduser(tokenizer)
        if (name.startswith(".") or os.path.isabs(name)) and not os.path.isdir(name):
            raise ValueError(f"the tokenizer {name!r} cannot be loaded: there is no such folder")
        from transformers import AutoTokenizer

        try:
            tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        except Exception as error:  # The Hub client and the Rust loader have no common error type.
            raise ValueError(
                f"the tokenizer {name!r} cannot be loaded ({first_line(error)}); "
                "give the id of a Hugging Face model, or a folder with a tokenizer"
            ) from error
        # Given only a model's config, transformers makes up a tokenizer with nothing but specials.
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
            raise ValueError(f"{name!r} has no vocabulary; give a model or folder with tokenizer files")
    if not getattr(tokenizer, "is_fast", False):
        raise ValueError("this needs a fast Hugging Face tokenizer, one that reports character offsets")
    return tokenizer


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].strip() or type(error).__name__


def encode(texts: list[str], tokenizer: Any, *, add_special_tokens: bool = True) -> list[Tokens]:
    """The tokens of each text, encoded as one batch."""
    if not texts:
        return []
    encoded = tokenizer(
        texts,
        add_special_tokens=add_special_tokens,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    return list(map(_with_strings, texts, encoded["input_ids"], encoded.encodings))


def _with_strings(text: str, ids: list[int], encoding: Any) -> Tokens:
    """Give each token the text from where the one before stopped to its own end; the last takes the rest.

    So a character that is split over tokens goes to the first, and the others are empty. Decoding tokens
    one by one would garble it. Specials that the tokenizer added show their own names.
    """
    is_added = encoding.special_tokens_mask
    if 0 not in is_added:
        return Tokens(encoding.tokens, ids, slice(len(ids), len(ids)))
    body = slice(is_added.index(0), len(ids) - is_added[::-1].index(0))
    ends = [end for _, end in encoding.offsets[body]]
    ends[-1] = len(text)
    strings = _cut(text, ends)
    if len(strings) < len(ids):
        names = encoding.tokens
        strings = names[: body.start] + strings + names[body.stop :]
    return Tokens(strings, ids, body)


def _cut(text: str, ends: list[int]) -> list[str]:
    if ends != sorted(ends):
        ends = list(accumulate(ends, max))
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def decode(ids: Sequence[int], tokenizer: Any) -> list[str]:
    """The strings of bare ids, to the same rule as `encode`."""
    text_of = functools.cache(
        functools.partial(tokenizer.backend_tokenizer.decode, skip_special_tokens=False)
    )
    strings: list[str] = []
    # Many decoders treat the first token differently, so each is decoded after those just before it.
    before: tuple[int, ...] = ()
    unfinished: tuple[int, ...] = ()
    ends = []
    for number, token_id in enumerate(ids, 1):
        unfinished += (token_id,)
        text = text_of(before + unfinished)[len(text_of(before)) :]
        ends.append(len(text))
        if not text.endswith(_UNDECODABLE) or number == len(ids) or len(ends) == _MAX_UNFINISHED:
            strings += _cut(text, ends) if len(ends) > 1 else (text,)
            before, unfinished, ends = unfinished, (), []
    return strings

"""Hugging Face tokenizers, and token strings that join back to the source text."""

import functools
import os
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

_WORD_START = "▁"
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
    if not hasattr(tokenizer, "convert_ids_to_tokens"):
        raise ValueError(
            f"the tokenizer must be a model id, a folder or a loaded tokenizer, not {tokenizer!r:.60}"
        )
    return tokenizer


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].strip() or type(error).__name__


def is_fast(tokenizer: Any) -> bool:
    """Whether it is written in Rust, and reports which characters each token came from."""
    return bool(getattr(tokenizer, "is_fast", False))


def starts_with_bos(text: str, tokenizer: Any) -> bool:
    """Such a text has its specials already, so the tokenizer must add none."""
    bos = getattr(tokenizer, "bos_token", None)
    return bool(bos) and text.startswith(str(bos))


def encode(texts: list[str], tokenizer: Any, *, add_special_tokens: bool = True) -> list[Tokens]:
    """The tokens of each text, encoded as one batch."""
    if not texts:
        return []
    if not is_fast(tokenizer):
        return [_without_offsets(text, tokenizer, add_special_tokens) for text in texts]
    encoded = tokenizer(
        texts,
        add_special_tokens=add_special_tokens,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    with_strings = functools.partial(_with_strings, word_start=piece_id(_WORD_START, tokenizer))
    return list(map(with_strings, texts, encoded["input_ids"], encoded.encodings))


def _with_strings(text: str, ids: list[int], encoding: Any, word_start: int | None) -> Tokens:
    """Give each token the text from where the one before stopped to its own end; the last takes the rest.

    So a character that is split over tokens goes to the first, and the others are empty. Decoding tokens
    one by one would garble it. Specials that the tokenizer added show their own names.
    """
    body = _body(encoding.special_tokens_mask)
    if body.start == body.stop:
        return Tokens(encoding.tokens, ids, body)
    offsets = encoding.offsets[body]
    ends = [end for _, end in offsets]
    if word_start is not None:
        # A lone mark for the start of a word claims the first character of the token after it.
        for position, token_id in enumerate(ids[body][:-1]):
            if token_id == word_start:
                ends[position] = min(ends[position], offsets[position + 1][0])
    ends[-1] = len(text)
    strings = _cut(text, ends)
    if len(strings) < len(ids):
        names = encoding.tokens
        strings = names[: body.start] + strings + names[body.stop :]
    return Tokens(strings, ids, body)


def _body(is_added: list[int]) -> slice:
    if 0 not in is_added:
        return slice(len(is_added), len(is_added))
    return slice(is_added.index(0), len(is_added) - is_added[::-1].index(0))


def _without_offsets(text: str, tokenizer: Any, add_special_tokens: bool) -> Tokens:
    """The same for a tokenizer that is written in Python: its decoded tokens are laid over the text."""
    from rapidfuzz.distance import Levenshtein

    encoded = tokenizer(
        text, add_special_tokens=add_special_tokens, return_special_tokens_mask=True, verbose=False
    )
    ids = encoded["input_ids"]
    body = _body(encoded["special_tokens_mask"] if add_special_tokens else [0] * len(ids))
    strings = tokenizer.convert_ids_to_tokens(ids)
    if decoded := decode(ids[body], tokenizer):
        # For each offset in the decoded text, the offset in the source.
        offsets = [0]
        for edit in Levenshtein.opcodes("".join(decoded), text, score_hint=0):
            steps = range(1, edit.src_end - edit.src_start + 1)
            offsets += (min(edit.dest_start + step, edit.dest_end) for step in steps)
        ends = [offsets[end] for end in accumulate(map(len, decoded))]
        strings[body] = _cut(text, [*ends[:-1], len(text)])
    return Tokens(strings, ids, body)


def _cut(text: str, ends: list[int]) -> list[str]:
    if ends != sorted(ends):
        ends = list(accumulate(ends, max))
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def decode_together(ids: Sequence[int], tokenizer: Any) -> str:
    """The text of some ids, specials included. An id that the tokenizer lacks adds nothing."""
    if is_fast(tokenizer):
        return str(tokenizer.backend_tokenizer.decode(ids, skip_special_tokens=False))
    known = [token_id for token_id in ids if token_id < len(tokenizer)]
    return str(tokenizer.convert_tokens_to_string(tokenizer.convert_ids_to_tokens(known)))


def piece_id(piece: str, tokenizer: Any) -> int | None:
    """The id of an entry of the vocabulary, in its raw spelling such as `Ġthe`."""
    if is_fast(tokenizer):
        token_id: int | None = tokenizer.backend_tokenizer.token_to_id(piece)
        return token_id
    token_id = tokenizer.convert_tokens_to_ids(piece)
    return token_id if token_id is not None and tokenizer.convert_ids_to_tokens(token_id) == piece else None


def decode(ids: Sequence[int], tokenizer: Any) -> list[str]:
    """The strings of bare ids, to the same rule as `encode`."""
    text_of = functools.cache(functools.partial(decode_together, tokenizer=tokenizer))
    drops_parts = not is_fast(tokenizer)
    strings: list[str] = []
    # Many decoders treat the first token differently, so each is decoded after those just before it.
    before: tuple[int, ...] = ()
    unfinished: tuple[int, ...] = ()
    ends = []
    for number, token_id in enumerate(ids, 1):
        unfinished += (token_id,)
        text = text_of(before + unfinished)[len(text_of(before)) :]
        # Part of a character decodes as a replacement character, or as nothing at all.
        is_part = text.endswith(_UNDECODABLE) or (drops_parts and not text)
        ends.append(max(len(text), is_part))
        if not is_part or number == len(ids) or len(ends) == _MAX_UNFINISHED:
            strings += _cut(text, ends) if len(ends) > 1 else (text,)
            before, unfinished, ends = unfinished if text else before, (), []
    return strings

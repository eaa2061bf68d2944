"""The steps of a generation as providers list them, and the text that they spell."""

import codecs
import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import accumulate, islice, takewhile
from operator import is_not, itemgetter
from typing import Any

import msgspec

from inif.tokens.tokenizing import decode, piece_id

_BROKEN = "\ufffd"
_BY_ID = re.compile(r"token_id:(\d{1,9})")
_ESCAPED_BYTES = re.compile(r"(?:bytes:)?([ -~]*\\x[89a-f][0-9a-f][ -~]*)")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_TEXT = re.compile(rf"{_BROKEN}|\\x|<0x|token_id:")
_SPACE_MARK = re.compile("[▁Ġ]")
_SPACE_MARKS = str.maketrans("▁ĠĊ", "  \n")
# What OpenAI and vLLM write where they have no value.
_NO_VALUE = (None, -9999)
_TOKEN_AND_LOGPROB = itemgetter("token", "logprob")


class ProviderStep(msgspec.Struct, gc=False):
    """One step of a generation, as the provider spelled it."""

    token: str
    logprob: float | None
    bytes: list[int] | None
    alternatives: list[tuple[str, float]]
    """The likeliest first."""


def step_of(token: Any, logprob: Any, spelling: Any, alternatives: Iterable[Any] | None) -> ProviderStep:
    known = []
    if alternatives:
        known = [(other, float(value)) for other, value in alternatives if value not in _NO_VALUE]
        known.sort(key=itemgetter(1), reverse=True)
    return ProviderStep(token, None if logprob in _NO_VALUE else float(logprob), spelling, known)


def read_steps(logprobs: Any) -> list[ProviderStep]:
    """From a chat's list of steps, or from the parallel lists of a completion."""
    if isinstance(logprobs, Mapping) and logprobs.get("tokens"):
        tokens = logprobs["tokens"]
        others = logprobs.get("top_logprobs") or [None] * len(tokens)
        return [
            step_of(token, logprob, None, (top or {}).items())
            for token, logprob, top in zip(tokens, logprobs["token_logprobs"], others, strict=True)
        ]
    listed = logprobs.get("content") or logprobs.get("refusal") if isinstance(logprobs, Mapping) else logprobs
    return [
        step_of(
            step["token"],
            step["logprob"],
            step.get("bytes"),
            map(_TOKEN_AND_LOGPROB, step["top_logprobs"]) if step.get("top_logprobs") else None,
        )
        for step in listed or ()
    ]


def read_ranked_steps(positions: Any, ids: list[int] | None) -> list[ProviderStep]:
    """From vLLM's own form: for each position, its candidates by id. Without `ids`, the first was drawn."""
    steps = []
    for number, candidates in enumerate(positions or ()):
        if candidates:
            drawn = str(ids[number]) if ids else next(iter(candidates))
            named = {
                key: (
                    f"token_id:{key}" if own.get("decoded_token") is None else own["decoded_token"],
                    own["logprob"],
                )
                for key, own in candidates.items()
            }
            steps.append(step_of(*named[drawn], None, named.values()))
    return steps


def needs_tokenizer(steps: list[ProviderStep]) -> bool:
    """Whether the steps name their tokens by id alone."""
    return any(
        _BY_ID.fullmatch(step.token) and step.bytes in (None, list(step.token.encode())) for step in steps[:1]
    )


def id_of(token: str, tokenizer: Any) -> int | None:
    found = _BY_ID.fullmatch(token)
    return int(found[1]) if found else piece_id(token, tokenizer)


def ids_of(steps: list[ProviderStep], tokenizer: Any) -> list[int] | None:
    """The ids, if the steps give them, or are raw vocabulary pieces as with Inspect's `hf` provider."""
    if tokenizer is None:
        return None
    ids: list[Any] = list(takewhile(partial(is_not, None), (id_of(step.token, tokenizer) for step in steps)))
    is_raw = len(ids) == len(steps) and (needs_tokenizer(steps) or all(map(_has_no_own_bytes, steps)))
    return ids if is_raw else None


def readable(token: str, tokenizer: Any) -> str:
    """The text of a token that is given by its id or as a raw piece."""
    token_id = id_of(token, tokenizer)
    # The second of two, because a first token can lose its leading space.
    return (token_id is not None and decode([token_id, token_id], tokenizer)[1]) or token


def spelled(steps: list[ProviderStep], texts: list[str]) -> list[str]:
    """The string of each step. A split character goes to its first token, as in a sample.

    `texts` are what the steps should spell. They supply the characters that a server has garbled.
    """
    strings = [step.token for step in steps]
    if not all(strings) or _NOT_TEXT.search("".join(strings)):
        strings = _decoded(list(map(_bytes_of, steps)))
    joined = "".join(strings)
    if _SPACE_MARK.search(joined) and not any(map(_SPACE_MARK.search, texts)):
        strings = [string.translate(_SPACE_MARKS) for string in strings]
    for text in texts if _BROKEN in joined else ():
        strings = _mended(strings, text)
    return strings


def _has_no_own_bytes(step: ProviderStep) -> bool:
    """Some providers give a token's code points as its bytes."""
    return not step.bytes or step.bytes == list(map(ord, step.token))


def _bytes_of(step: ProviderStep) -> bytes:
    if (
        step.bytes
        and max(step.bytes) < 256
        and not _has_no_own_bytes(step)
        and not step.token.startswith("bytes:")
    ):
        return bytes(step.bytes)
    if found := _BYTE_PIECE.fullmatch(step.token):
        return bytes.fromhex(found[1])
    if found := _ESCAPED_BYTES.fullmatch(step.token):
        return _ESCAPE.sub(lambda escape: bytes.fromhex(escape[1].decode()), found[1].encode())
    return step.token.encode()


def _decoded(encoded: list[bytes]) -> list[str]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    pieces, unfinished = [], []
    for piece in encoded:
        pieces.append(decoder.decode(piece))
        unfinished.append(bool(decoder.getstate()[0]))
    text = "".join(pieces) + decoder.decode(b"", final=True)
    ends = [end + begun for end, begun in zip(accumulate(map(len, pieces)), unfinished, strict=True)]
    strings = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    # vLLM spells a split character at its last token, and those before it as nothing.
    for number in reversed(range(len(strings) - 1)):
        if not encoded[number] and (found := _NOT_ASCII.search(following := strings[number + 1])):
            strings[number : number + 2] = following[: found.start() + 1], following[found.start() + 1 :]
    return strings


def _mended(strings: list[str], text: str) -> list[str]:
    """Fill the holes where the strings spell `text`. Holes lie outside ASCII, so ASCII shows the place."""
    joined = "".join(strings)
    outline = _NOT_ASCII.sub(_BROKEN, joined)
    if (start := outline.rfind(_NOT_ASCII.sub(_BROKEN, text))) < 0:
        return strings
    characters = list(joined)
    runs = islice(_NOT_ASCII.finditer(joined), outline.count(_BROKEN, 0, start), None)
    for run, source in zip(runs, _NOT_ASCII.findall(text), strict=False):
        holes = list(re.finditer(f"{_BROKEN}+", run[0]))
        for hole, filling in zip(holes, _fillings(re.split(f"{_BROKEN}+", run[0]), source), strict=False):
            characters[run.start() + hole.start() : run.start() + hole.end()] = [
                filling,
                *[""] * (len(hole[0]) - 1),
            ]
    ends = list(accumulate(map(len, strings)))
    return ["".join(characters[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _fillings(intact: list[str], source: str) -> list[str]:
    """What stands between the intact pieces in `source`. Nothing if they are not there in this order."""
    fillings, cursor = [], len(intact[0])
    for number, piece in enumerate(intact[1:], 2):
        found = len(source) - len(piece) if number == len(intact) else source.find(piece, cursor + 1)
        if found <= cursor:
            return []
        fillings.append(source[cursor:found])
        cursor = found + len(piece)
    return fillings if source.startswith(intact[0]) and source.endswith(intact[-1]) else []

"""Putting a provider's logprobs on the tokens that they belong to, and on no others."""

import codecs
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from inif.chat.affixes import common_prefix, common_suffix
from inif.chat.structure import Structure
from inif.samples.sample import Sample
from inif.tokens.tokenizing import Tokens, decode, piece_id


class ProviderStep(NamedTuple):
    """One step of a generation, as the provider spelled it."""

    token: str
    logprob: float
    bytes: list[int] | None = None
    alternatives: tuple[tuple[str, float], ...] = ()


def attach(
    sample: Sample,
    predictions: dict[int, list[ProviderStep]],
    structure: Structure,
    tokens: Tokens,
    tokenizer: Any,
) -> int:
    """Set `logprob` and `top_logprobs` on a flat sample, and return how many steps found no token."""
    unaligned = 0
    for message, steps in predictions.items():
        ids = _vocabulary_ids(steps, tokenizer)
        strings = _api_strings(steps) if ids is None else decode(ids, tokenizer)
        pairs = dict(_by_text(strings, structure, message))
        if ids is not None and not pairs:
            pairs = dict(_by_count(len(steps), structure, message))
        logprobs, alternatives = {}, {}
        for number, position in pairs.items():
            step = steps[number]
            ranked = step.alternatives or ((step.token, step.logprob),)
            if ids is None or ids[number] == tokens.ids[position]:
                logprobs[position] = step.logprob
            elif (own := dict(ranked).get(tokenizer.convert_ids_to_tokens(tokens.ids[position]))) is not None:
                logprobs[position] = own
            if position in logprobs and len(ranked) > 1:
                alternatives[position] = [
                    {"token": token if ids is None else _readable(token, tokenizer), "logprob": logprob}
                    for token, logprob in ranked
                ]
        for key, values in (("logprob", logprobs), ("top_logprobs", alternatives)):
            if values:
                sample.set_extras(key, list(values.values()), list(values))
        unaligned += len(steps) - len(logprobs)
    return unaligned


def _vocabulary_ids(steps: list[ProviderStep], tokenizer: Any) -> list[int] | None:
    """Inspect's `hf` provider lists raw vocabulary pieces, with their code points as bytes."""
    ids: list[Any] = [piece_id(step.token, tokenizer) for step in steps]
    is_raw = None not in ids and all(step.bytes in (None, list(map(ord, step.token))) for step in steps)
    return ids if is_raw else None


def _readable(piece: str, tokenizer: Any) -> str:
    token_id = piece_id(piece, tokenizer)
    # The second of two, because a first token can lose its leading space.
    text = "" if token_id is None else decode([token_id, token_id], tokenizer)[1]
    return text or piece


def _api_strings(steps: list[ProviderStep]) -> list[str]:
    """APIs spell a split character only in `bytes`. It goes to its first token, as in a sample."""
    encoded = [
        bytes(step.bytes)
        if step.bytes and max(step.bytes) < 256 and not _spells_itself(step)
        else step.token.encode()
        for step in steps
    ]
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    pieces, unfinished = [], []
    for piece in encoded:
        pieces.append(decoder.decode(piece))
        unfinished.append(bool(decoder.getstate()[0]))
    text = "".join(pieces) + decoder.decode(b"", final=True)
    ends = [end + begun for end, begun in zip(accumulate(map(len, pieces)), unfinished, strict=True)]
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _spells_itself(step: ProviderStep) -> bool:
    return step.bytes == list(map(ord, step.token))


def _by_text(strings: list[str], structure: Structure, message: int) -> Iterator[tuple[int, int]]:
    """Pair steps with the tokens that have the same characters in the same place.

    Each part of the message is found in what the steps spell, and the match grows from there while the
    two agree, which takes in tags around reasoning and the stop token.
    """
    text, places = structure.rendering.text, structure.rendering.places.ranges
    spelled = "".join(strings)
    ends = list(accumulate(map(len, strings)))
    parts = structure.parts_of.get(message, [])
    cursor = len(spelled)
    # From the end, since an answer is often quoted in the reasoning before it.
    for part in reversed(parts):
        start, end = places[part]
        found = spelled.rfind(text[start:end], 0, cursor) if start < end else 0
        if found < 0:
            continue
        cursor, shift = found, start - found
        low = found - common_suffix(spelled[:found], text[max(0, shift) : start])
        high = found + common_prefix(spelled[found:], text[start : len(spelled) + shift])
        number = bisect_right(ends, low)
        while number < len(ends) and ends[number] <= high:
            begins, following = ends[number] - len(strings[number]), bisect_right(ends, ends[number])
            pair = structure.ruler.exactly(begins + shift, ends[number] + shift) if begins >= low else None
            if pair and pair[1] - pair[0] == following - number:
                yield from zip(range(number, following), range(*pair), strict=True)
            number = following


def _by_count(steps: int, structure: Structure, message: int) -> Iterator[tuple[int, int]]:
    """When it samples, the `hf` provider lists the likeliest tokens and not those drawn.

    Only their number then shows that the steps are the message's tokens, with or without a stop token.
    """
    ranges = structure.of_message(message)
    if len(ranges) == 1 and steps - (ranges[0][1] - ranges[0][0]) in (0, 1):
        yield from zip(range(steps), range(ranges[0][0], structure.ruler.length), strict=False)

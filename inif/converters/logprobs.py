"""Putting a provider's logprobs on the tokens that they belong to, and on no others."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, count, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from inif.base.ranges import Range
from inif.chat.affixes import common_prefix, common_suffix
from inif.chat.layout import Rendering
from inif.chat.structure import Structure
from inif.converters.drafts import PROMPT
from inif.converters.steps import ProviderStep, id_of, ids_of, readable, spelled
from inif.lens import lens
from inif.samples import provenance
from inif.samples.sample import Sample
from inif.tokens.extra_column import Column
from inif.tokens.tokenizing import Tokens, decode

_LOGPROB, _ALTERNATIVES = attrgetter("logprob"), attrgetter("alternatives")


class SpelledStretch(NamedTuple):
    """Steps whose strings stand one after another in a render, from the character `start` on."""

    steps: range
    start: int


def attach(
    sample: Sample,
    predictions: dict[int, list[ProviderStep]],
    structure: Structure,
    tokens: Tokens,
    tokenizer: Any,
    model: str,
) -> int:
    """Set `logprob` and `top_logprobs` on a flat sample, and return how many values found no token.

    Without a tokenizer, the tokens are the provider's own, and their alternatives become a lens too.
    """
    found: dict[int, ProviderStep] = {}
    unaligned = 0
    # The prompt's come first, so that an earlier answer keeps the values that it was drawn with.
    for message, steps in sorted(predictions.items()):
        aligned = _aligned(steps, message, structure, tokens, tokenizer)
        unaligned += len(steps) - list(map(_LOGPROB, steps)).count(None) - len(aligned)
        found |= aligned
    positions = sorted(found)
    aligned_steps = list(map(found.__getitem__, positions))
    ranked = dict(compress(zip(positions, aligned_steps, strict=True), map(_ALTERNATIVES, aligned_steps)))
    extras: dict[str, dict[int, Any]] = {
        "top_logprobs": {
            at: [{"token": token, "logprob": logprob} for token, logprob in step.alternatives]
            for at, step in ranked.items()
            if len(step.alternatives) > 1 or tokenizer is None
        },
        # A lens lies on the token before the one that it predicts.
        lens.KEY: {at - 1: _as_lens(step) for at, step in ranked.items() if at and tokenizer is None},
    }
    columns = {"logprob": Column(np.array(positions, np.int32), np.array(list(map(_LOGPROB, aligned_steps))))}
    for key, values in extras.items():
        if values:
            columns[key] = Column.pack(np.fromiter(values, np.int32), list(values.values()))
    for key, column in columns.items():
        if len(column):
            sample.write_extra(key, column.positions, column)
            provenance.record(sample, key, provenance.Maker(model, kind=key, provider=True))
    return unaligned


def _as_lens(step: ProviderStep) -> dict[str, Any]:
    assert step.logprob is not None
    top = [{"token": token, "prob": math.exp(min(logprob, 0))} for token, logprob in step.alternatives]
    reading: dict[str, Any] = {"top_k": top, "target_prob": math.exp(min(step.logprob, 0))}
    # A drawn token below all the others may have been added to the list, from any rank.
    likelier = sum(logprob > step.logprob for _, logprob in step.alternatives)
    if likelier == 0 or any(logprob < step.logprob for _, logprob in step.alternatives):
        reading["target_rank"] = likelier + 1
    return {lens.layer_name(0): reading}


def _aligned(
    steps: list[ProviderStep], message: int, structure: Structure, tokens: Tokens, tokenizer: Any
) -> dict[int, ProviderStep]:
    """The position of each step that has one, and the step with its alternatives readable."""
    ids = ids_of(steps, tokenizer)
    places = places_of(structure.rendering, message)
    text = structure.rendering.text
    strings = (
        spelled(steps, [text[start:end] for start, end in places]) if ids is None else decode(ids, tokenizer)
    )
    pairs: dict[int, int] = {}
    for stretch in spelled_stretches(strings, text, places, is_prompt=message == PROMPT):
        pairs.update(_by_text(stretch, strings, structure, tokens))
    if ids is not None and not pairs and not steps[0].token.startswith("token_id:"):
        pairs = dict(_by_count(len(steps), structure, message))
    if ids is None:
        return {at: steps[number] for number, at in pairs.items() if steps[number].logprob is not None}
    aligned = {}
    for number, position in pairs.items():
        step, own_id = steps[number], tokens.ids[position]
        logprob = step.logprob
        if ids[number] != own_id:
            logprob = next((it for token, it in step.alternatives if id_of(token, tokenizer) == own_id), None)
        if logprob is not None:
            alternatives = [(readable(token, tokenizer), value) for token, value in step.alternatives]
            aligned[position] = ProviderStep(strings[number], logprob, None, alternatives)
    return aligned


def _by_text(
    stretch: SpelledStretch, strings: list[str], structure: Structure, tokens: Tokens
) -> Iterable[tuple[int, int]]:
    """Pair steps with the tokens that have the same characters in the same place."""
    own = strings[stretch.steps.start : stretch.steps.stop]
    edges = list(accumulate(map(len, own), initial=stretch.start))
    whole = structure.ruler.exactly(edges[0], edges[-1])
    if whole and tokens.strings[whole[0] : whole[1]] == own:
        return zip(stretch.steps, range(*whole), strict=True)
    pairs: list[tuple[int, int]] = []
    # A step and the empty ones after it, which finish its last character, go together.
    for first, following in pairwise([*compress(count(), own), len(own)]):
        pair = structure.ruler.exactly(edges[first], edges[following])
        if pair and pair[1] - pair[0] == following - first:
            pairs += zip(stretch.steps[first:following], range(*pair), strict=True)
    return pairs


def places_of(rendering: Rendering, message: int) -> list[Range]:
    """Where the parts of a message lie, in characters. For `PROMPT`, those of all messages."""
    return sorted(pair for part, pair in rendering.places.ranges.items() if message in (part.message, PROMPT))


def spelled_stretches(
    strings: list[str], text: str, places: list[Range], *, is_prompt: bool
) -> Iterator[SpelledStretch]:
    """The steps whose strings stand in `text`, and where.

    Each part is found in what the steps spell, and the match grows from there while the two agree, which
    takes in tags around reasoning and the stop token.
    """
    joined = "".join(strings)
    ends = list(accumulate(map(len, strings)))
    if is_prompt and (start := text.find(joined)) >= 0:
        places = [(start, start + len(joined))]
    elif is_prompt:
        # The prompt was laid out otherwise, and a short message may have a twin in that layout.
        places = [
            (start, end)
            for start, end in places
            if joined.count(text[start:end]) == 1 == text.count(text[start:end])
        ]
    taken, taken_text = len(joined), len(text)
    # From the end, since an answer is often quoted in the reasoning before it.
    for start, end in reversed(places):
        found = _last_place(text[start:end], joined, ends, taken) if end <= taken_text else -1
        if found < 0:
            continue
        shift = start - found
        low = found - common_suffix(joined[:found], text[max(0, shift) : start])
        high = found + common_prefix(joined[found:taken], text[start : min(taken + shift, taken_text)])
        taken, taken_text = low, low + shift
        # From the first step that begins inside the match, to the last that ends inside it.
        first = bisect_right(ends, ends[bisect_left(ends, low)]) if low else bisect_right(ends, 0)
        if steps := range(first, bisect_right(ends, high)):
            yield SpelledStretch(steps, ends[first] - len(strings[first]) + shift)


def _last_place(part: str, joined: str, ends: list[int], limit: int) -> int:
    """The last place of a part that is not inside one step, as "end" is inside a stop token."""
    found = joined.rfind(part, 0, limit) if part else 0
    while found > 0:
        number = bisect_right(ends, found)
        if ends[number] <= found + len(part) or (number and ends[number - 1] == found):
            break
        found = joined.rfind(part, 0, found + len(part) - 1)
    return found


def _by_count(steps: int, structure: Structure, message: int) -> Iterator[tuple[int, int]]:
    """When it samples, the `hf` provider lists the likeliest tokens and not those drawn.

    Only their number then shows that the steps are the message's tokens, with or without a stop token.
    """
    ranges = structure.of_message(message)
    if len(ranges) == 1 and steps - (ranges[0][1] - ranges[0][0]) in (0, 1):
        yield from zip(range(steps), range(ranges[0][0], structure.ruler.length), strict=False)

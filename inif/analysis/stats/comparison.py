"""Comparing a lens value, an extra or the use of a tag between groups of tokens or of samples."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any, TypedDict

import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens, samples_of, tagged
from inif.analysis.stats.tables import RowTable
from inif.analysis.stats.tag_values import TagValue
from inif.base.ranges import Ints, Mask
from inif.lens import reading as lens
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.tagging import with_their_documents
from inif.search import stored_lens
from inif.search.stored import Slice, Store, checked_store, parse_key
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.listing import MAX_SCORE_VALUES, Verdict, scored_as, verdict_of

LENS_PREFIX = "lens."
BY_LAYER = {name: measure for name, measure in lens.MEASURES.items() if name != "top"} | {
    "correct": lambda reading: None if reading.target_rank is None else float(reading.target_rank == 1)
}
LENS_VALUES = [LENS_PREFIX + name for name in (*BY_LAYER, lens.DEPTH)]
# No band should reach where its value cannot be.
_BOUNDS = {
    **dict.fromkeys(("lens.prob", "lens.target_prob", "lens.correct"), (0.0, 1.0)),
    **dict.fromkeys(("lens.entropy", "lens.kl", "lens.depth"), (0.0, math.inf)),
    "lens.rank": (1.0, math.inf),
}
_TAG_BOUNDS = {"any": (0.0, 1.0), "share": (0.0, 1.0), "count": (0.0, math.inf)}
_Z = NormalDist().inv_cdf(0.975)
# Student's t at 97.5%, where the series below is too rough.
_FEW_DEGREES = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


class GroupRow(TypedDict):
    group: str
    layer: int | None
    mean: float
    low: float | None
    high: float | None
    n_samples: int
    n_tokens: int


class Comparison(RowTable[GroupRow]):
    """Rows as dicts, so `pandas.DataFrame(comparison)` works.

    `mean` is the mean of each sample's mean. `low` and `high` bound its 95% confidence interval, which
    takes samples, not tokens, to be independent; with one sample there is none.
    """

    _EMPTY = (
        "No token of these groups has a number for this value; check the names of the value and the tags."
    )

    def _names(self) -> list[str]:
        has_layers = any(row["layer"] is not None for row in self)
        return [name for name in super()._names() if has_layers or name != "layer"]


def compare(
    source: Source,
    value: str,
    *,
    tags: Iterable[str] | None = None,
    score: str | None = None,
    verdict: bool = False,
    within: str | None = None,
    predicting: bool = False,
    store: Store | None = None,
) -> Comparison:
    """Summarise `value`, a numeric extra or one of `LENS_VALUES`, for each group and layer.

    `value` may also be `tag.any("name")`, `tag.count("name")` or `tag.share("name")`: whether a sample's
    chosen tokens have that tag, in how many ranges, and what share of them do.

    The groups are the tokens of each of `tags`, the samples with each value of `score`, and with
    `verdict` those that pass and fail; they can be crossed. A lens describes the next token, so to ask
    how the chosen tokens themselves were predicted, set `predicting`. With a `store`, its lens counts too,
    and `value` may name one of its columns, or a slice such as `hidden_states(6, "norm")`.
    """
    if value.startswith(LENS_PREFIX) and value not in LENS_VALUES:
        raise ValueError(f"unknown lens value {value!r}; try one of {', '.join(LENS_VALUES)}")
    tag_value = _tag_value(value, source)
    names = None if tags is None else list(dict.fromkeys([tags] if isinstance(tags, str) else tags))
    # For each group and layer, the mean and the number of tokens of each sample.
    found: dict[tuple[int, str], dict[int | None, list[tuple[float, int]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    chosen_samples = chosen_tokens(source, within)
    if store is not None and chosen_samples:
        checked_store(store).check([sample for sample, _ in chosen_samples])
    for sample, mask in chosen_samples:
        if (kind := _kind_of(sample, score, verdict)) is None:
            continue
        masks = [mask] if names is None else [mask & tagged(sample, name, len(mask)) for name in names]
        masks = [np.append(mask[1:], False) for mask in masks] if predicting else masks
        for order, layer, mean, count in _means(sample, tag_value or value, masks, store):
            group = ", ".join((names or [])[order : order + 1] + kind) or "all"
            found[order, group][layer].append((mean, count))
    if score is not None and len(found) > MAX_SCORE_VALUES * len(names or [None]):
        raise ValueError(
            f"the score {score!r} has over {MAX_SCORE_VALUES} different values, too many to group by"
        )
    bounds = _TAG_BOUNDS[tag_value.measure] if tag_value else _BOUNDS.get(value, (-math.inf, math.inf))
    is_yes_or_no = tag_value.measure == "any" if tag_value else value == "lens.correct"
    return Comparison(
        _row(group, layer, by_layer[layer], bounds, is_yes_or_no)
        for (_, group), by_layer in sorted(found.items())
        for layer in sorted(by_layer, key=lambda layer: layer or 0)
    )


def _tag_value(value: str, source: Source) -> TagValue | None:
    """A misspelt tag would otherwise give a table of zeros."""
    if parsed := TagValue.parse(value):
        samples = with_their_documents(source.samples if isinstance(source, Hits) else samples_of(source))
        if not any(tag.name == parsed.tag for sample in samples for tag in sample.annotations):
            raise ValueError(f"no sample has the tag {parsed.tag!r}")
    return parsed


def _means(
    sample: Sample, value: str | TagValue, masks: list[Mask], store: Store | None
) -> Iterator[tuple[int, int | None, float, int]]:
    """For each mask and layer that has any numbers: those two, the sample's mean, and its count of tokens."""
    if isinstance(value, TagValue):
        for order, chosen in enumerate(masks):
            if count := int(chosen.sum()):
                yield order, None, value.of(sample, chosen), count
        return
    for layer, positions, numbers in _numbers(sample, value, np.logical_or.reduce(masks), store):
        for order, chosen in enumerate(masks):
            if len(own := numbers[chosen[positions] & np.isfinite(numbers)]):
                yield order, layer, float(own.mean()), len(own)


def _kind_of(sample: Sample, score: str | None, verdict: bool) -> list[str] | None:
    """The labels that a sample adds to its groups' names, or None if it is in no group."""
    labels = []
    if score is not None:
        if (value := scored_as(sample).get(score)) is None:
            return None
        labels.append(f"{score}={value}")
    if verdict:
        outcome = verdict_of(sample)
        if outcome not in (Verdict.PASS, Verdict.FAIL):
            return None
        labels.append(outcome.name.lower())
    return labels


def _numbers(
    sample: Sample, value: str, wanted: Mask, store: Store | None
) -> Iterator[tuple[int | None, Ints, Any]]:
    """For each layer, or for none, the positions that have the value and the numbers there."""
    if not wanted.any():
        return
    is_lens, name = value.startswith(LENS_PREFIX), value.removeprefix(LENS_PREFIX)
    extras = sample.expanded_columns().extras
    column = extras.get(lens.KEY if is_lens else value, NO_VALUES)
    column = column.where(wanted[column.positions])
    if store is not None and (row := store.row_of(sample)) is not None:
        chosen = None if is_lens else parse_key(value, store, extras)
        if chosen or (is_lens and stored_lens.lens_layers(store)):
            found = _sliced(chosen, value, row, len(wanted)) if chosen else _lens(column, store, row, name)
            yield from ((layer, it.positions, it.values) for layer, it in found)
            return
    if not is_lens or name == lens.DEPTH:
        column = lens.measure(column, name) if is_lens else column.numbers()
        yield None, column.positions, column.values
        return
    by_layer: dict[int, dict[int, float]] = defaultdict(dict)
    for position, packed in zip(column.positions.tolist(), column.values.tolist(), strict=True):
        for layer, reading in (lens.readings(packed) or {}).items():
            if (number := BY_LAYER[name](reading)) is not None:
                by_layer[layer][position] = number
    for layer, numbers in by_layer.items():
        yield layer, np.fromiter(numbers, np.int64), np.fromiter(numbers.values(), np.float64)


def _sliced(chosen: Slice, value: str, row: int, length: int) -> Iterator[tuple[int | None, Column]]:
    """A column that is named without picks is compared layer by layer."""
    if chosen.needs_a_token:
        raise ValueError(f"{value!r} has a value for each pair of tokens; pick a source too")
    axes = [] if chosen.column.name + "(" in value else chosen.column.axes
    for place, axis in enumerate(axes):
        if axis.name == "layer" and axis.labels and all(type(label) is int for label in axis.labels):
            for layer in map(int, axis.labels):
                picks = [*chosen.picks[:place], layer, *chosen.picks[place + 1 :]]
                yield layer, replace(chosen, picks=picks).values(row, length).numbers()
            return
    yield None, chosen.values(row, length).numbers()


def _lens(own: Column, store: Store, row: int, name: str) -> Iterator[tuple[int | None, Column]]:
    if name == lens.DEPTH:
        yield None, stored_lens.measure(own, store, row, name)
        return
    own = own.without(store.positions(row))
    for layer in sorted({*stored_lens.lens_layers(store), *lens.layers_in(own)}):
        found = stored_lens.measure(own, store, row, "rank" if name == "correct" else name, layer)
        yield layer, Column(found.positions, found.values == 1) if name == "correct" else found


def _row(
    group: str,
    layer: int | None,
    samples: list[tuple[float, int]],
    bounds: tuple[float, float],
    is_yes_or_no: bool,
) -> GroupRow:
    means, counts = zip(*samples, strict=True)
    mean = float(np.mean(means))
    low = high = None
    if len(means) > 1:
        low, high = _wilson(means) if is_yes_or_no and {0, 1}.issuperset(means) else _student(means)
        low, high = min(max(low, bounds[0]), mean), max(min(high, bounds[1]), mean)
    return GroupRow(
        group=group, layer=layer, mean=mean, low=low, high=high, n_samples=len(means), n_tokens=sum(counts)
    )


def _wilson(outcomes: Sequence[float]) -> tuple[float, float]:
    """For a proportion. Student's interval would have no width where all outcomes agree."""
    count, share = len(outcomes), float(np.mean(outcomes))
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * math.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return centre - margin, centre + margin


def _student(means: Sequence[float]) -> tuple[float, float]:
    mean = float(np.mean(means))
    margin = _student_t(len(means) - 1) * float(np.std(means, ddof=1)) / math.sqrt(len(means))
    return mean - margin, mean + margin


def _student_t(degrees: int) -> float:
    """Its 97.5% point, by the Cornish-Fisher series, which is within 0.02% from five degrees on."""
    z = _Z
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return _FEW_DEGREES.get(degrees) or sum(term / degrees**power for power, term in enumerate(terms))

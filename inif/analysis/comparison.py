"""Comparing a lens value or an extra between groups of tokens or of samples."""

import html
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import Any, TypedDict

import numpy as np

from inif import lens
from inif.analysis.sources import Source, chosen_tokens, tagged
from inif.ranges import Ints, Mask
from inif.sample import Sample
from inif.search import stored_lens
from inif.search.stored import Slice, Store, checked_store, parse_key
from inif.tokens.column import NO_VALUES, Column
from inif.values import dumps
from inif.view.listing import Verdict, verdict_of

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
_MAX_GROUPS = 20
_EMPTY = "No token of these groups has a number for this value; check the names of the value and the tags."
_SHOWN_ROWS = 200
# Student's t at 97.5%, where the series below is too rough.
_FEW_DEGREES = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


class Row(TypedDict):
    group: str
    layer: int | None
    mean: float
    low: float | None
    high: float | None
    n_samples: int
    n_tokens: int


class Comparison(list[Row]):
    """Rows as dicts, so `pandas.DataFrame(comparison)` works.

    `mean` is the mean of each sample's mean. `low` and `high` bound its 95% confidence interval, which
    takes samples, not tokens, to be independent; with one sample there is none.
    """

    def _cells(self) -> list[list[str]]:
        def shown(value: Any) -> str:
            return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

        return [list(Row.__annotations__), *(list(map(shown, row.values())) for row in self[:_SHOWN_ROWS])]

    def __repr__(self) -> str:
        if not self:
            return _EMPTY
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(lines + ["..."] * (len(self) > _SHOWN_ROWS))

    def _repr_html_(self) -> str:
        if not self:
            return _EMPTY
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for number, row in enumerate(self._cells())
            for tag in ["td" if number else "th"]
        )
        more = f"<caption>The first {_SHOWN_ROWS} of {len(self)} rows</caption>" * (len(self) > _SHOWN_ROWS)
        return f'<table class="tex2jax_ignore mathjax_ignore">{more}<tr>{"</tr><tr>".join(rows)}</tr></table>'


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

    The groups are the tokens of each of `tags`, the samples with each value of `score`, and with
    `verdict` those that pass and fail; they can be crossed. A lens describes the next token, so to ask
    how the chosen tokens themselves were predicted, set `predicting`. With a `store`, its lens counts too,
    and `value` may name one of its columns, or a slice such as `hidden_states(6, "norm")`.
    """
    if value.startswith(LENS_PREFIX) and value not in LENS_VALUES:
        raise ValueError(f"unknown lens value {value!r}; try one of {', '.join(LENS_VALUES)}")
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
        for layer, positions, numbers in _numbers(sample, value, np.logical_or.reduce(masks), store):
            for order, chosen in enumerate(masks):
                if len(own := numbers[chosen[positions] & np.isfinite(numbers)]):
                    group = ", ".join((names or [])[order : order + 1] + kind) or "all"
                    found[order, group][layer].append((float(own.mean()), len(own)))
    if score is not None and len(found) > _MAX_GROUPS * len(names or [None]):
        raise ValueError(f"the score {score!r} has over {_MAX_GROUPS} different values, too many to group by")
    return Comparison(
        _row(group, layer, by_layer[layer], *_BOUNDS.get(value, (-math.inf, math.inf)))
        for (_, group), by_layer in sorted(found.items())
        for layer in sorted(by_layer, key=lambda layer: layer or 0)
    )


def _kind_of(sample: Sample, score: str | None, verdict: bool) -> list[str] | None:
    """The labels that a sample adds to its groups' names, or None if it is in no group."""
    labels = []
    if score is not None:
        values = [own.value for own in sample.scores if own.scorer == score]
        if not values:
            return None
        labels.append(f"{score}={values[0] if isinstance(values[0], str) else dumps(values[0]).decode()}")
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


def _row(group: str, layer: int | None, samples: list[tuple[float, int]], least: float, most: float) -> Row:
    means, counts = zip(*samples, strict=True)
    mean = float(np.mean(means))
    low = high = None
    if len(means) > 1:
        margin = _student_t(len(means) - 1) * float(np.std(means, ddof=1)) / math.sqrt(len(means))
        low, high = max(mean - margin, least), min(mean + margin, most)
    return Row(
        group=group, layer=layer, mean=mean, low=low, high=high, n_samples=len(means), n_tokens=sum(counts)
    )


def _student_t(degrees: int) -> float:
    """Its 97.5% point, by the Cornish-Fisher series, which is within 0.02% from five degrees on."""
    z = NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return _FEW_DEGREES.get(degrees) or sum(term / degrees**power for power, term in enumerate(terms))

"""One extra as a heat map: a number for each token, and the scale to read it by."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.lens import reading as lens
from inif.search import stored_lens
from inif.search.stored import Store
from inif.tokens.extra_column import Column
from inif.view.inspector import as_json
from inif.view.wire import Payload, bounded_array

_MAX_CATEGORIES = 10
_MAX_LABEL_CHARS = 60
_OUTLIER_PERCENT = 2
# A scale that ended short of this would make a sample of likely tokens look surprising.
_SURPRISING_LOGPROB = -5.0
_MAX_SAMPLED = 20_000
_LARGEST = float(np.finfo(np.float32).max)
_LENS_VALUE = re.compile(
    rf"lens\.(?:{lens.DEPTH}|(?P<name>{'|'.join(lens.MEASURES)})\(\s*(?P<layer>-?[0-9]{{1,6}})?\s*\))"
)


def heat_source(key: str, extras: Mapping[str, Column]) -> str:
    """The extra behind a heat map: its namesake, or the lens for `lens.entropy(7)` and the like."""
    return lens.KEY if key not in extras and _LENS_VALUE.fullmatch(key) else key


def lens_heat_payload(
    key: str, column: Column, length: int, store: Store | None = None, row: int | None = None
) -> Payload | None:
    match = _LENS_VALUE.fullmatch(key)
    measured = match and stored_lens.measure(
        column, store, row, match["name"] or lens.DEPTH, int(match["layer"] or lens.LAST)
    )
    if not match or not measured:
        return None
    payload = heat_payload(key, measured, length)
    return as_ranks(payload) if match["name"] == "rank" else payload


def as_ranks(scale: Payload) -> Payload:
    """Ranks run into the thousands, and the first few matter most."""
    return scale | {"low": 1, "high": max(10, scale["high"]), "logarithmic": True}


def heat_payload(key: str, column: Column, length: int) -> Payload:
    numbers, scale = heat_numbers(key, column.values)
    values = np.full(length, np.nan, np.float32)
    with np.errstate(over="ignore"):
        values[column.positions] = numbers
    return {"key": key, "values": bounded_array(values), **scale}


def heat_numbers(key: str, values: NDArray[Any]) -> tuple[NDArray[np.float64], Payload]:
    """A number for each value of a column, and the scale."""
    categories = None
    low = high = 0.0
    numbers = _as_numbers(values)
    if numbers is None:
        numbers, categories = _as_categories(values.tolist())
    else:
        low, high = _scale(numbers)
        if key.removeprefix("store.") == "logprob" and high <= 0:
            low, high = min(low, _SURPRISING_LOGPROB), 0.0
    return numbers, {"categories": categories, "low": low, "high": high}


def _as_numbers(values: NDArray[Any]) -> NDArray[np.float64] | None:
    """None unless every value is a number or null."""
    if values.dtype != object:
        return values
    listed = values.tolist()
    if not {int, float, type(None)}.issuperset(map(type, listed)):
        return None
    # Python's integers can be too large for a float.
    clipped = (max(-_LARGEST, min(value, _LARGEST)) if type(value) is int else value for value in listed)
    return np.array(list(clipped), np.float64)


def _scale(numbers: NDArray[np.float64]) -> tuple[float, float]:
    """The ends of the scale: without outliers, and even about zero where signs are mixed."""
    finite = numbers[np.isfinite(numbers)].clip(-_LARGEST, _LARGEST)
    if not len(finite):
        return 0.0, 0.0
    least, most = float(finite.min()), float(finite.max())
    # Sampled at random, because a stride could fall in step with a pattern in the values.
    sampled = np.random.default_rng(0).choice(finite, _MAX_SAMPLED) if len(finite) > _MAX_SAMPLED else finite
    low, high = np.percentile(sampled, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT], method="nearest").tolist()
    if low == high:
        # Nearly all are equal, as with a sparse feature, so the few others are what matters.
        low, high = least, most
    if least < 0 < most:
        reach = max(abs(low), abs(high))
        return -reach, reach
    # Start from zero unless the values lie in a narrow band far from it.
    if most <= 0:
        return low, 0.0 if high >= low / 2 or low == high else high
    return 0.0 if low <= high / 2 or low == high else low, high


def _as_categories(values: list[Any]) -> tuple[NDArray[np.float64], list[str]]:
    labels = [_label(value) for value in values]
    counts = Counter(labels)
    overflows = len(counts) > _MAX_CATEGORIES
    names = sorted(name for name, _ in counts.most_common(_MAX_CATEGORIES - overflows))
    index = {name: number for number, name in enumerate(names)}
    numbers = np.array([index.get(label, len(names)) for label in labels], np.float64)
    return numbers, names + ["(other)"] * overflows


def _label(value: Any) -> str:
    if type(value) is bytes:
        return value[:_MAX_LABEL_CHARS].decode(errors="ignore")
    return (value if type(value) is str and value else as_json(value))[:_MAX_LABEL_CHARS]

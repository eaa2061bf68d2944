"""The scale that a heat map is read by. Scales are fitted to many samples at once, as an export needs.

`edges` says where the values of each sample start, and where those of the last end.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.tokens.extra_column import is_nested, json_of
from inif.view.inspector import as_json
from inif.view.wire import Payload

Floats = NDArray[np.float64]

OTHER = "(other)"
NUMBER_TYPES = frozenset({int, float, type(None)})
_MAX_CATEGORIES = 10
_MAX_LABEL_CHARS = 60
_OUTLIER_SHARE = 0.02
# A scale that ended short of this would make a sample of likely tokens look surprising.
_SURPRISING_LOGPROB = -5.0
_LEAST_TOP_RANK = 10
_RANK = re.compile(r'\w+\.rank\((?:[^()"]|"[^"]*")+\)')
_MAX_SAMPLED = 20_000
_LARGEST = float(np.finfo(np.float32).max)


def scale_of(key: str, values: NDArray[Any]) -> Payload:
    """One scale for all of these values."""
    return heat_numbers(key, values)[1]


def heat_numbers(key: str, values: NDArray[Any], scale: Payload | None = None) -> tuple[Floats, Payload]:
    """A number for each value, and the scale, which is fitted to the values unless one is given."""
    whole = np.array([0, len(values)])
    numbers = None if scale and scale["categories"] else as_numbers(values)
    if numbers is not None:
        if scale is None:
            [low], [high] = (ends.tolist() for ends in fitted_ends(key, numbers, whole))
            scale = {"categories": None, "low": low, "high": high, "logarithmic": is_logarithmic(key)}
        return numbers, scale
    picks, labels = as_labels(values)
    if scale is None:
        categories = [[*labels, OTHER][pick] for pick in named_labels(picks, len(labels), whole)[0].tolist()]
        scale = {"categories": categories, "low": 0.0, "high": 0.0, "logarithmic": False}
    places = {label: place for place, label in enumerate(scale["categories"] or [])}
    return np.array([places.get(label, len(places) - 1) for label in labels], np.float64)[picks], scale


def is_logarithmic(key: str) -> bool:
    """Ranks run into the thousands, and the first few matter most."""
    return _RANK.fullmatch(key) is not None


def as_numbers(values: NDArray[Any]) -> Floats | None:
    """None unless every value is a number or null."""
    if values.dtype != object:
        return values.astype(np.float64, copy=False)
    listed = values.tolist()
    if not NUMBER_TYPES.issuperset(map(type, listed)):
        return None
    # Python's integers can be too large for a float.
    clipped = (max(-_LARGEST, min(value, _LARGEST)) if type(value) is int else value for value in listed)
    return np.array(list(clipped), np.float64)


def fitted_ends(key: str, numbers: Floats, edges: Ints) -> tuple[Floats, Floats]:
    """The low and high end of each sample's scale: without outliers, and even about zero for mixed signs."""
    least, low, high, most = _quantiles(numbers, edges).clip(-_LARGEST, _LARGEST)
    # Where nearly all are equal, as with a sparse feature, the few others are what matters.
    low, high = np.where(low == high, (least, most), (low, high))
    reach = np.maximum(abs(low), abs(high))
    is_mixed = (least < 0) & (most > 0)
    # A scale starts from zero unless the values lie in a narrow band far from it.
    from_zero = (np.minimum(abs(low), abs(high)) <= reach / 2) | (low == high)
    low = np.where(is_mixed, -reach, np.where(from_zero & (most > 0), 0.0, low))
    high = np.where(is_mixed, reach, np.where(from_zero & (most <= 0), 0.0, high))
    if is_logarithmic(key):
        return np.ones(len(low)), np.maximum(high, _LEAST_TOP_RANK)
    if "logprob" in key.removeprefix("store.").split("_"):
        return np.where(high <= 0, np.minimum(low, _SURPRISING_LOGPROB), low), np.maximum(high, 0.0)
    return low, high


def _quantiles(numbers: Floats, edges: Ints) -> Floats:
    """Four rows: each sample's least finite value, its least and most but for outliers, and its most."""
    is_finite = np.isfinite(numbers)
    finite = numbers[is_finite]
    edges = edges - (~is_finite).nonzero()[0].searchsorted(edges)
    counts = np.diff(edges).clip(max=_MAX_SAMPLED)
    for start, end in pairwise(edges.tolist()):
        own = finite[start:end]
        if end - start > _MAX_SAMPLED:
            # Sampled at random, because a stride could fall in step with a pattern in the values.
            sampled = np.random.default_rng(0).choice(own, _MAX_SAMPLED - 2)
            own[:_MAX_SAMPLED] = np.append(sampled, [own.min(), own.max()])
        own[:_MAX_SAMPLED].sort()
    shares = [0, _OUTLIER_SHARE, 1 - _OUTLIER_SHARE, 1]
    places = edges[:-1] + np.rint(np.outer(shares, counts - 1)).astype(np.intp)
    found = np.zeros(places.shape)
    found[:, counts > 0] = finite[places[:, counts > 0]]
    return found


def as_labels(values: NDArray[Any]) -> tuple[Ints, list[str]]:
    """The different values as sorted text, and which of them each value is."""
    texts = [it[:_MAX_LABEL_CHARS] if type(it) is str and it else _label(it) for it in values.tolist()]
    places = {label: place for place, label in enumerate(sorted(set(texts)))}
    return np.fromiter(map(places.__getitem__, texts), np.int64, len(texts)), list(places)


def named_labels(picks: Ints, label_count: int, edges: Ints) -> tuple[Ints, Ints]:
    """The labels in each sample's legend, end to end, and their edges.

    A legend names the commonest labels in order. If there are more, it ends with `label_count`, for `OTHER`.
    """
    width, samples = label_count + 1, np.arange(len(edges))
    pairs, counts = np.unique(samples[:-1].repeat(np.diff(edges)) * width + picks, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // width))]
    owners = pairs // width
    starts = owners.searchsorted(samples)
    overflows = np.diff(starts) > _MAX_CATEGORIES
    is_named = np.arange(len(pairs)) - starts[owners] < _MAX_CATEGORIES - overflows[owners]
    named = np.sort(np.append(pairs[is_named], overflows.nonzero()[0] * width + label_count))
    return named % width, named.searchsorted(samples * width)


def _label(value: Any) -> str:
    """Of a value that is no text, or is empty."""
    if is_nested(value):
        return json_of(value)[:_MAX_LABEL_CHARS].decode(errors="ignore")
    return as_json(value)[:_MAX_LABEL_CHARS]

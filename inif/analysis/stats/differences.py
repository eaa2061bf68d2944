"""The difference between two groups of samples, with its 95% interval and a test."""

import math
from typing import NamedTuple, TypedDict

import numpy as np

from inif.analysis.stats.intervals import is_constant, wilson
from inif.analysis.stats.sample_means import Floats
from inif.analysis.stats.student import critical_value, two_sided_p
from inif.base.ranges import Ints

PAIRED_TESTS = _MCNEMAR, _PAIRED_T = "McNemar's exact", "paired t"

# Two tables whose chances differ by less than this share are equally likely, but for rounding.
_TIE = 1e-7


class Group(NamedTuple):
    """The samples' numbers in ascending order, and the mean of each."""

    samples: Ints
    values: Floats
    is_yes_or_no: bool
    """Whether the value is a yes or a no for each token. A sample's mean may still lie between."""


class Tested(TypedDict):
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    test: str
    n_first: int
    n_second: int


def difference(first: Group, second: Group) -> Tested:
    """The first group's mean less the second's. Groups that share samples are paired on those."""
    shared, ours, theirs = np.intersect1d(first.samples, second.samples, True, return_indices=True)
    is_paired = len(shared) > 1
    if is_paired:
        one, other = first.values[ours], second.values[theirs]
    else:
        # One shared sample is too few to pair, and would make the groups depend on each other.
        one, other = np.delete(first.values, ours), np.delete(second.values, theirs)
    if (first.is_yes_or_no or second.is_yes_or_no) and np.isin(np.append(one, other), (0, 1)).all():
        name, test = (_MCNEMAR, _mcnemar) if is_paired else ("Fisher's exact", _fisher)
    else:
        name, test = (_PAIRED_T, _paired_t) if is_paired else ("Welch's t", _welch)
    gap = float(one.mean() - other.mean()) if len(one) and len(other) else None
    low, high, p = (gap is not None and test(one, other)) or (None, None, None)
    return Tested(difference=gap, low=low, high=high, p=p, test=name, n_first=len(one), n_second=len(other))


_Outcome = tuple[float, float, float] | None
"""The ends of the interval and the p-value, if the samples show any spread."""


def _paired_t(one: Floats, other: Floats) -> _Outcome:
    gaps = one - other
    if is_constant(gaps, size=float(np.abs(one).max())):
        return None
    return _t_test(float(gaps.mean()), float(gaps.var(ddof=1)) / len(gaps), len(gaps) - 1)


def _welch(one: Floats, other: Floats) -> _Outcome:
    if min(len(one), len(other)) < 2 or (is_constant(one) and is_constant(other)):
        return None
    ours, theirs = (float(values.var(ddof=1)) / len(values) for values in (one, other))
    share = ours / (ours + theirs)
    degrees = 1 / (share**2 / (len(one) - 1) + (1 - share) ** 2 / (len(other) - 1))
    return _t_test(float(one.mean() - other.mean()), ours + theirs, degrees)


def _t_test(mean: float, variance: float, degrees: float) -> _Outcome:
    error = math.sqrt(variance)
    margin = critical_value(degrees) * error
    return mean - margin, mean + margin, two_sided_p(mean / error, degrees)


def _fisher(one: Floats, other: Floats) -> _Outcome:
    yeses = int(one.sum() + other.sum())
    ours = np.arange(max(0, yeses - len(other)), min(yeses, len(one)) + 1)
    ways = _log_choices(len(one))[ours] + _log_choices(len(other))[yeses - ours]
    return *_newcombe(one, other, 0), _exact_p(ways, int(one.sum() - ours[0]))


def _mcnemar(one: Floats, other: Floats) -> _Outcome:
    neither, theirs, ours, both = np.bincount((2 * one + other).astype(np.int64), minlength=4).tolist()
    excess = both * neither - ours * theirs
    excess = max(excess - len(one) / 2, 0) if excess > 0 else excess
    margins = (both + ours) * (neither + theirs) * (both + theirs) * (neither + ours)
    correlation = excess / math.sqrt(margins) if margins else 0
    return *_newcombe(one, other, correlation), _exact_p(_log_choices(ours + theirs), ours)


def _newcombe(one: Floats, other: Floats, correlation: float) -> tuple[float, float]:
    """Newcombe's interval for a difference of shares, which combines the Wilson interval of each."""
    first, second = float(one.mean()), float(other.mean())
    (low, high), (other_low, other_high) = wilson(first, len(one)), wilson(second, len(other))

    def reach(ours: float, theirs: float) -> float:
        return math.sqrt(max(0, ours**2 - 2 * correlation * ours * theirs + theirs**2))

    gap = first - second
    return gap - reach(first - low, other_high - second), gap + reach(high - first, second - other_low)


def _log_choices(count: int) -> Floats:
    """The logarithm of the number of ways to choose 0, 1, ... `count` of `count` things."""
    factorials = np.array([math.lgamma(number + 1) for number in range(count + 1)])
    choices: Floats = factorials[-1] - factorials - factorials[::-1]
    return choices


def _exact_p(log_ways: Floats, seen: int) -> float:
    """The chance of the outcome that was seen, or of any that is no likelier."""
    ways = np.exp(log_ways - log_ways.max())
    return float(ways[log_ways <= log_ways[seen] + _TIE].sum() / ways.sum())

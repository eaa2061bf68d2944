"""A linear probe that learns from a few examples: ridge regression, which has a closed form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask

States = NDArray[np.float32]

_PENALTY = 5
_POSITIVE_WEIGHT = 3
# Undecided units stand in for negatives before there are any. Some are positives, so they weigh little.
_BACKGROUND_WEIGHT = 0.05
_BACKGROUND_UNITS = 200
# More examples of one kind add little to a probe of this size, and would make each decision slower.
_MAX_EXAMPLES = 2000
# So many of each kind are enough to tell the layers apart.
_MAX_CHOOSING = 64


class _Rows(NamedTuple):
    units: Ints
    targets: States
    weights: States


def scores(states: States, positive: Mask, negative: Mask) -> tuple[int, States]:
    """From states as [layer, unit, width], the index of the best layer and each unit's score in it."""
    few = _rows(positive, negative, _MAX_CHOOSING, _MAX_CHOOSING)
    best = int(np.argmin([_held_out_error(layer[few.units], few) for layer in states]))
    rows = _rows(positive, negative, _MAX_EXAMPLES, _BACKGROUND_UNITS)
    features, targets = _centred(states[best][rows.units], rows)
    return best, states[best] @ np.linalg.solve(_penalised(features.T @ features), features.T @ targets)


def _rows(positive: Mask, negative: Mask, examples: int, background: int) -> _Rows:
    groups = [
        _spaced(positive, examples),
        _spaced(negative, examples),
        _spaced(~(positive | negative), background),
    ]
    sizes = list(map(len, groups))
    targets, weights = np.array([[1, 0, 0], [_POSITIVE_WEIGHT, 1, _BACKGROUND_WEIGHT]], np.float32)
    return _Rows(np.concatenate(groups), targets.repeat(sizes), weights.repeat(sizes))


def _spaced(mask: Mask, limit: int) -> Ints:
    """At most `limit` of the units, the same ones each time."""
    units = np.flatnonzero(mask)
    return units if len(units) <= limit else np.random.default_rng(0).choice(units, limit, replace=False)


def _centred(features: States, rows: _Rows) -> tuple[States, States]:
    """Centring takes the place of an intercept, and scaling the rows that of weights."""
    shares, scales = rows.weights / rows.weights.sum(), np.sqrt(rows.weights)
    return (features - shares @ features) * scales[:, None], (rows.targets - shares @ rows.targets) * scales


def _penalised(products: States) -> States:
    return products + _PENALTY * np.eye(len(products), dtype=np.float32)


def _held_out_error(states: States, rows: _Rows) -> float:
    """The squared error when each row is predicted by a probe that was fitted to all the others."""
    features, targets = _centred(states, rows)
    remainder = _PENALTY * np.linalg.inv(_penalised(features @ features.T))
    unexplained = remainder.diagonal() - rows.weights / rows.weights.sum()
    return float(np.square(remainder @ targets / unexplained.clip(1e-6)).sum())

"""The extras of all samples laid end to end, with what the inspector and the heat map make of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints
from inif.base.values import loads
from inif.tokens.extra_column import Column
from inif.view.heat import heat_numbers
from inif.view.inspector import extra_payload
from inif.view.wire import Payload

_DECIMALS = (6, 8)
_LARGEST_WHOLE = 2**31 - 1


def singles(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def heat_map_payload(key: str, column: Column) -> Payload:
    numbers, scale = heat_numbers(key, column.values)
    return {"key": key, "runs": _runs(column.positions), "values": singles(numbers), "divisor": 1, **scale}


def floats_payload(key: str, column: Column) -> Payload:
    """A heat map whose values are exact, so that it serves the inspector too."""
    return heat_map_payload(key, column) | _exactly(column.values)


def objects_payload(key: str, column: Column) -> Payload:
    """Each different value once, as the inspector shows it."""
    places: dict[tuple[type, Any], int] = {}
    # By type too, because 1, 1.0 and True are equal.
    picks = [places.setdefault((type(value), value), len(places)) for value in column.values.tolist()]
    shown = [extra_payload(key, loads(value) if kind is bytes else value) for kind, value in places]
    return {"key": key, "runs": _runs(column.positions), "picks": np.array(picks, np.int32), "shown": shown}


def _runs(positions: Ints) -> Ints:
    """Sorted positions as flat ranges. Extras mostly come in long runs."""
    firsts = np.diff(positions, prepend=-2) != 1
    return np.column_stack([positions[firsts], positions[np.roll(firsts, -1)] + 1]).astype(np.int32).ravel()


def _exactly(values: NDArray[np.float64]) -> Payload:
    """As `values / divisor`, in half the bytes if they came from single precision or were rounded."""
    if np.array_equal(single := singles(values), values, equal_nan=True):
        return {"values": single, "divisor": 1}
    for decimals in _DECIMALS:
        with np.errstate(over="ignore", invalid="ignore"):
            whole = np.rint(values * 10**decimals).clip(-_LARGEST_WHOLE, _LARGEST_WHOLE).astype(np.int32)
        if np.array_equal(whole / 10**decimals, values):
            return {"values": whole, "divisor": 10**decimals}
    return {"values": values, "divisor": 1}

"""The extras of all samples laid end to end, with what the inspector and the heat map make of them."""

from typing import Any

import numpy as np

from inif.ranges import Ints
from inif.tokens.column import Column
from inif.values import loads
from inif.view.facts import extra_payload
from inif.view.heat import heat_numbers
from inif.view.wire import Payload

_DECIMALS = (6, 8)
_LARGEST_WHOLE = 2**31 - 1


def runs_of(positions: Ints) -> Ints:
    """Sorted positions as flat ranges. Extras mostly come in long runs."""
    firsts = np.diff(positions, prepend=-2) != 1
    lasts = np.roll(firsts, -1)
    return np.column_stack([positions[firsts], positions[lasts] + 1]).astype(np.int32).ravel()


def floats_payload(values: np.ndarray[Any, Any]) -> Payload:
    """Exactly these floats, as `values / divisor`: in half the bytes if they were rounded or single."""
    with np.errstate(over="ignore", invalid="ignore"):
        single = values.astype(np.float32)
        if np.array_equal(single, values, equal_nan=True):
            return {"values": single, "divisor": 1}
        for decimals in _DECIMALS:
            whole = np.rint(values * 10**decimals).clip(-_LARGEST_WHOLE, _LARGEST_WHOLE).astype(np.int32)
            # Compared as bytes, because -0.0 equals 0.0.
            if (whole / 10**decimals).tobytes() == values.tobytes():
                return {"values": whole, "divisor": 10**decimals}
    return {"values": values, "divisor": 1}


def column_payload(key: str, column: Column, *, with_heat: bool) -> Payload:
    """Floats go as they are. Any other value goes once, as the inspector shows it, with its heat."""
    payload: Payload = {"key": key, "runs": runs_of(column.positions), "scale": None}
    if with_heat:
        numbers, payload["scale"] = heat_numbers(column.values)
    if column.values.dtype != object:
        return payload | {"floats": floats_payload(column.values)}
    # By type too, because 1, 1.0 and True are equal.
    places: dict[tuple[type, Any], int] = {}
    picks = np.array(
        [places.setdefault((type(it), it), len(places)) for it in column.values.tolist()], np.int32
    )
    heat = np.full(len(places), np.nan, np.float32)
    if with_heat:
        with np.errstate(over="ignore"):
            heat[picks] = numbers
    shown = [extra_payload(key, loads(value) if kind is bytes else value) for kind, value in places]
    return payload | {"picks": picks, "shown": shown, "heat": heat}

"""Stored values inside an edit. They are JSON text, which keeps NaN and tells 1 from 1.0."""

from typing import Any, Self

import numpy as np
from msgspec import Struct

from inif.base.ranges import Ints, Range, from_positions, spread, to_arrays
from inif.base.values import dumps, loads, plain
from inif.tokens.extra_column import NO_VALUES, Column


def to_text(value: Any) -> str:
    return dumps(plain(value)).decode()


def from_text(text: str) -> Any:
    return loads(text.encode())


def positions_in(ranges: list[Range]) -> Ints:
    return spread(*to_arrays(ranges))


def only(column: Column, positions: Ints) -> Column:
    found, where = column.locate(positions)
    return Column(positions[found], column.values[where])


class ExtraValues(Struct, frozen=True, omit_defaults=True):
    """The values of an extra on some tokens. A list of one value stands for that value on them all."""

    ranges: list[Range] = []
    values: str = "[]"

    @classmethod
    def of(cls, column: Column) -> Self:
        return cls(from_positions(column.positions), dumps(column.to_list()).decode())

    def column(self) -> Column:
        if not self.ranges:
            return NO_VALUES
        positions, values = positions_in(self.ranges), from_text(self.values)
        if not isinstance(values, list) or len(values) not in (1, len(positions)):
            raise ValueError("an edit does not have one value for each of its tokens")
        packed = Column.pack(np.arange(len(values)), values, parsed=True).values
        return Column(positions, packed.repeat(len(positions) // len(values)))

"""The values of one extra: sparse, sorted by position, and never changed once made."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask
from inif.base.values import check_nesting, dumps, loads, plain, same

_NESTED = frozenset({list, dict})


class Compact:
    """A list or dict in a form that is smaller than its JSON. It never changes, and can be hashed."""

    __slots__ = ()

    @classmethod
    def json_of_all(cls, values: Sequence[Self]) -> list[bytes]:
        """The JSON of each. Many at once may be quicker than one at a time."""
        raise NotImplementedError

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


_PACKED = (bytes, Compact)


def is_nested(packed: Any) -> bool:
    """Whether a value of a column stands for a list or dict."""
    return isinstance(packed, _PACKED)


def json_of(packed: bytes | Compact) -> bytes:
    return packed if isinstance(packed, bytes) else packed.json_of_all([packed])[0]


class Unparsed:
    """A list or dict on a token object that nobody has read yet. A parsed lens is several times larger."""

    __slots__ = ("packed",)

    def __init__(self, packed: bytes | Compact) -> None:
        self.packed = packed

    @property
    def json(self) -> bytes:
        return json_of(self.packed)

    def is_still(self, value: Any) -> bool:
        """Whether a value that was parsed from this has not been changed since."""
        try:
            return (encoded := dumps(value)) == (own := self.json) or encoded == dumps(loads(own))
        except (TypeError, ValueError, RecursionError):
            return False


class Column:
    """`values` is a float array when every value is a float, and otherwise holds objects.

    Among objects, `bytes` stands for a list or dict that is packed as JSON, and so does a `Compact`.
    So no value is mutable, and copies of a sample can share their columns.
    """

    __slots__ = ("positions", "values")

    def __init__(self, positions: Ints, values: NDArray[Any]) -> None:
        if values.dtype == object and len(values) and type(values[0]) is float and _all_floats(values):
            values = values.astype(np.float64)
        self.positions: Ints = positions.astype(np.int32, copy=False)
        self.values: NDArray[Any] = values

    @classmethod
    def pack(cls, positions: Ints, values: Sequence[Any], *, parsed: bool = False) -> Self:
        """Pack Python values. Those `parsed` from JSON need no conversion."""
        if _all_floats(values):
            return cls(positions, np.array(values, np.float64))
        if not parsed:
            values = [value.packed if type(value) is Unparsed else plain(value) for value in values]
        if not _NESTED.isdisjoint(map(type, values)):
            values = [dumps(value) if type(value) in _NESTED else value for value in values]
            if parsed:
                check_nesting(b"".join(value for value in values if type(value) is bytes))
        return cls(positions, np.fromiter(values, object, len(values)))

    @classmethod
    def join(cls, columns: Sequence["Column"], offsets: Sequence[int]) -> Self:
        """Lay columns end to end, each moved by its offset."""
        positions = np.concatenate([column.positions for column in columns])
        shifts = np.repeat(offsets, [len(column.positions) for column in columns])
        return cls(positions + shifts, np.concatenate([column.values for column in columns]))

    def __len__(self) -> int:
        return len(self.positions)

    def to_list(self, *, lazily: bool = False) -> list[Any]:
        """The values, with lists and dicts parsed afresh, or `lazily` left as `Unparsed`."""
        values: list[Any] = (self if lazily else self.as_json()).values.tolist()
        if self.values.dtype != object:
            return values
        parse, kinds = Unparsed if lazily else loads, _nested_kinds(values)
        return [parse(value) if type(value) in kinds else value for value in values]

    def as_json(self) -> "Column":
        """The same values, with every list and dict as the `bytes` of its JSON."""
        if self.values.dtype != object or not (kinds := _nested_kinds(self.values.tolist()) - {bytes}):
            return self
        values = self.values.copy()
        for kind in kinds:
            is_own = self._is_among({kind})
            values[is_own] = np.fromiter(kind.json_of_all(values[is_own].tolist()), object)
        return Column(self.positions, values)

    def nested(self) -> "Column":
        """The values that are lists or dicts."""
        return self.where(self._is_among(_nested_kinds(self.values.tolist())))

    def _is_among(self, kinds: set[Any]) -> Mask:
        return np.fromiter(map(kinds.__contains__, map(type, self.values.tolist())), np.bool_, len(self))

    def numbers(self) -> "Column":
        """The values that are numbers or booleans, as floats."""
        if self.values.dtype != object:
            return self
        kept = [
            type(value) is float or (isinstance(value, int) and value.bit_length() < 1024)
            for value in self.values
        ]
        return Column(self.positions[kept], self.values[kept].astype(np.float64))

    def locate(self, positions: Ints) -> tuple[Mask, Ints]:
        """Which of `positions` have a value, and where in `values` those are."""
        if not len(self):
            return np.zeros(len(positions), np.bool_), np.zeros(0, np.intp)
        nearest = self.positions.searchsorted(positions.astype(np.int32, copy=False))
        found = self.positions.take(nearest, mode="clip") == positions
        return found, nearest[found]

    def index_by_position(self, length: int) -> Ints:
        """For each of `length` tokens, where in `values` its value is, or -1."""
        index = np.full(length, -1)
        index[self.positions] = np.arange(len(self))
        return index

    def take(self, positions: Ints) -> "Column":
        """The column of the tokens at `positions`, numbered from 0."""
        found, where = self.locate(positions)
        if not len(where):
            return NO_VALUES
        return Column(found.nonzero()[0], self.values[where])

    def where(self, kept: Mask) -> "Column":
        return Column(self.positions[kept], self.values[kept])

    def without(self, positions: Ints) -> "Column":
        if not len(places := self.locate(positions)[1]):
            return self
        kept = np.ones(len(self), np.bool_)
        kept[places] = False
        return self.where(kept)

    def updated(self, newer: "Column") -> "Column":
        """This column with the values of `newer` added or put in place of its own."""
        older = self.without(newer.positions)
        if not len(older) or not len(newer):
            return older if len(older) else newer
        positions = np.concatenate([older.positions, newer.positions])
        order = positions.argsort(kind="stable")
        return Column(positions[order], np.concatenate([older.values, newer.values])[order])

    def differences(self, other: "Column") -> Ints:
        """The positions at which only one column has a value, or at which the values differ."""
        found, where = self.locate(other.positions)
        changed = other.positions[found][~_same_values(self.values[where], other.values[found])]
        return np.concatenate([self.without(other.positions).positions, other.positions[~found], changed])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Column):
            return NotImplemented
        return self is other or (
            np.array_equal(self.positions, other.positions)
            and bool(_same_values(self.values, other.values).all())
        )


NO_VALUES = Column(np.zeros(0, np.int32), np.zeros(0))


def _all_floats(values: Sequence[Any] | NDArray[Any]) -> bool:
    return {float}.issuperset(map(type, values))


def _nested_kinds(values: Sequence[Any]) -> set[Any]:
    return {kind for kind in set(map(type, values)) if issubclass(kind, _PACKED)}


def _same_values(left: NDArray[Any], right: NDArray[Any]) -> Mask:
    if left.dtype != object and right.dtype != object:
        equal: Mask = (left == right) | (np.isnan(left) & np.isnan(right))
        return equal
    return np.fromiter(map(_same_packed, left.tolist(), right.tolist()), np.bool_, len(left))


def _same_packed(left: Any, right: Any) -> bool:
    if not is_nested(left) or not is_nested(right):
        return same(left, right)
    if left is right or left == right:
        return True
    left, right = json_of(left), json_of(right)
    return left == right or same(loads(left), loads(right))

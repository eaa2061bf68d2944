"""The values that an expression computes with: one for each token, or none where it is unknown."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask
from inif.search.bounds import ANY, UNIT, Bounds
from inif.tokens.extra_column import Column

_EXACT_IN_FLOAT = 2**53


@dataclass(frozen=True)
class Operand:
    """Token i has `labels[index[i]]`, so that work on a label is done once for all tokens that have it.

    Without an index there is a label for each token, or just one for all of them.
    """

    labels: NDArray[Any]
    known: Mask
    index: Ints | None = None
    is_typed: bool = False
    """Whether its type is the same in every document, which makes a clash of types the writer's mistake."""
    bounds: Bounds = ANY
    is_role: bool = False
    """Whether its labels are chat roles, so that a string beside it is a name to check."""

    @classmethod
    def constant(cls, value: Any) -> Self:
        is_number = type(value) in (bool, float) or (type(value) is int and abs(value) <= _EXACT_IN_FLOAT)
        if is_number:
            return cls(
                np.array([value]), np.ones(1, np.bool_), is_typed=True, bounds=(float(value), float(value))
            )
        return cls.total(objects([value]))

    @classmethod
    def total(cls, labels: NDArray[Any], index: Ints | None = None) -> Self:
        """An operand that is known at every token."""
        return cls(labels, np.ones(len(labels), np.bool_), index, is_typed=True)

    @classmethod
    def partial(cls, labels: NDArray[Any], index: Ints, bounds: Bounds = ANY) -> Self:
        """An operand that is unknown where the index is -1."""
        known = np.arange(len(labels) + 1) < len(labels)
        return cls(np.append(labels, np.zeros(1, labels.dtype)), known, index, bounds=bounds)

    @classmethod
    def of_column(cls, column: Column, length: int, bounds: Bounds = ANY) -> Self:
        labels = objects(column.to_list()) if column.values.dtype == object else column.values
        if len(labels) and type(labels[0]) is bool:
            bounds = UNIT
        return cls.partial(labels, column.index_by_position(length), bounds)

    @property
    def is_condition(self) -> bool:
        return self.is_typed and self.labels.dtype == np.bool_

    @property
    def is_constant(self) -> bool:
        return self.index is None and len(self.labels) == 1

    @property
    def is_numeric(self) -> bool:
        return self.labels.dtype != object

    def per_token(self) -> "Operand":
        if self.index is None:
            return self
        return replace(self, labels=self.labels[self.index], known=self.known[self.index], index=None)

    def at(self, positions: Ints) -> "Operand":
        """For each token, the value at another position, where -1 stands for no token."""
        index = np.zeros_like(positions) if self.is_constant else positions
        index = np.where(
            positions < 0, -1, index if self.index is None else self.index[index] % len(self.labels)
        )
        labels = np.append(self.labels, np.zeros(1, self.labels.dtype))
        # Where there is no token, a condition does not hold, and any other value is unknown.
        return replace(self, labels=labels, known=np.append(self.known, self.is_condition), index=index)

    def to_list(self) -> list[Any]:
        """Each token's value, or None where that is unknown."""
        found = self.per_token()
        pairs = zip(found.labels.tolist(), found.known.tolist(), strict=True)
        return [value if is_known else None for value, is_known in pairs]

    def numbers(self) -> "Operand":
        """As floats, and unknown wherever it is neither a number nor a yes or no."""
        return as_floats(replace(self, is_typed=False))

    def kinds(self) -> set[type]:
        """The types of its known values, with `float` for any number."""
        if self.is_numeric:
            return {float} if self.known.any() else set()
        return kinds_of(self.labels[self.known].tolist())

    def truth(self) -> tuple[Mask, Mask]:
        """Where it is true, and where it is false."""
        true = self.labels.astype(np.bool_)
        yes, no = true & self.known, ~true & self.known
        return (yes, no) if self.index is None else (yes[self.index], no[self.index])


def kinds_of(values: list[Any]) -> set[type]:
    return {float if kind in (int, bool) else kind for kind in set(map(type, values))}


def objects(values: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))


def combine(
    on_values: Callable[..., Any], operands: list[Operand], on_arrays: Callable[..., Any] | None = None
) -> Operand:
    """Apply a function wherever all operands are known. `on_arrays` is its faster form for numbers.

    A value of the wrong type makes the result unknown, or raises TypeError if all operands are typed.
    """
    varying = [operand for operand in operands if not operand.is_constant]
    index = varying[0].index if len(varying) == 1 else None
    if len(varying) > 1:
        operands = [operand.per_token() for operand in operands]
    is_typed = all(operand.is_typed for operand in operands)
    known = np.logical_and.reduce(np.broadcast_arrays(*(operand.known for operand in operands)))
    if on_arrays is not None and all(operand.is_numeric for operand in operands):
        with np.errstate(all="ignore"):
            return Operand(on_arrays(*(operand.labels for operand in operands)), known, index, is_typed)
    results: list[Any] = []
    places = known.nonzero()[0]
    columns = [np.broadcast_to(operand.labels, known.shape)[places].tolist() for operand in operands]
    for place, *arguments in zip(places.tolist(), *columns, strict=True):
        try:
            results.append(on_values(*arguments))
        except TypeError:
            if is_typed:
                raise
            known[place] = False
        except (LookupError, ArithmeticError):
            known[place] = False
    kinds = set(map(type, results))
    labels: NDArray[Any] = np.zeros(len(known), kinds.pop() if kinds in ({bool}, {float}) else object)
    labels[known] = objects(results)
    return Operand(labels, known, index, is_typed)


def as_floats(operand: Operand) -> Operand:
    """Arithmetic is done in floats, where no expression can ask for unbounded memory or time."""
    floats = combine(_as_float, [operand], lambda labels: labels)
    bounds = UNIT if operand.labels.dtype == np.bool_ else operand.bounds
    return replace(floats, labels=floats.labels.astype(np.float64), bounds=bounds)


def _as_float(value: Any) -> float:
    if not isinstance(value, int | float):
        raise TypeError("arithmetic needs numbers")
    return float(value)

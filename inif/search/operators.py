"""The operators of an expression: logic, arithmetic and comparisons."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from inif.search import bounds
from inif.search.operands import Operand, as_floats, combine, kinds_of

ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
MEANT: dict[type, str] = {ast.BitAnd: "and", ast.BitOr: "or", ast.Invert: "not", ast.BitXor: "**"}
"""For the operators that people bring from pandas or from mathematics, what to write instead."""
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)

_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def logical(is_and: bool, operands: list[Operand]) -> Operand:
    trues, falses = zip(*(operand.truth() for operand in operands), strict=True)
    true = reduce(operator.and_ if is_and else operator.or_, trues)
    false = reduce(operator.or_ if is_and else operator.and_, falses)
    return Operand(true, true | false, is_typed=True)


def negation(operand: Operand) -> Operand:
    true, false = operand.truth()
    return Operand(false, true | false, is_typed=True)


def arithmetic(kind: type, operands: list[Operand]) -> Operand:
    operation, numbers = ARITHMETIC[kind], list(map(as_floats, operands))
    result = combine(operation, numbers, operation)
    return replace(result, bounds=bounds.after(operation, [number.bounds for number in numbers]))


def comparison(kind: ast.cmpop, left: Operand, right: Operand) -> Operand:
    if not isinstance(kind, ast.In | ast.NotIn):
        return combine(_COMPARISONS[type(kind)], [left, right], _COMPARISONS[type(kind)])
    wanted = isinstance(kind, ast.In)
    choices = right.labels[0] if right.is_constant else None
    if type(choices) is list and all(Operand.constant(choice).is_numeric for choice in choices):
        return combine(
            lambda item: (item in choices) is wanted, [left], lambda items: np.isin(items, choices) == wanted
        )
    return combine(lambda item, container: (item in container) is wanted, [left, right])


class LiteralFit:
    """Whether the literals in one comparison are of the kind of any value that they are compared with.

    An extra may hold values of mixed kinds, so that is known only when all batches have been seen.
    """

    def __init__(self, kind: ast.cmpop, literals: list[Any]) -> None:
        self._is_ordering = isinstance(kind, ORDERINGS)
        self._literals = literals
        self._kinds = kinds_of(literals)
        self._seen: set[type] = set()
        self._is_typed = False

    @property
    def is_settled(self) -> bool:
        return self._kinds not in ({str}, {float}) or self._kinds <= self._seen

    def see(self, operand: Operand) -> None:
        if not self.is_settled:
            self._seen |= operand.kinds() - {type(None)}
            self._is_typed = operand.is_typed

    @property
    def problem(self) -> str | None:
        if self._kinds == {str} and self._seen == {float}:
            return "compares numbers with text; write a number without quotes"
        if self._kinds == {float} and self._seen == {str}:
            return "compares text with a number"
        return None

    @property
    def is_mistake(self) -> bool:
        """If not, other samples may well have values of the literals' kind, as a grade may be "C" or 0.5."""
        return self._is_typed or (
            self._kinds == {str} and (self._is_ordering or all(map(_reads_as_number, self._literals)))
        )


def _reads_as_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return text.lower() in ("true", "false")
    return True

"""How much two sequences have in common at either end."""

from collections.abc import Iterable, Reversible
from itertools import takewhile
from operator import eq


def common_prefix(left: Iterable[object], right: Iterable[object]) -> int:
    return sum(takewhile(bool, map(eq, left, right)))


def common_suffix(left: Reversible[object], right: Reversible[object]) -> int:
    return common_prefix(reversed(left), reversed(right))

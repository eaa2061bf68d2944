"""Joining plain values from several copies, and keeping account of where they differ."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

from inif.base.errors import warn
from inif.base.model import brief
from inif.base.values import same

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

Given = list[tuple[str, T]]
"""What each copy has, after the name of that copy."""

_LISTED = 5


class CopyDifferences:
    def __init__(self) -> None:
        self.misfits: list[str] = []
        """What cannot be joined in any way."""
        self.conflicts: list[str] = []
        """Where only one copy's value can stay, which is the first's."""
        self.remarks: list[str] = []
        """Where all is kept, but somebody should have a look."""

    def one_of(self, place: str, given: Given[T]) -> T:
        """The value that all copies have."""
        (name, value), *others = given
        for other_name, other in others:
            if not same(value, other):
                self.conflicts.append(
                    f"{place} is {brief.repr(value)} in {name} and {brief.repr(other)} in {other_name}"
                )
                break
        return value

    def joined(self, place: str, given: Given[Any]) -> Any:
        """`one_of`, but dicts are joined key by key, and None or an empty list gives way to anything."""
        filled = [(name, value) for name, value in given if value is not None and value != []]
        if not filled:
            return None if all(value is None for _, value in given) else []
        if len(filled) == 1 or not all(type(value) is dict for _, value in filled):
            return self.one_of(place, filled)
        return {key: self.joined(f"{place}.{key}", it) for key, it in by_key(filled).items()}

    def report(self, *, prefer_first: bool) -> None:
        if self.misfits:
            raise ValueError(f"these are not copies of one document: {_listed(self.misfits)}")
        if self.conflicts and not prefer_first:
            raise ValueError(
                f"the copies differ where only one value can stay: {_listed(self.conflicts)}. "
                "To keep the value of the first copy that has one, pass prefer_first=True or --prefer-first"
            )
        if self.conflicts:
            warn(f"only the first value is kept: {_listed(self.conflicts)}")
        if self.remarks:
            warn(f"the copies differ: {_listed(self.remarks)}")


def _listed(lines: list[str]) -> str:
    return "; ".join(lines[:_LISTED]) + f"; and {len(lines) - _LISTED:,} more" * (len(lines) > _LISTED)


def by_key(given: Given[dict[K, T]]) -> dict[K, Given[T]]:
    """For each key, what the copies that have it hold under it."""
    found: dict[K, Given[T]] = {key: [] for key in common_order([list(items) for _, items in given])}
    for name, items in given:
        for key, item in items.items():
            found[key].append((name, item))
    return found


def common_order(lists: Iterable[list[Any]]) -> list[Any]:
    """Every item once. The longest list leads, so that the order of the lists does not matter."""
    return list(dict.fromkeys(chain.from_iterable(sorted(lists, key=lambda items: (-len(items), items)))))


def numbered(keys: Iterable[K], items: Sequence[T]) -> dict[tuple[K, int], T]:
    """Items by their keys, with a number that keeps apart those that share one."""
    seen: Counter[K] = Counter()
    found = {}
    for key, item in zip(keys, items, strict=True):
        found[key, seen[key]] = item
        seen[key] += 1
    return found

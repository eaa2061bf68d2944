"""Settling repeated quotes by the order of the rows around them.

A quote is settled only if one place alone fits that order. The earliest and the latest way to lay the rows
over the text show this, since every other way lies between the two.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from inif.io.spans.rows import SpanRow

Excludes = Callable[[str, str], bool]
"""Whether spans of two different names cannot overlap."""

# A judge that goes through a text now and then steps back. Shuffled rows do so every other time.
_ROWS_FOR_EACH_STEP_BACK = 10


@dataclass(slots=True)
class Mention:
    """A row and the ascending folded offsets where it may start."""

    row: SpanRow
    starts: list[int]
    length: int


def settle(mentions: list[Mention], excludes: Excludes) -> None:
    """Narrow the `starts` of one sample's mentions, each of which has at least one."""
    for by_one_author in _grouped(mentions, lambda it: it.row.author):
        for ordered in _in_order(by_one_author):
            first = 0
            for is_repeated, run in groupby([len(it.starts) > 1 for it in ordered]):
                last = first + len(list(run))
                if is_repeated:
                    _settle_run(ordered[max(0, first - 1) : last + 1], excludes)
                first = last


def _grouped(mentions: list[Mention], key: Callable[[Mention], Hashable]) -> list[list[Mention]]:
    groups: dict[Hashable, list[Mention]] = {}
    for mention in mentions:
        groups.setdefault(key(mention), []).append(mention)
    return list(groups.values())


def _in_order(mentions: list[Mention]) -> Iterator[list[Mention]]:
    """The lists that follow the text, to judge by the rows whose place is sure."""
    sure = [it.starts[0] for it in mentions if len(it.starts) == 1]
    steps_back = sum(after < before for before, after in pairwise(sure))
    if not steps_back:
        yield mentions
    elif 1 < len(by_name := _grouped(mentions, _names)) == len(list(groupby(mentions, _names))):
        for own in by_name:
            yield from _in_order(own)
    elif steps_back * _ROWS_FOR_EACH_STEP_BACK <= len(sure):
        yield mentions
    else:
        yield from _grouped(mentions, lambda it: (it.row.names, it.row.quote))


def _names(mention: Mention) -> tuple[str, ...]:
    return mention.row.names


def _settle_run(run: list[Mention], excludes: Excludes) -> None:
    """Repeated quotes, with the sure rows on either side. Equal quotes share a place only if they must."""
    for may_share in (False, True):
        gaps = [_gap(before, after, excludes, may_share) for before, after in pairwise(run)]
        if earliest := _earliest(run, gaps):
            limit = run[-1].starts[-1]
            for mention, first, gap in zip(run[::-1], earliest[::-1], [*gaps[::-1], 0], strict=True):
                mention.starts = mention.starts[first : bisect_right(mention.starts, limit)]
                limit = mention.starts[-1] - gap
            return


def _gap(before: Mention, after: Mention, excludes: Excludes, may_share: bool) -> int:
    """How far after the start of one row the next can start."""
    names, others = before.row.names, after.row.names
    if names == others:
        return before.length
    if may_share:
        return 0
    is_apart = before.row.quote == after.row.quote or excludes(names[0], others[0])
    return before.length if is_apart else 0


def _earliest(run: list[Mention], gaps: list[int]) -> list[int] | None:
    """For each row, the index of its first start that leaves room for the rows before it."""
    indices, limit = [], 0
    for mention, gap in zip(run, [*gaps, 0], strict=True):
        if (index := bisect_left(mention.starts, limit)) == len(mention.starts):
            return None
        indices.append(index)
        limit = mention.starts[index] + gap
    return indices

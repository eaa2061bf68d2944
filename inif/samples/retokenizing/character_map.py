"""Where the characters of an old text stand in a new one, which has the same messages in another frame."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inif.base.ranges import Range, fuse, offsets_of
from inif.tokens import diff
from inif.tokens.characters import Characters

_PIECE = re.compile(r"\w+|.", re.DOTALL)


class Link(NamedTuple):
    """One part of a sample, such as a message's content, in the old text and in the new."""

    old: Range
    new: Range


class CharacterMap:
    def __init__(self, old: str, new: str, links: list[Link]) -> None:
        self.old, self.new = old, new
        self._links = [Link((0, len(old)), (0, len(new)))] if old == new else sorted(links)
        self._ends = [link.old[1] for link in self._links]
        self._runs = [self._equal_runs(link) for link in self._links]
        self._new_starts = sorted(link.new[0] for link in self._links)

    def _equal_runs(self, link: Link) -> list[diff.Run]:
        """A template may trim a message, and has its own form of calls. A diff of letters would scatter."""
        old, new = self.old[slice(*link.old)], self.new[slice(*link.new)]
        if old == new:
            return [(link.old[0], link.new[0], len(old))]
        pieces = _PIECE.findall(old), _PIECE.findall(new)
        numbers: dict[str, int] = {}
        codes = [np.array([numbers.setdefault(it, len(numbers)) for it in own], np.int32) for own in pieces]
        old_edges, new_edges = (offsets_of(map(len, own)).tolist() for own in pieces)
        return [
            (
                link.old[0] + old_edges[first],
                link.new[0] + new_edges[other],
                old_edges[first + size] - old_edges[first],
            )
            for first, other, size in diff.equal_runs(*codes)
        ]

    def carried(self, start: int, end: int) -> list[Range]:
        """What is left of an old range. It takes in the new template's text between two parts that it had."""
        ranges: list[Range] = []
        was_whole = False
        for number in range(bisect_right(self._ends, start), len(self._links)):
            link = self._links[number]
            if link.old[0] >= end:
                break
            piece = self._in_link(number, max(start, link.old[0]), min(end, link.old[1]))
            if piece and was_whole and self._are_neighbours(ranges[-1][1], piece[0]):
                ranges[-1] = ranges[-1][0], piece[1]
            elif piece:
                ranges.append(piece)
            was_whole = piece is not None
        return fuse(ranges)

    def _are_neighbours(self, end: int, start: int) -> bool:
        """Whether no third part lies between the end of one and the start of another."""
        begun = bisect_right(self._new_starts, start) - bisect_right(self._new_starts, end - 1)
        return end <= start and begun <= 1

    def _in_link(self, number: int, start: int, end: int) -> Range | None:
        link, runs = self._links[number], self._runs[number]
        if (start, end) == link.old:
            return link.new if link.new[0] < link.new[1] else None
        pieces = list(_moved(runs, start, end))
        if not pieces:
            return None
        first, last = pieces[0][0], pieces[-1][1]
        return (first, last) if same_words(self.old[start:end], self.new[first:last]) else None

    def edge(self, offset: int) -> int:
        """The new offset for an old one, where there is a single link."""
        [link], [runs] = self._links, self._runs
        if offset >= link.old[1]:
            return link.new[1]
        if not (passed := bisect_right(runs, (offset + 1,))):
            return link.new[0]
        old, new, size = runs[passed - 1]
        return new + min(offset - old, size)


def _moved(runs: list[diff.Run], start: int, end: int) -> Iterator[Range]:
    for number in range(max(0, bisect_right(runs, (start + 1,)) - 1), len(runs)):
        old, new, size = runs[number]
        if old >= end:
            return
        if old + size > start:
            yield new + max(0, start - old), new + min(size, end - old)


def same_words(one: str, other: str) -> bool:
    return one == other or "".join(one.split()) == "".join(other.split())


def tokens_for(characters: Characters, start: int, end: int) -> Range:
    """The tokens of a range, without one that has only whitespace of it and so belongs to a neighbour."""
    text, edges = characters.text[start:end], characters.offsets
    if text != (core := text.strip()) and core:
        first = start + len(text) - len(text.lstrip())
        start = min(first, int(edges[edges.searchsorted(start)]))
        end = max(first + len(core), int(edges[edges.searchsorted(end, "right") - 1]))
    token_start, token_end = characters.to_tokens(start, end)
    return int(token_start), int(token_end)

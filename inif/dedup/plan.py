"""Choosing the runs to share, and the places where each sample folds them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

import numpy as np

from inif.dedup.stretches import Foldable, candidate_stretches
from inif.dedup.suffixes import common_lengths
from inif.tokens.table import Codes

_CODE_BYTES = 4

Fold = tuple[int, bytes]
"""A stored position, and the codes of the run that starts there."""


def codes_of(run: bytes) -> Codes:
    return np.frombuffer(run, np.int32)


def plan(samples: list[Foldable], min_length: int, existing: Collection[bytes]) -> list[list[Fold]]:
    """Where each sample should fold which run. A run that is not `existing` must be used twice."""
    if len(samples) < 2:
        return [[] for _ in samples]
    stretches = candidate_stretches(samples, min_length)
    contents = [tuple(dict.fromkeys(run for _, run in of_sample)) for of_sample in stretches]
    # The guide is chosen by size, not by its stretches, which depend on this process's codes.
    guide = min(range(len(samples)), key=lambda number: len(samples[number]))
    runs = _Runs(_common_runs(contents[guide], set(contents), min_length), min_length)
    folds_in = cache(runs.folds_in)
    folds = [
        [
            (start + at, run)
            for start, stretch in of_sample
            if start is not None
            for at, run in folds_in(stretch)
        ]
        for of_sample in stretches
    ]
    uses = Counter(run for of_sample in folds for _, run in of_sample)
    return [[(at, run) for at, run in of_sample if uses[run] > 1 or run in existing] for of_sample in folds]


class _Runs:
    """Finds the longest run at a place by bisection, however many begin with the same tokens."""

    def __init__(self, runs: Iterable[bytes], min_length: int) -> None:
        self._opening = min_length * _CODE_BYTES
        by_opening = defaultdict(list)
        # For each run, the longest other one that it begins with. In sorted order, those come before it.
        self._shorter: dict[bytes, bytes] = {}
        before = b""
        for run in sorted(set(runs)):
            by_opening[run[: self._opening]].append(run)
            self._shorter[run] = self._longest_at(run, 0, before)
            before = run
        self._by_opening = {opening: (alike, max(map(len, alike))) for opening, alike in by_opening.items()}

    def _longest_at(self, stretch: bytes, at: int, nearest: bytes) -> bytes:
        while not stretch.startswith(nearest, at):
            nearest = self._shorter[nearest]
        return nearest

    def folds_in(self, stretch: bytes) -> list[Fold]:
        folds, at = [], 0
        while at + self._opening <= len(stretch):
            run = b""
            if found := self._by_opening.get(stretch[at : at + self._opening]):
                alike, longest = found
                if place := bisect_right(alike, stretch[at : at + longest]):
                    run = self._longest_at(stretch, at, alike[place - 1])
            if run:
                folds.append((at // _CODE_BYTES, run))
            at += len(run) or _CODE_BYTES
        return folds


def _common_runs(
    guide: tuple[bytes, ...], samples: set[tuple[bytes, ...]], min_length: int
) -> Iterator[bytes]:
    """Walk the guide from left to right, taking the longest run that all samples have."""
    whole = set(guide).intersection(*samples)
    yield from whole
    doubtful = [stretch for stretch in guide if stretch not in whole]
    if not doubtful:
        return
    others = (list(map(codes_of, stretches)) for stretches in samples - {guide})
    for stretch, lengths in zip(doubtful, common_lengths(list(map(codes_of, doubtful)), others), strict=True):
        at = 0
        while at < len(lengths):
            if lengths[at] >= min_length:
                yield stretch[at * _CODE_BYTES : (at + lengths[at]) * _CODE_BYTES]
            at += lengths[at] if lengths[at] >= min_length else 1

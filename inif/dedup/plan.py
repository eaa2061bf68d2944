"""Choosing the runs to share, and the places where each sample folds them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from inif.dedup.automaton import CommonRuns
from inif.dedup.stretches import Foldable, candidate_stretches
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
    runs = set(_common_runs(contents[guide], set(contents), min_length))
    lengths_by_opening = defaultdict(set)
    for run in runs:
        lengths_by_opening[run[: min_length * _CODE_BYTES]].add(len(run))
    longest_first = {
        opening: sorted(lengths, reverse=True) for opening, lengths in lengths_by_opening.items()
    }

    @cache
    def folds_in(stretch: bytes) -> list[Fold]:
        folds, at = [], 0
        while at + min_length * _CODE_BYTES <= len(stretch):
            lengths = longest_first.get(stretch[at : at + min_length * _CODE_BYTES], ())
            fitting = (stretch[at : at + length] for length in lengths if at + length <= len(stretch))
            if run := next(filter(runs.__contains__, fitting), None):
                folds.append((at // _CODE_BYTES, run))
            at += len(run) if run else _CODE_BYTES
        return folds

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


def _common_runs(
    guide: tuple[bytes, ...], samples: set[tuple[bytes, ...]], min_length: int
) -> Iterator[bytes]:
    """Walk the guide from left to right, taking the longest run that all samples have."""
    whole = set(guide).intersection(*samples)
    yield from whole
    doubtful = [stretch for stretch in guide if stretch not in whole]
    if not doubtful:
        return
    common = CommonRuns([codes_of(stretch).tolist() for stretch in doubtful])
    for stretches in samples - {guide}:
        common.require_in(codes_of(stretch).tolist() for stretch in stretches)
    for stretch, lengths in zip(doubtful, common.lengths(), strict=True):
        at = 0
        while at < len(lengths):
            if lengths[at] >= min_length:
                yield stretch[at * _CODE_BYTES : (at + lengths[at]) * _CODE_BYTES]
            at += lengths[at] if lengths[at] >= min_length else 1

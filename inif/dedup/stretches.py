"""The first, vectorised stage: narrow each sample to the stretches in which a common run could lie."""

from dataclasses import dataclass

import numpy as np

from inif.base.ranges import Ints, Mask, Range, fuse, offsets_of, spread, to_arrays
from inif.tokens.batches import batched
from inif.tokens.columns import Columns
from inif.tokens.table import TABLE
from inif.tokens.windows import window_hashes

_SPARE_BITS = 5
_MAX_BITS = 24


@dataclass
class Foldable:
    """What deduplication needs of a sample, in stored positions."""

    columns: Columns
    kept: list[Range]
    """Tokens that must stay, besides refs and those with extras."""
    cuts: list[int]
    """Boundaries that no run may cross."""
    already_shared: list[Columns]
    """The runs that its refs stand for. They show that it has a run, but are never folded again."""

    def __len__(self) -> int:
        return len(self.columns) + sum(map(len, self.already_shared))


Stretch = tuple[int | None, bytes]
"""A start and the codes from there, as bytes. One inside a ref has no start."""


class _Batch:
    """Samples end to end, and the windows of `width` tokens in them that may be folded."""

    def __init__(self, samples: list[Foldable], width: int, bits: int) -> None:
        self.samples = samples
        self.width = width
        self.offsets = offsets_of(map(len, samples))
        parts = [part for sample in samples for part in (sample.columns, *sample.already_shared)]
        part_offsets = offsets_of(map(len, parts))
        self.codes = np.concatenate([part.codes for part in parts])
        blocked = TABLE.is_ref(self.codes)
        self.is_cut = np.zeros(len(self.codes) + 1, np.bool_)
        self.is_cut[part_offsets] = True
        for part, offset in zip(parts, part_offsets.tolist(), strict=False):
            for column in part.extras.values():
                blocked[offset:][column.positions] = True
        for sample, offset in zip(samples, self.offsets.tolist(), strict=False):
            if sample.kept:
                blocked[offset:][spread(*to_arrays(fuse(sample.kept)))] = True
            if sample.cuts:
                self.is_cut[offset:][sample.cuts] = True
        self.starts = self._window_starts(blocked)
        self.hashes = (window_hashes(self.codes, width)[self.starts] >> np.uint64(64 - bits)).astype(np.int32)

    def _window_starts(self, blocked: Mask) -> Ints:
        if len(self.codes) < self.width:
            return np.zeros(0, np.int64)
        # Each token looks back at its predecessor; a window needs every link inside it to hold.
        broken = np.cumsum(blocked | self.is_cut[:-1], dtype=np.int32)
        count = len(self.codes) - self.width + 1
        return np.flatnonzero((broken[self.width - 1 :] == broken[:count]) & ~blocked[:count])

    def keep(self, wanted: Mask) -> None:
        self.starts, self.hashes = self.starts[wanted], self.hashes[wanted]

    def owners(self, positions: Ints) -> Ints:
        return self.offsets.searchsorted(positions, "right") - 1

    def stretches(self) -> list[list[Stretch]]:
        """For each sample, what its remaining windows cover."""
        found: list[list[Stretch]] = [[] for _ in self.samples]
        if not len(self.starts):
            return found
        gaps = np.diff(self.starts)
        is_break = (gaps > self.width) | ((gaps == self.width) & self.is_cut[self.starts[1:]])
        starts = self.starts[np.append(True, is_break)]
        ends = self.starts[np.append(is_break, True)] + self.width
        owners = self.owners(starts)
        local_starts = starts - self.offsets[owners]
        for owner, local, start, end in zip(
            *(a.tolist() for a in (owners, local_starts, starts, ends)), strict=True
        ):
            is_own = local < len(self.samples[owner].columns)
            found[owner].append((local if is_own else None, self.codes[start:end].tobytes()))
        return found


def candidate_stretches(samples: list[Foldable], width: int) -> list[list[Stretch]]:
    """Every run of at least `width` tokens that all samples have lies inside one of these, in each sample.

    Hashes that collide only make the stretches longer; the exact stage sorts that out.
    """
    smallest = min(samples, key=len)
    if len(smallest) < width:
        return [[] for _ in samples]
    bits = min(len(smallest).bit_length() + _SPARE_BITS, _MAX_BITS)
    is_candidate = np.zeros(1 << bits, np.bool_)
    is_candidate[_Batch([smallest], width, bits).hashes] = True
    candidates = is_candidate.nonzero()[0]
    rank = np.zeros(1 << bits, np.int32)
    rank[candidates] = np.arange(len(candidates))
    batches = []
    for group in batched(samples):
        batch = _Batch(group, width, bits)
        batch.keep(is_candidate[batch.hashes])
        has = np.zeros((len(group), len(candidates)), np.bool_)
        has[batch.owners(batch.starts), rank[batch.hashes]] = True
        is_candidate[candidates] &= has.all(axis=0)
        batches.append(batch)
    for batch in batches:
        batch.keep(is_candidate[batch.hashes])
    return [stretches for batch in batches for stretches in batch.stretches()]

"""The exact stage: for each place in one sample, how long a run from there all the others have too.

Once all suffixes are sorted, the longest run that a sample shares with a place begins at one of the two
suffixes of that sample which are nearest in the order.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from inif.base.ranges import Ints, offsets_of
from inif.tokens.batches import BATCH_TOKENS, batched
from inif.tokens.table import Codes

Stretches = Sequence[Codes]


def common_lengths(guide: Stretches, others: Iterable[Stretches]) -> list[list[int]]:
    """For each position of each stretch of the guide, the length of the longest common run from there."""
    size = _size(guide)
    lengths = np.full(size, size)
    # The guide is sorted again with each batch, so a batch is never the smaller part.
    for batch in batched(others, max(size, BATCH_TOKENS), lambda other: max(size, _size(other))):
        lengths = np.minimum(lengths, _shared_with_each(guide, batch).min(axis=0))
    starts = offsets_of(len(stretch) + 1 for stretch in guide).tolist()
    return [lengths[start : start + len(it)].tolist() for start, it in zip(starts, guide, strict=False)]


def _size(stretches: Stretches) -> int:
    """With a separator after each."""
    return sum(map(len, stretches)) + len(stretches)


def _shared_with_each(guide: Stretches, others: list[Stretches]) -> Ints:
    """The longest run from each place of the guide, with a row for each other sample."""
    nothing = [np.zeros(0, np.int32)]
    levels = _ranks_by_level(_joined([it for sample in (guide, *others, nothing) for it in sample]))
    ranks, size = levels[-1], _size(guide)
    total = len(ranks)
    place_of = np.empty_like(ranks)
    place_of[ranks] = np.arange(total)
    # Each sample's ranks get a range of their own. The two ends lie in nobody's.
    bases = np.arange(len(others)) * total
    theirs = np.concatenate([[-1], np.sort(bases.repeat(list(map(_size, others))) + ranks[size:-1]), [2**62]])
    own = np.sort(ranks[:size])
    after = theirs.searchsorted(bases[:, None] + own)
    places = place_of[own]
    shared = np.zeros(after.shape, np.int32)
    for nearest in (theirs[after - 1] - bases[:, None], theirs[after] - bases[:, None]):
        exists = (nearest >= 0) & (nearest < total)
        # The last place is the separator after `nothing`, so no run begins there.
        partners = np.where(exists, place_of.take(nearest, mode="clip"), total - 1)
        shared = np.maximum(shared, _lengths_alike(levels, places, partners))
    return shared[:, places.argsort()]


def _joined(stretches: list[Codes]) -> Codes:
    """No token has a negative code and no separator comes twice, so no run can reach across one."""
    ends = offsets_of(map(len, stretches))[1:]
    return np.insert(np.concatenate(stretches), ends, -1 - np.arange(len(ends)))


def _ranks_by_level(codes: Codes) -> list[Codes]:
    """At level k, places have the same rank if their next 2**k tokens agree. At the last, none have."""
    levels: list[Codes] = []
    ranks = np.empty_like(codes)
    tied = slots = np.arange(len(codes), dtype=np.int32)
    keys: Ints = codes
    while len(tied):
        order = keys.argsort()
        keys, tied = keys.take(order), tied.take(order)
        is_first = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
        ranks[tied] = np.maximum.accumulate(slots * is_first[:-1])
        is_tied = ~(is_first[:-1] & is_first[1:])
        tied, slots = tied[is_tied], slots[is_tied]
        keys = ranks.take(tied) * np.int64(len(codes)) + ranks[1 << len(levels) :].take(tied)
        levels.append(ranks.copy())
    return levels


def _lengths_alike(levels: list[Codes], left: Ints, right: Ints) -> Ints:
    """How many tokens agree from each pair of different places on."""
    lengths = np.zeros(right.shape, np.int32)
    for level, ranks in reversed(list(enumerate(levels[:-1]))):
        lengths += (ranks.take(left + lengths) == ranks.take(right + lengths)) * np.int32(1 << level)
    return lengths

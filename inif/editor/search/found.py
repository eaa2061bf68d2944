"""The result of one search, and which of its hits a bulk edit is meant for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inif import Hits, Sample
from inif.base.ranges import Ints, Mask
from inif.editor.protocol.fields import Query, Ticked

_START_BITS = 32


@dataclass(frozen=True, eq=False)
class Found:
    id: int
    """The page names the hits that it shows by this."""
    query: Query
    """As it was sent."""
    meant: Query
    scope: int | None
    """The key of the one sample that was searched."""
    hits: Hits[Sample]
    keys: Ints
    """The key of each hit's sample."""
    lengths: Ints
    """How many tokens each hit's sample had."""
    error: str | None = None
    error_offset: int | None = None

    @property
    def places(self) -> Ints:
        return self.keys.astype(np.int64) << _START_BITS | self.hits.starts

    def has_the_hits_of(self, other: "Found") -> bool:
        return (
            (self.query, self.scope) == (other.query, other.scope)
            and np.array_equal(self.places, other.places)
            and np.array_equal(self.hits.ends, other.hits.ends)
            and np.array_equal(self.lengths, other.lengths)
        )

    def ticked(self, only: bool, listed: Iterable[tuple[int, int]]) -> Mask:
        places = [key << _START_BITS | start for key, start in listed if max(key, start) < 2**31]
        return np.isin(self.places, places, invert=not only)

    def meant_by(self, target: Ticked, seen: "Found | None") -> Mask:
        """The hits to edit. The document may have changed since the page showed the hits `seen`.

        A hit that has appeared since is left out, because the user had no chance to untick it.
        """
        if seen is None or seen.id == self.id:
            return self.ticked(target.only, target.listed)
        if (seen.query, seen.scope) != (self.query, self.scope):
            # The user chose before these hits had come, so only the ticks rest on old positions.
            if self._resized_since(seen) & {key for key, _ in target.listed}:
                raise changed_hits()
            return self.ticked(target.only, target.listed)
        ticked = seen.ticked(target.only, target.listed)
        chosen = np.isin(self.places, seen.places[ticked])
        for key in self._resized_since(seen):
            before, after = seen.keys == key, self.keys == key
            if not ticked[before].any():
                chosen[after] = False
            elif ticked[before].all() and before.sum() == after.sum():
                chosen[after] = True
            elif not np.array_equal(seen.places[before], self.places[after][: before.sum()]):
                raise changed_hits()
        return chosen

    def _resized_since(self, seen: "Found") -> set[int]:
        """The samples that have gained or lost tokens, so that a position may now name another hit."""
        keys, here, there = np.intersect1d(self.keys, seen.keys, return_indices=True)
        return set(keys[self.lengths[here] != seen.lengths[there]].tolist())


def changed_hits() -> ValueError:
    return ValueError("the matches have changed; check them and try again")

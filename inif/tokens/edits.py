"""An edit of a list of tokens, and which of the new tokens are which of the old ones."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from inif.base.ranges import Ints, Mask, spread
from inif.tokens import diff
from inif.tokens.splices import Splices
from inif.tokens.table import Codes


@dataclass(frozen=True)
class Replacement:
    """At `start`, the tokens `old` have given way to `new`."""

    start: int
    old: Codes
    new: Codes
    sources: Ints
    """For each new token that is an old object or a copy of one, that one's place in `old`. Otherwise -1."""

    def widened(self, codes: Codes) -> "Replacement":
        """The same edit, told of the whole list that it has led to."""
        start, end = self.start, self.start + len(self.new)
        old = np.concatenate([codes[:start], self.old, codes[end:]])
        own = np.where(self.sources < 0, -1, self.sources + start)
        after = np.arange(start + len(self.old), len(old))
        return Replacement(0, old, codes, np.concatenate([np.arange(start), own, after]))

    def expanded(self, old: Codes, old_starts: Ints, new: Codes, new_starts: Ints) -> "Replacement":
        """The same edit of whole lists in expanded positions, given where each stored token starts."""
        widths, known = np.diff(new_starts), (self.sources >= 0).nonzero()[0]
        known = known[np.diff(old_starts)[self.sources[known]] == widths[known]]
        sources, origins = np.full(len(new), -1), old_starts[self.sources[known]]
        sources[spread(new_starts[known], new_starts[known + 1])] = spread(origins, origins + widths[known])
        return Replacement(0, old, new, sources)

    def splices(self) -> Splices:
        """Objects are followed first, since equal tokens can be told apart only so. The diff has the rest."""
        sources = self.sources
        known = (sources >= 0).nonzero()[0]
        kept = np.full(len(sources), -1)
        kept[known] = diff.partners(np.arange(len(self.old)), sources[known])
        is_free = np.ones(len(self.old), np.bool_)
        is_free[sources[known]] = False
        moved = self._first_places(np.setdiff1d(sources[known], kept))
        is_new = kept < 0
        is_new[list(moved)] = False
        for start, end, new_start, new_end in self._gaps(kept):
            if start < end and new_start < new_end:
                old = is_free[start:end].nonzero()[0] + start
                new = is_new[new_start:new_end].nonzero()[0] + new_start
                found = diff.partners(self.old[old], self.new[new])
                kept[new[found >= 0]] = old[found[found >= 0]]
        is_free[kept[kept >= 0]] = False
        moved |= self._unmistakable(is_free, (kept < 0) & (sources < 0))
        at = self.start
        return Splices(
            [
                (at + start, at + end, new_end - new_start)
                for start, end, new_start, new_end in self._gaps(kept)
            ],
            {at + old: at + new for new, old in moved.items()},
        )

    def _gaps(self, kept: Ints) -> list[diff.Gap]:
        return list(diff.gaps(diff.runs_of(kept), len(self.old), len(self.new)))

    def _first_places(self, moved: Ints) -> dict[int, int]:
        places = np.isin(self.sources, moved).nonzero()[0][::-1]
        firsts = dict(zip(self.sources[places].tolist(), places.tolist(), strict=True))
        return {new: old for old, new in firsts.items()}

    def _unmistakable(self, is_gone: Mask, is_added: Mask) -> dict[int, int]:
        """A token that alone of its kind left one place, and alone came to another, has moved."""
        sides = []
        for codes, chosen in ((self.old, is_gone), (self.new, is_added)):
            listed = codes[chosen].tolist()
            counts, places = Counter(listed), chosen.nonzero()[0].tolist()
            sides.append({code: at for code, at in zip(listed, places, strict=True) if counts[code] == 1})
        gone, added = sides
        return {added[code]: gone[code] for code in gone.keys() & added.keys()}

"""One measurement of agreement, which follows later settlements at the cost of the samples that have them."""

import numpy as np

from inif import Hits
from inif.analysis.labels.agreement import Agreement, asked_scopes
from inif.analysis.labels.agreement_tab import votes_of
from inif.analysis.labels.ratings import Ratings
from inif.base.codebook import CODEBOOK
from inif.base.collected import Unit
from inif.base.ranges import Ints
from inif.editor.sample_index import SampleIndex
from inif.samples.digests import digest_of
from inif.samples.units import units
from inif.view.wire import Payload


class Measurement:
    def __init__(self, index: SampleIndex, unit: Unit, within: str | None) -> None:
        self._index, self.unit, self.within = index, unit, within
        asked_scopes(index.samples).check(within)
        self._entries = list(index.entries)
        self._versions = [entry.version for entry in self._entries]
        self._basis = self._present_basis()
        found = units([entry.sample for entry in self._entries], unit, within)
        self._ratings = Ratings(found, None, None)
        self.tab = Agreement(list(found.samples), self._ratings, unit, found.notes, within).tab()
        self._bounds = found.numbers.searchsorted(np.arange(len(self._entries) + 1))
        self.size = len(found)
        self.is_stale = False
        """Whether a vote has changed since, which only a new measurement takes in."""

    @property
    def has_moved(self) -> bool:
        """Whether its units may no longer be the document's."""
        return self._entries != self._index.entries or self._basis != self._present_basis()

    def follow(self) -> None:
        changed = [at for at, entry in enumerate(self._entries) if entry.version != self._versions[at]]
        for at in changed:
            self._versions[at] = self._entries[at].version
        if not changed:
            return
        places = np.concatenate([np.arange(*self._bounds[at : at + 2]) for at in changed])
        # The units are kept, so that a settlement is still found for the row that the page shows.
        old, samples = self._ratings.units[places], [self._entries[at].sample for at in changed]
        numbers = np.searchsorted(changed, old.numbers)
        ratings = Ratings(Hits(samples, numbers, old.starts, old.ends), None, None)
        self.tab.note_rulings(ratings, places)
        self.is_stale = self.is_stale or not (self._has_votes(ratings, places) and self._has_units(ratings))

    def figures(self) -> Payload:
        return self.tab.figures([entry.key for entry in self._entries])

    def _present_basis(self) -> object:
        document = self._index.document
        return self._index.versions["tokens"], digest_of(document and document.metadata.extra.get(CODEBOOK))

    def _has_votes(self, ratings: Ratings, places: Ints) -> bool:
        # The last entry keeps the -1 of a unit that does not count.
        numbers = np.array([*map(self.tab.number_of, ratings.labels), -1])
        return all(
            np.array_equal(numbers[votes_of(ratings, author)], votes_of(self._ratings, author)[places])
            for author in {*ratings.by_author, *self._ratings.by_author}
        )

    def _has_units(self, ratings: Ratings) -> bool:
        old = ratings.units
        new = units(old.samples, self.unit, self.within)
        return np.array_equal([new.numbers, new.starts, new.ends], [old.numbers, old.starts, old.ends])

"""One measurement of agreement, which follows later settlements at the cost of the samples that have them."""

import numpy as np

from inif import Hits, Sample
from inif.analysis.labels.agreement import Agreement
from inif.analysis.labels.agreement_tables import label_text
from inif.analysis.labels.coefficients import Coincidences
from inif.analysis.labels.overlaps import codebook_of
from inif.analysis.labels.ratings import NameSet, Ratings
from inif.base.codebook import CODEBOOK
from inif.base.ranges import Ints
from inif.editor.sample_index import SampleIndex
from inif.samples.digests import digest_of
from inif.samples.units import Unit, units
from inif.view.wire import Payload


class Measurement:
    def __init__(self, index: SampleIndex, unit: Unit, within: str | None) -> None:
        self._index, self.unit, self.within = index, unit, within
        self._entries = list(index.entries)
        self._versions = [entry.version for entry in self._entries]
        self._basis = self._present_basis()
        found = units([entry.sample for entry in self._entries], unit, within)
        self._ratings = ratings = Ratings(found, None, None)
        self._result = Agreement(list(found.samples), ratings, unit, found.notes)
        self._codes = list(codebook_of(found.samples) or ())
        self._disputed = Coincidences(*ratings.joined()).disputed
        self._bounds = found.numbers.searchsorted(np.arange(len(self._entries) + 1))
        self._numbers = {label: number for number, label in enumerate(ratings.labels)}
        self._rulings = np.full(len(found), -1, np.int32)
        self._note_rulings(ratings, np.arange(len(found)))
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
        self._rulings[places] = -1
        self._note_rulings(ratings, places)
        self.is_stale = self.is_stale or not (self._has_votes(ratings, places) and self._has_units(ratings))

    def figures(self) -> Payload:
        result, hits = self._result, self.disputes
        authors = result.authors
        return {
            "authors": authors,
            "alpha": result.alpha,
            "observed": result.observed,
            "units": result.n_units,
            "pairs": [
                {
                    "first": authors.index(it["first"]),
                    "second": authors.index(it["second"]),
                    "kappa": it["kappa"],
                    "observed": it["observed"],
                    "units": it["n_units"],
                }
                for it in result.pairs
            ],
            "names": [
                {"name": it["name"], "alpha": it["alpha"], "units": it["n_units"]}
                for it in sorted(result.by_name, key=lambda it: self._rank(it["name"]))
            ],
            "notes": list(result.notes),
            "samples": np.array([entry.key for entry in self._entries], np.int32)[hits.numbers],
            "starts": hits.starts.astype(np.int32),
            "votes": [_votes(self._ratings, author)[self._disputed] for author in authors],
        }

    def rulings(self) -> Payload:
        return {"labels": list(self._numbers), "rulings": self._rulings[self._disputed]}

    def confusion(self, first: int, second: int) -> Payload:
        authors = self._result.authors
        if max(first, second) >= len(authors):
            raise ValueError(f"there are only these authors: {authors}")
        table = self._result.confusion(authors[first], authors[second])
        numbers = {label_text(label): number for label, number in self._numbers.items()}
        order = sorted(range(len(table.labels)), key=lambda at: self._rank(table.labels[at]))
        labels = [numbers[table.labels[at]] for at in order]
        return {"labels": labels, "counts": table.counts[np.ix_(order, order)].tolist()}

    @property
    def disputes(self) -> Hits[Sample]:
        return self._ratings.units[self._disputed]

    def _present_basis(self) -> object:
        document = self._index.document
        return self._index.versions["tokens"], digest_of(document and document.metadata.extra.get(CODEBOOK))

    def _rank(self, name: str) -> int:
        """The codebook's names come first, in its order."""
        return self._codes.index(name) if name in self._codes else len(self._codes)

    def _number(self, label: NameSet) -> int:
        return self._numbers.setdefault(label, len(self._numbers))

    def _note_rulings(self, ratings: Ratings, places: Ints) -> None:
        self._rulings[places[list(ratings.settled)]] = list(map(self._number, ratings.settled.values()))

    def _has_votes(self, ratings: Ratings, places: Ints) -> bool:
        # The last entry keeps the -1 of a unit that does not count.
        numbers = np.array([*map(self._number, ratings.labels), -1])
        return all(
            np.array_equal(numbers[_votes(ratings, author)], _votes(self._ratings, author)[places])
            for author in {*ratings.by_author, *self._ratings.by_author}
        )

    def _has_units(self, ratings: Ratings) -> bool:
        old = ratings.units
        new = units(old.samples, self.unit, self.within)
        return np.array_equal([new.numbers, new.starts, new.ends], [old.numbers, old.starts, old.ends])


def _votes(ratings: Ratings, author: str) -> Ints:
    """The author's label for every unit, or -1 where it does not count for them."""
    votes = np.full(len(ratings.units), -1, np.int32)
    if rated := ratings.by_author.get(author):
        votes[rated.units] = rated.labels
    return votes

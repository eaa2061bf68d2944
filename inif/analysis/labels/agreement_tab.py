"""The figures of some ratings, as the Agreement tab draws them in an explorer and in an export."""

from collections.abc import Sequence

import numpy as np

from inif.analysis.labels import agreement_tables as tables
from inif.analysis.labels.coefficients import Coincidences
from inif.analysis.labels.overlaps import codebook_of
from inif.analysis.labels.ratings import NameSet, Ratings
from inif.base.collected import Unit
from inif.base.ranges import Ints
from inif.view.wire import Payload


class AgreementTab:
    """A label is known by its number, and a disputed unit by its place among `disputes`."""

    def __init__(
        self,
        ratings: Ratings,
        unit: Unit,
        within: str | None,
        pairs: Sequence[tables.PairRow],
        notes: Sequence[str],
    ) -> None:
        self.ratings, self.unit, self.within = ratings, unit, within
        self._pairs, self._notes = pairs, notes
        self._authors = list(ratings.by_author)
        self._codes = list(codebook_of(ratings.units.samples) or ())
        self._counts = Coincidences(*ratings.joined())
        self.disputes = ratings.units[self._counts.disputed]
        self._numbers = {label: number for number, label in enumerate(ratings.labels)}
        self._rulings = np.full(len(ratings.units), -1, np.int32)
        self.note_rulings(ratings, np.arange(len(ratings.units)))

    def figures(self, keys: Sequence[int]) -> Payload:
        """`keys` has the page's key for each sample."""
        authors, counts = self._authors, self._counts
        by_name = sorted(tables.name_rows(self.ratings, counts), key=lambda it: self._rank(it["name"]))
        return {
            "authors": authors,
            "alpha": counts.alpha,
            "observed": counts.observed,
            "units": counts.n_units,
            "pairs": [
                {
                    "first": authors.index(it["first"]),
                    "second": authors.index(it["second"]),
                    "kappa": it["kappa"],
                    "observed": it["observed"],
                    "units": it["n_units"],
                }
                for it in self._pairs
            ],
            "names": [{"name": it["name"], "alpha": it["alpha"], "units": it["n_units"]} for it in by_name],
            "notes": list(self._notes),
            "samples": np.array(keys, np.int32)[self.disputes.numbers],
            "starts": self.disputes.starts.astype(np.int32),
            "votes": [votes_of(self.ratings, author)[counts.disputed] for author in authors],
        }

    def rulings(self) -> Payload:
        return {"labels": list(self._numbers), "rulings": self._rulings[self._counts.disputed]}

    def confusion(self, first: int, second: int) -> Payload:
        authors = self._authors
        if max(first, second) >= len(authors):
            raise ValueError(f"there are only these authors: {authors}")
        table = tables.confusion(self.ratings, authors[first], authors[second])
        numbers = {tables.label_text(label): number for label, number in self._numbers.items()}
        order = sorted(range(len(table.labels)), key=lambda at: self._rank(table.labels[at]))
        labels = [numbers[table.labels[at]] for at in order]
        return {"labels": labels, "counts": table.counts[np.ix_(order, order)].tolist()}

    def number_of(self, label: NameSet) -> int:
        return self._numbers.setdefault(label, len(self._numbers))

    def note_rulings(self, ratings: Ratings, places: Ints) -> None:
        """`ratings` are later ones, of the units at these places."""
        self._rulings[places] = -1
        self._rulings[places[list(ratings.settled)]] = list(map(self.number_of, ratings.settled.values()))

    def _rank(self, name: str) -> int:
        """The codebook's names come first, in its order."""
        return self._codes.index(name) if name in self._codes else len(self._codes)


def votes_of(ratings: Ratings, author: str) -> Ints:
    """The author's label for every unit, or -1 where it does not count for them."""
    votes = np.full(len(ratings.units), -1, np.int32)
    if rated := ratings.by_author.get(author):
        votes[rated.units] = rated.labels
    return votes

"""The tables of an `Agreement`."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypedDict

import numpy as np

from inif.analysis.labels.coefficients import Coincidences, cohen_kappa
from inif.analysis.labels.ratings import NameSet, Ratings
from inif.analysis.stats.tables import RowTable
from inif.base.ranges import Ints

NO_LABEL = "(none)"


class PairRow(TypedDict):
    first: str
    second: str
    kappa: float | None
    observed: float
    n_units: int


class NameRow(TypedDict):
    name: str
    alpha: float | None
    n_units: int
    n_agreed: int


@dataclass(frozen=True, eq=False, repr=False)
class Confusion:
    """How often one author gave each label where another gave each.

    Args:
        first: The author of the rows.
        second: The author of the columns.
        labels: The labels, in the order of both. The last may be `"(none)"`.
        counts: Numbers of units, as [first's label, second's label].
    """

    first: str
    second: str
    labels: list[str]
    counts: Ints

    def _table(self) -> RowTable[dict[str, Any]]:
        corner = f"{self.first} ↓  {self.second} →"
        return RowTable(
            {corner: label, **dict(zip(self.labels, row, strict=True))}
            for label, row in zip(self.labels, self.counts.tolist(), strict=True)
        )

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


def label_text(names: NameSet) -> str:
    return " + ".join(names) or NO_LABEL


def confusion(ratings: Ratings, first: str, second: str) -> Confusion:
    rows, columns = ratings.shared(first, second)
    used = sorted(np.union1d(rows, columns).tolist(), key=lambda label: (not label, ratings.labels[label]))
    places = np.zeros(len(ratings.labels), np.int64)
    places[used] = np.arange(size := len(used))
    counts = np.bincount(places[rows] * size + places[columns], minlength=size**2).reshape(size, size)
    return Confusion(first, second, [label_text(ratings.labels[label]) for label in used], counts)


def pair_rows(ratings: Ratings) -> RowTable[PairRow]:
    """A row for each two authors who have units in common."""
    table: RowTable[PairRow] = RowTable()
    for first, second in combinations(ratings.by_author, 2):
        ours, theirs = ratings.shared(first, second)
        if len(ours):
            kappa, observed = cohen_kappa(ours, theirs), float((ours == theirs).mean())
            table.append(
                PairRow(first=first, second=second, kappa=kappa, observed=observed, n_units=len(ours))
            )
    table.notes = tuple(
        f"{row['first']!r} and {row['second']!r} have no kappa, because both gave all their units one label."
        for row in table
        if row["kappa"] is None
    )
    return table


def name_rows(ratings: Ratings, counts: Coincidences) -> RowTable[NameRow]:
    """A row for each name that was given to a unit that several authors rated."""
    table: RowTable[NameRow] = RowTable()
    for name in sorted({name for label in ratings.labels for name in label}):
        alpha, given, agreed = counts.of_labels([n for n, it in enumerate(ratings.labels) if name in it])
        if given:
            table.append(NameRow(name=name, alpha=alpha, n_units=given, n_agreed=agreed))
    table.notes = tuple(
        f"{row['name']!r} has no alpha, because everybody gave it to every unit."
        for row in table
        if row["alpha"] is None
    )
    return table

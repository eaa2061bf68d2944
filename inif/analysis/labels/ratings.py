"""The one label that each author gave each unit."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inif.analysis.labels.overlaps import UnitIndex, codebook_of
from inif.base.ranges import Ints, spread
from inif.base.records import Span
from inif.base.span_details import SETTLES, author_of, status_of
from inif.samples.hits import Hits
from inif.samples.links import copied_length
from inif.samples.sample import Sample
from inif.search.spans import SpanArrays, arrays_of

NameSet = tuple[str, ...]
"""The names that one author gave one unit, in alphabetical order. It is empty for an unlabelled unit."""


class Rated(NamedTuple):
    """The units that count for an author, in ascending order, and the number of each one's label."""

    units: Ints
    labels: Ints


class Ratings:
    """Every unit of a sample counts for an author who has finished the sample or has a span in it.

    What a branch has from its origin counts there alone, since its spans are copies and nobody's second vote.
    """

    def __init__(self, units: Hits[Sample], authors: Collection[str] | None, names: Collection[str] | None):
        self.units = units
        self.labels: list[NameSet] = [()]
        """What each number stands for."""
        self.by_author: dict[str, Rated] = {}
        self.unsigned = 0
        """How many spans were left out because they have no author."""
        self.unfinished: dict[str, set[int]] = defaultdict(set)
        """By author, the numbers of the samples that they have labelled and not finished."""
        self.finished: dict[str, set[int]] = defaultdict(set)
        self._index, self._codebook = UnitIndex(units), codebook_of(units.samples)
        self._authors, self._names = authors, names
        self._cuts = np.array([copied_length(sample.metadata) for sample in units.samples], np.int64)
        self._is_copied = units.ends <= self._cuts[units.numbers]
        self.copied = int(self._is_copied.sum())
        """How many units were left out because a branch has them from its origin."""
        votes, settlements = zip(*map(self._sorted_spans, range(len(units.samples))), ((), ()), strict=True)
        found = arrays_of(units.samples, votes[:-1])
        everybody = sorted({*self.finished, *self.unfinished})
        self._rate(found, [author for author in everybody if authors is None or author in authors])
        self.settled = self._settled(arrays_of(units.samples, settlements[:-1]))
        """By unit, the label that all who settled it chose."""

    def _sorted_spans(self, number: int) -> tuple[list[Span], list[Span]]:
        """A sample's votes and its settlements. This also notes whom the sample counts for."""
        sample = self.units.samples[number]
        votes, settlements, authors = [], [], set()
        spans = sample.spans
        if cut := self._cuts[number]:
            found = arrays_of([sample], [spans])
            spans = [spans[it] for it in np.unique(found.owners[found.ends > cut]).tolist()]
        for span in spans:
            status, is_asked = status_of(span), self._names is None or span.name in self._names
            if span.metadata.get(SETTLES):
                settlements += [span] * (status != "suggested" and is_asked)
            elif status == "labelled" and (author := author_of(span)):
                authors.add(author)
                votes += [span] * is_asked
            elif status == "labelled":
                self.unsigned += is_asked
        for author in (finishers := sample.finished_by):
            self.finished[author].add(number)
        for author in authors.difference(finishers):
            self.unfinished[author].add(number)
        return votes, settlements

    def _rate(self, found: SpanArrays, authors: Sequence[str]) -> None:
        names = sorted({span.name for span in found.spans})
        self.labels += [(name,) for name in names]
        labels = _numbered([span.name for span in found.spans], names) + 1
        makers = _numbered([author_of(span) for span in found.spans], authors)
        units, records, sizes = self._index.of_spans(found)
        order = makers[records].argsort(kind="stable")
        edges = makers[records[order]].searchsorted(np.arange(len(authors) + 1)).tolist()
        bounds = self.units.numbers.searchsorted(np.arange(len(self.units.samples) + 1))
        for author, (first, last) in zip(authors, pairwise(edges), strict=True):
            samples = np.array(sorted(self.finished[author] | self.unfinished[author]))
            rated, own = spread(bounds[samples], bounds[samples + 1]), order[first:last]
            rated, own = rated[~self._is_copied[rated]], own[~self._is_copied[units[own]]]
            places = rated.searchsorted(units[own])
            self.by_author[author] = Rated(
                rated, self._one_each(len(rated), places, labels[records[own]], sizes[own])
            )

    def _one_each(self, count: int, places: Ints, labels: Ints, sizes: Ints) -> Ints:
        """A label for each of `count` units, from the single names that were given at these places."""
        chosen = np.zeros(count, np.int64)
        chosen[places] = labels
        is_mixed = np.isin(places, places[chosen[places] != labels])
        tokens: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for place, label, size in np.column_stack([places, labels, sizes])[is_mixed].tolist():
            tokens[place][self.labels[label][0]] += size
        numbers = {label: number for number, label in enumerate(self.labels)}
        for place, by_name in tokens.items():
            chosen[place] = numbers.setdefault(self._prevailing(by_name), len(numbers))
        self.labels = list(numbers)
        return chosen

    def _prevailing(self, tokens: dict[str, int]) -> NameSet:
        """Of names that exclude each other, only those with the most tokens stay."""
        rivals = self._codebook.excluded_by if self._codebook else lambda _: []
        return tuple(
            name for name in sorted(tokens) if all(tokens.get(it, 0) <= tokens[name] for it in rivals(name))
        )

    def _settled(self, found: SpanArrays) -> dict[int, NameSet]:
        overlaps = np.column_stack(self._index.of_spans(found))
        # Settling one word does not settle its sentence.
        overlaps = overlaps[2 * overlaps[:, 2] >= self._index.sizes[overlaps[:, 0]]]
        rulings: dict[int, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))
        for unit, record, _ in overlaps.tolist():
            span = found.spans[record]
            rulings[unit][author_of(span)].update([span.name] * (status_of(span) == "labelled"))
        choices = {unit: {tuple(sorted(it)) for it in own.values()} for unit, own in rulings.items()}
        return {unit: own.pop() for unit, own in choices.items() if len(own) == 1}

    def afresh(self) -> "Ratings":
        """The same units, with the spans as they are at present."""
        self.units.checked_by_sample()
        return Ratings(self.units, self._authors, self._names)

    def joined(self) -> Rated:
        """The ratings of all authors, end to end."""
        empty = Rated(np.zeros(0, np.int64), np.zeros(0, np.int64))
        return Rated(*map(np.concatenate, zip(empty, *self.by_author.values(), strict=True)))

    def shared(self, first: str, second: str) -> tuple[Ints, Ints]:
        """The labels of two authors, for the units that count for both."""
        ours, theirs = self.by_author[first], self.by_author[second]
        _, left, right = np.intersect1d(ours.units, theirs.units, True, return_indices=True)
        return ours.labels[left], theirs.labels[right]

    def votes(self, unit: int) -> dict[str, NameSet]:
        places = {author: int(it.units.searchsorted(unit)) for author, it in self.by_author.items()}
        return {
            author: self.labels[labels[places[author]]]
            for author, (units, labels) in self.by_author.items()
            if unit in units[places[author] : places[author] + 1]
        }

    def given(self, unit: int) -> list[str]:
        """The names that anybody gave a unit, in alphabetical order."""
        return sorted({name for names in self.votes(unit).values() for name in names})


def _numbered(values: Sequence[str | None], known: Sequence[str]) -> Ints:
    """Each value's index in `known`, or -1."""
    numbers: dict[str | None, int] = {value: number for number, value in enumerate(known)}
    return np.array([numbers.get(value, -1) for value in values], np.int64)

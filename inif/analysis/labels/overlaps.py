"""Which units a span labels, when its edges are not theirs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inif.base.codebook import Codebook, stored_codebook
from inif.base.ranges import Ints, spread
from inif.document import InifDocument
from inif.samples.hits import POSITION_BITS, Hits
from inif.samples.sample import Sample
from inif.search.spans import SpanArrays

Labelled = InifDocument | Sample | list[Sample]
"""What holds whole samples, and so can be cut into units."""


class Overlaps(NamedTuple):
    """An entry for each unit and each record that labels it."""

    units: Ints
    records: Ints
    sizes: Ints
    """How many tokens the two share."""


class UnitIndex:
    """Units in the order of their samples and positions, which do not overlap."""

    def __init__(self, units: Hits[Sample]) -> None:
        bases = units.numbers.astype(np.int64) << POSITION_BITS
        self._starts, self._ends = bases + units.starts, bases + units.ends
        self.sizes: Ints = units.ends - units.starts

    def of_spans(self, found: SpanArrays) -> Overlaps:
        return self.of_ranges(found.owners, found.numbers[found.owners], found.starts, found.ends)

    def of_ranges(self, records: Ints, numbers: Ints, starts: Ints, ends: Ints) -> Overlaps:
        """A record labels a unit if they share at least half of the shorter of the two.

        So a quoted clause labels its sentence, and a span that spills a token into the next sentence does not
        label that. Each range comes with its record, in ascending order, and the number of its sample.
        """
        bases = numbers.astype(np.int64) << POSITION_BITS
        starts, ends = bases + starts, bases + ends
        firsts, lasts = self._ends.searchsorted(starts, "right"), self._starts.searchsorted(ends)
        ranges, units = np.arange(len(starts)).repeat(lasts - firsts), spread(firsts, lasts)
        shared = np.minimum(ends[ranges], self._ends[units]) - np.maximum(starts[ranges], self._starts[units])
        # The ranges of a record that has gaps may meet one unit several times.
        pairs, places = np.unique(records[ranges] * len(self.sizes) + units, return_inverse=True)
        shared = np.bincount(places, shared).astype(np.int64)
        owners, units = np.divmod(pairs, len(self.sizes) or 1)
        kept = 2 * shared >= np.minimum(self.sizes[units], np.bincount(records, ends - starts)[owners])
        return Overlaps(units[kept], owners[kept], shared[kept])


def codebook_of(samples: Sequence[Sample]) -> Codebook | None:
    """The codebook of the samples' document."""
    scope = samples[0].tokens.scope if samples else None
    return stored_codebook(scope.metadata.extra) if scope and scope.metadata else None

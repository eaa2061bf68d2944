"""A probe's guesses, as hits that can be accepted or rejected."""

import numpy as np

from inif.analysis.labels.examples import FROM_SUGGESTION, Examples
from inif.analysis.labels.probe import States
from inif.samples.hits import POSITION_BITS, Hits
from inif.samples.sample import Sample


class Suggestions(Hits[Sample]):
    """What `suggest` returns: undecided hits, likeliest first. None counts until it is accepted.

    Args:
        hits: The units, likeliest first.
        scores: Their scores.
        name: The name that is suggested.
        layer: The layer that the probe read.
        decided: What it learned from.

    Attributes:
        name: The name that is suggested.
        layer: The layer that told the examples apart best.
        n_accepted: How many suggestions of this name have been accepted so far.
        n_rejected: How many have been rejected.
        acceptance: The share of them that was accepted, or None before the first decision.
    """

    def __init__(self, hits: Hits[Sample], scores: States, name: str, layer: int, decided: Examples) -> None:
        vars(self).update(vars(hits))
        self._scores = dict(zip(_keys(hits), scores.tolist(), strict=True))
        self.name, self.layer = name, layer
        self.n_accepted, self.n_rejected = decided.n_accepted, decided.n_rejected
        total = self.n_accepted + self.n_rejected
        self.acceptance = self.n_accepted / total if total else None
        record = f" {self.n_accepted:,} of its {total:,} guesses so far were accepted." if total else ""
        self.notes = (*hits.notes, f"Likeliest first, by a probe for {name!r} on layer {layer}.{record}")

    @property
    def scores(self) -> list[float]:
        """The probe's score for each hit. A higher one is likelier, but they are not probabilities."""
        return [self._scores.get(key, np.nan) for key in _keys(self)]

    def accept(self, *, by: str | None = None) -> None:
        """Give each of these hits a span of the suggested name. Pick them with a slice, indices or a mask.

        Args:
            by: Who accepts them.
        """
        self.add_spans(self.name, by=by, metadata=FROM_SUGGESTION)

    def reject(self, *, by: str | None = None) -> None:
        """Record that none of these hits has the suggested name, so that the probe learns from them.

        Args:
            by: Who rejects them.
        """
        self.add_spans(self.name, by=by, status="rejected", metadata=FROM_SUGGESTION)


def _keys(hits: Hits[Sample]) -> list[int]:
    keys: list[int] = ((hits.numbers.astype(np.int64) << POSITION_BITS) + hits.starts).tolist()
    return keys

"""The tokens of samples as a search saw them, which tells whether its positions still hold."""

from collections.abc import Sequence

import numpy as np

from inif.samples.trace import Trace
from inif.tokens.table import Codes


class Searched:
    """Columns never change, so nothing is copied to remember them."""

    def __init__(self, samples: Sequence[Trace]) -> None:
        self._samples = samples
        lists = [sample.tokens for sample in samples]
        self._moves = [tokens.moves for tokens in lists]
        self._stored = [tokens.columns(extras=False) for tokens in lists]
        self._expansions = [
            expansion if (expansion := tokens.expansion) and expansion.stored is stored else None
            for tokens, stored in zip(lists, self._stored, strict=True)
        ]

    def has_moved(self, number: int) -> bool:
        """Whether a sample has moved, gained or lost tokens, also inside a shared sequence."""
        if self._samples[number].tokens.moves != self._moves[number]:
            return True
        expansion = self._expansions[number]
        return expansion is not None and expansion.has_moved()

    def codes(self, number: int) -> Codes:
        """The expanded tokens that the positions count."""
        if not self.has_moved(number):
            return self._samples[number].expanded_columns(extras=False).codes
        stored, expansion = self._stored[number], self._expansions[number]
        if expansion is None:
            return stored.codes
        runs = expansion.runs(expansion.names, extras=False)
        return stored.expanded(expansion.positions.slots, runs, extras=False).codes

    def check_place(self, number: int, start: int, end: int) -> None:
        """Raise ValueError if other tokens have moved there. An edit further on does no harm."""
        if self.has_moved(number):
            sample = self._samples[number]
            now = sample.expanded_columns(extras=False).codes
            if not np.array_equal(now[start:end], self.codes(number)[start:end]):
                raise ValueError(
                    f"the tokens at {start}:{end} of sample {sample.id!r} have moved since these hits were "
                    "found; search again, or edit from the last hit to the first with reversed(hits)"
                )

"""The text that tokens spell, and the one rule between its characters and the tokens."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from inif.base.ranges import Ints
from inif.tokens.table import TABLE


class Characters:
    """Offsets count code points, as Python's strings do.

    A character whose bytes fill several tokens is spelled by the first, and the others are empty.
    """

    def __init__(self, codes: Ints) -> None:
        self._codes = codes
        self.offsets = np.zeros(len(codes) + 1, np.int64)
        """Where each token starts in the text, followed by the text's length."""
        np.cumsum(TABLE.lengths(codes), out=self.offsets[1:])

    @cached_property
    def text(self) -> str:
        strings = TABLE.strings(self._codes)
        for position in TABLE.is_ref(self._codes).nonzero()[0].tolist():
            strings[position] = ""
        return "".join(strings)

    def to_tokens(self, starts: ArrayLike, ends: ArrayLike) -> tuple[Ints, Ints]:
        """For ranges of one character or more, the tokens that hold any part of those characters."""
        starts, ends = np.asarray(starts, np.int64), np.asarray(ends, np.int64)
        reached = self.offsets.searchsorted(ends, "right") - 1
        return self.offsets.searchsorted(starts, "right") - 1, reached + (self.offsets[reached] < ends)

    def to_characters(self, starts: ArrayLike, ends: ArrayLike) -> tuple[Ints, Ints]:
        """For ranges of one token or more, the characters of which those tokens hold any part."""
        starts = np.asarray(starts, np.int64)
        first = self.offsets[starts]
        continues = (self.offsets[starts + 1] == first) & (first > 0)
        return first - continues, self.offsets[np.asarray(ends, np.int64)]

"""A whole search: what to match, and the conditions that each matched token must meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inif.base.ranges import Ints, Mask
from inif.search.corpus import Corpus, Searchable, batches
from inif.search.expression import Expression
from inif.search.patterns import Compiled, Deadline, text_matches, token_matches
from inif.search.spans import Label

HitArrays = tuple[Ints, Ints, Ints]
"""Sample numbers, starts and ends, in order."""

Progress = Callable[[int, int], object]
"""Told how many samples are searched, and of how many. It may raise to stop the search."""

_NONE = np.zeros(0, np.int64)


@dataclass
class Criteria:
    """With `text`, a hit is a match of it. Without, it is a single token."""

    text: Compiled | None = None
    token: Compiled | None = None
    where: Expression | None = None
    within: Label | None = None
    filters: list[Callable[[Corpus, Mask], Mask]] = field(default_factory=list)
    """Costly conditions, each told which tokens are still in question."""

    def run(
        self,
        sources: Sequence[Searchable],
        sequences: Any = None,
        deadline: Deadline | None = None,
        progress: Progress | None = None,
    ) -> HitArrays:
        deadline = deadline or Deadline(None)
        found = []
        for corpus in batches(sources, sequences):
            if progress is not None and corpus.first:
                progress(corpus.first, len(sources))
            found.append(corpus.split(*self._ranges(corpus, deadline)))
        if self.where is not None:
            self.where.finish()
        numbers, starts, ends = map(np.concatenate, zip(*found, strict=True))
        return numbers, starts, ends

    def _ranges(self, corpus: Corpus, deadline: Deadline) -> tuple[Ints, Ints]:
        allowed = self._allowed(corpus, deadline)
        if self.text is None:
            starts = _NONE if allowed is None else allowed.nonzero()[0]
            return starts, starts + 1
        starts, ends = text_matches(corpus, self.text, deadline)
        if allowed is None:
            return starts, ends
        refused = np.append(0, np.cumsum(~allowed))
        kept = refused[starts] == refused[ends]
        return starts[kept], ends[kept]

    def _allowed(self, corpus: Corpus, deadline: Deadline) -> Mask | None:
        masks = []
        if self.token is not None:
            masks.append(token_matches(corpus.codes, self.token, deadline))
        within = None if self.within is None else corpus.labelled(self.within) & ~corpus.is_ref
        if self.where is not None:
            masks.append(self.where.mask(corpus, deadline, within))
        if within is not None:
            masks.append(within)
        if not masks and not self.filters:
            return None
        allowed = masks.pop() if masks else ~corpus.is_ref
        for mask in masks:
            allowed &= mask
        for narrow in self.filters:
            allowed = narrow(corpus, allowed)
        return allowed

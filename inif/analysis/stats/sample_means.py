"""Each sample's mean of a value, for each group of tokens and each layer."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from inif.base.model import counted
from inif.base.ranges import Ints, Mask
from inif.samples.sample import Sample
from inif.search.bounds import ANY, UNIT, Bounds
from inif.search.corpus import Corpus, batches
from inif.search.expression import Expression
from inif.search.operands import Operand
from inif.search.prompts import prompt_ends
from inif.search.spans import Label
from inif.search.stored import Pick

Floats = NDArray[np.float64]

# A logprob that rounding has put just above 0 is still a logprob.
_ROUNDING = 1e-4


@dataclass
class Means:
    """For each batch, the samples that have numbers, their means, and their counts of tokens."""

    samples: list[Ints] = field(default_factory=list)
    means: list[Floats] = field(default_factory=list)
    counts: list[Ints] = field(default_factory=list)


class SampleMeans:
    def __init__(self, expression: Expression, tags: Sequence[Label] | None, *, predicting: bool) -> None:
        self._expression = expression
        self._tags = tags
        self._predicting = predicting
        self.found: dict[tuple[int, Pick | None], Means] = defaultdict(Means)
        """By the number of the tag, or 0, and the layer."""
        self._promised: Bounds = (math.inf, -math.inf)
        self._seen: Bounds = (math.inf, -math.inf)
        self._is_binary = True
        self._has_floats = False
        self._infinite = 0

    def read(self, chosen: list[tuple[Sample, Mask]], *, with_padding: bool, at_ends: bool) -> None:
        """With `at_ends`, only the last token of each prompt counts."""
        asked = np.zeros(len(chosen), np.bool_)
        for corpus in batches([sample for sample, _ in chosen]) if chosen else ():
            mask = np.concatenate([it for _, it in chosen[corpus.first : corpus.first + len(corpus.sources)]])
            if not with_padding:
                mask &= ~corpus.is_padding
            if at_ends:
                mask &= prompt_ends(corpus)
            masks = [mask] if self._tags is None else [mask & corpus.labelled(it) for it in self._tags]
            if self._predicting:
                has_predecessor = (corpus.positions > 0) & ~np.roll(corpus.is_padding, 1)
                masks = [np.roll(mask & has_predecessor, -1) for mask in masks]
            places = [mask.nonzero()[0] for mask in masks]
            for own in places:
                asked[corpus.first + corpus.owners[own]] = True
            for number, layer, operand in self._operands(corpus, masks) if masks else ():
                self._add(self.found[number, layer], corpus, places[number], operand)
        self._expression.finish()
        self._note_left_out(asked)
        if self._infinite:
            self._expression.reads.names.note(
                f"The means leave out {counted(self._infinite, 'infinite value')}."
            )

    def _note_left_out(self, asked: Mask) -> None:
        """Those that lack a value are seldom like the rest, as are the facts that a model never gets."""
        lacking = asked.copy()
        for means in self.found.values():
            for samples in means.samples:
                lacking[samples] = False
        if 0 < (count := int(lacking.sum())) < (total := int(asked.sum())):
            self._expression.reads.names.note(
                f"The means leave out {count:,} of the {total:,} samples, for lack of a number."
            )

    @property
    def bounds(self) -> Bounds:
        """Where the value can be, as far as its numbers bear that out."""
        (low, high), (least, most) = self._promised, self._seen
        if low - _ROUNDING <= least and most <= high + _ROUNDING and (low, high) != ANY:
            return low, high
        # Floats that are all zero are more likely a feature that never fires than a row of noes.
        return UNIT if self._is_binary and (most == 1 or not self._has_floats) else ANY

    @property
    def is_yes_or_no(self) -> bool:
        return self.bounds == UNIT

    def _operands(self, corpus: Corpus, masks: list[Mask]) -> Iterator[tuple[int, Pick | None, Operand]]:
        expression = self._expression
        layers: dict[Pick, None] = {}
        setting = replace(expression.setting(corpus, np.logical_or.reduce(masks)), open_layers=layers)
        # This finds the layers. If the value has none, it is the result too.
        operand = expression.evaluate(setting)
        found: list[Pick | None] = [*layers]
        for layer in found or [None]:
            for number, mask in enumerate(masks):
                if (expression.reads.uses_chosen and len(masks) > 1) or (layer is not None and number == 0):
                    operand = expression.evaluate(replace(setting, layer=layer, chosen=mask))
                yield number, layer, operand

    def _add(self, means: Means, corpus: Corpus, places: Ints, operand: Operand) -> None:
        found = operand.numbers().at(places).per_token()
        self._infinite += int(np.count_nonzero(found.known & np.isinf(found.labels)))
        kept = found.known & np.isfinite(found.labels)
        if not len(numbers := found.labels[kept]):
            if operand.kinds() == {str}:
                self._expression.reads.names.note(
                    'The value is text. Compare a condition on it, as in x == "a".'
                )
            return
        self._promised = _spanning(self._promised, found.bounds)
        self._seen = _spanning(self._seen, (float(numbers.min()), float(numbers.max())))
        self._is_binary = self._is_binary and bool(((numbers == 0) | (numbers == 1)).all())
        self._has_floats |= operand.labels.dtype.kind == "f"
        owners = corpus.owners[places[kept]]
        counts = np.bincount(owners)
        samples = counts.nonzero()[0]
        means.samples.append(samples + corpus.first)
        means.means.append(np.bincount(owners, numbers)[samples] / counts[samples])
        means.counts.append(counts[samples])


def _spanning(one: Bounds, other: Bounds) -> Bounds:
    return min(one[0], other[0]), max(one[1], other[1])

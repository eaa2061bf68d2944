"""What `color_by` names: its values on the tokens, and its parsed form for the browser."""

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np

from inif.lens.lens import KEY, LAST
from inif.lens.measures import DEPTH
from inif.samples.sample import Sample
from inif.search.bare_names import value_expression
from inif.search.corpus import Corpus, batches
from inif.search.layered import check_slice
from inif.search.names import Kind, Names
from inif.search.patterns import RunawayGuard
from inif.search.stored import Pick, Slice, Store
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.heat import heat_payload
from inif.view.scale import scale_of
from inif.view.wire import Payload

Aspect = Literal["extras", "tags", "other"]

_ASPECTS: dict[Kind, Aspect] = {"extra": "extras", "tag": "tags", "role": "tags"}


class ParsedSlice(TypedDict):
    column: str
    picks: list[Pick]
    """One for each axis, and for a column of pairs perhaps one more for the source."""
    shifted: bool


class ParsedColor(TypedDict):
    key: str
    """The one spelling of this value, such as `lens.kl(-1)` for `lens.kl`."""
    name: str
    """Its entry in the Colour menu, which is the key without a layer or picks."""
    layer: int | None
    """None unless it is one layer of a lens."""
    slice: ParsedSlice | None
    extras: list[str]
    """The extras that it reads, so that the legend can name the model behind them."""
    note: str | None
    """Why it has no values, if that is for want of a name."""


class Coloring:
    """A value of the language, for these samples of one document. A mistake in it raises QueryError."""

    def __init__(self, text: str, samples: Sequence[Sample], store: Store | None = None) -> None:
        self._samples = samples
        self._names = Names(samples)
        self._expression = expression = value_expression(text, self._names, store)
        self.key = self._name = text
        self._layer: int | None = None
        self.slice = self._slice()
        """Set if the value is one slice of a stored column, which the page has controls for."""
        if self.slice:
            self.key, self._name = self.slice.key, self.slice.column.reference
            check_slice(expression.reads, self.slice.column, self.slice.picks)
            return
        expression.check()
        if (measured := expression.lens_call(tree := expression.syntax.tree)) and not measured.tokens:
            key, name, layer, _ = measured
            written = ast.unparse(tree.func if isinstance(tree, ast.Call) else tree)
            self.key = self._name = f"lens.{name}" if key == KEY else written
            if name != DEPTH:
                self._layer = LAST if layer is None else layer
                self.key += f"({self._layer})"
        corpora = batches(samples)
        while expression.is_undecided and (corpus := next(corpora, None)) is not None:
            self._values(corpus)
        expression.finish()

    def _slice(self) -> Slice | None:
        node, shifted = self._expression.syntax.tree, False
        match node:
            case ast.Call(ast.Name("prev"), [inner], []):
                node, shifted = inner, True
        column, picks = self._expression.stored_slice(node) or (None, None)
        if column is None or not column.on_tokens:
            return None
        return Slice(column, column.completed(picks or []), shifted)

    @property
    def reads(self) -> set[Aspect]:
        """The parts of the document on which it depends. Any extra may come to hide a stored column."""
        return {"extras", *(_ASPECTS.get(kind, "other") for kind in self._expression.reads.asked)}

    @property
    def extras(self) -> set[str]:
        return self._expression.reads.asked.get("extra", set())

    def parsed(self) -> ParsedColor:
        chosen = self.slice
        return {
            "key": self.key,
            "name": self._name,
            "layer": self._layer,
            "slice": None
            if chosen is None
            else ParsedSlice(column=chosen.column.name, picks=chosen.picks, shifted=chosen.shifted),
            "extras": sorted(self.extras),
            "note": " ".join(self._names.notes) or None,
        }

    def column(self) -> Column:
        """Its values on all samples, laid end to end."""
        columns, offsets, length = [], [], 0
        for corpus in batches(self._samples):
            if len(found := self._values(corpus)):
                columns.append(found)
                offsets.append(length)
            length += len(corpus)
        return Column.join(columns, offsets) if columns else NO_VALUES

    def heat(self, sample: Sample, shared: bool = False) -> Payload | None:
        """A sample's heat map, on its own scale or on the one that all samples share. None without values."""
        corpus = next(batches([sample]))
        if not len(found := self._values(corpus)):
            return None
        return heat_payload(self.key, found, len(corpus), self._shared_scale if shared else None)

    @cached_property
    def _shared_scale(self) -> Payload:
        return scale_of(self.key, self.column().values)

    def _values(self, corpus: Corpus) -> Column:
        if self.slice and self.slice.needs_a_token:
            return NO_VALUES
        match self._expression.syntax.tree:
            case ast.Call(ast.Name("extra"), [ast.Constant(str(key))]):
                # An extra is a column already, and its lists and dicts can stay packed.
                return corpus.columns.extras.get(key, NO_VALUES)
        operand = self._expression.evaluate(self._expression.setting(corpus, deadline=RunawayGuard()))
        operand = operand.per_token()
        positions = np.broadcast_to(operand.known, len(corpus)).nonzero()[0]
        values = np.broadcast_to(operand.labels, len(corpus))[positions]
        if values.dtype.kind in "fiu":
            return Column(positions, values.astype(np.float64))
        return Column.pack(positions, values.tolist(), parsed=True)

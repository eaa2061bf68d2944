"""What follows when a sample's tokens are edited: records stay on their tokens, and texts are spelled anew.

Records move at once. Texts, ids and predictions lose what was removed when the sample is next searched,
copied or saved, so that masking many tokens one by one costs a single pass.
"""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from inif.base.completion import internal
from inif.base.model import InifModel, after
from inif.base.ranges import Ints, from_positions, fuse
from inif.base.records import Span, Text, TokenAnnotation, walk_texts
from inif.samples import provenance
from inif.samples.fields import SampleFields
from inif.samples.masking import PREDICTIONS, Removal
from inif.samples.texts import respelled, spellings
from inif.tokens.columns import Columns
from inif.tokens.edits import Replacement
from inif.tokens.extra_column import Column
from inif.tokens.list import TokenList
from inif.tokens.packed import exclusive
from inif.tokens.positions import PositionMap
from inif.tokens.splices import Drop, Lift, Splices
from inif.tokens.table import UNKNOWN_ID, Codes

Runs = dict[str, Columns]
"""The tokens that refs stand for, by the id of the sequence."""


class WithTokenEdits(SampleFields):
    def __setattr__(self, name: str, value: Any) -> None:
        if name != "tokens":
            super().__setattr__(name, value)
        elif value is not self.tokens:
            self._assign_tokens(value)

    @exclusive
    def _assign_tokens(self, value: Any) -> None:
        old = self.tokens
        old.before_edit()
        # A token that enters a list forgets which one it was copied from, so that is noted first.
        value = value if isinstance(value, TokenList | Columns) or not np.iterable(value) else list(value)
        sources = old.sources_of(value) if isinstance(value, list) else None
        super().__setattr__("tokens", value)
        new = self.tokens
        new.take_over(old)
        if old.scope:
            new.enter(old.scope)
        codes = (it.columns(extras=False).codes for it in (old, new))
        self.follow(
            Replacement(0, next(codes), next(codes), np.full(len(new), -1) if sources is None else sources)
        )

    @internal
    def restate(self, columns: Columns, records: dict[str, list[Any]]) -> None:
        """Store the same expanded tokens in another way, with the records in their new positions."""
        self.settle_texts()
        old, new = self.tokens, TokenList(columns)
        self.__dict__["tokens"] = new
        new.take_over(old)
        new.scope = old.scope
        self._take(records)

    @internal
    def follow(self, edit: Splices | Replacement) -> None:
        """Keep texts, tags and spans on their tokens, which have just been edited as a list."""
        records = [self.__dict__[field] for field in ("texts", "annotations", "spans")]
        lifted, self.tokens.records_lifted = self.tokens.records_lifted, None
        if isinstance(edit, Drop) and lifted and lifted[1] == _places(*records):
            edit, records = edit.move, lifted[0]
        if isinstance(edit, Replacement):
            if sorted(Columns(edit.old).ref_names()) != sorted(Columns(edit.new).ref_names()):
                self._follow_through_refs(edit.widened(self.tokens.columns(extras=False).codes), records)
                return
            edit = edit.splices()
        if edit:
            self.tokens.moves += 1
            if any(records):
                moved = edit.moved(*records)
                if isinstance(edit, Lift):
                    self.tokens.records_lifted = list(map(list, records)), _places(*moved.values())
                self._take(moved)

    def _follow_through_refs(self, edit: Replacement, records: list[Any]) -> None:
        """Where a ref has come or gone, the tokens that it stands for may well have stayed."""
        old, new = Columns(edit.old), Columns(edit.new)
        runs = self._runs(old) | self._runs(new)
        (old_codes, before), (new_codes, now) = _expanded(old, runs), _expanded(new, runs)
        splices = edit.expanded(old_codes, _starts(before), new_codes, _starts(now)).splices()
        self.tokens.moves += bool(splices)
        moved = splices.moved(*before.moved(*records).values())
        texts, tags, spans = moved.values()
        # A record cannot cover part of a ref, so such a ref is expanded.
        covered = [fuse(tag.ranges) for tag in tags] + [from_positions(span.positions) for span in spans]
        cut = {number for ranges in covered for number in now.refs_touched(ranges, partly=True)}
        for edge in (edge for text in walk_texts(texts) for edge in (text.start, text.end) if edge):
            if (number := now.ref_at(edge)) is not None and now.starts[number] < edge:
                cut.add(number)
        if cut and (scope := self.tokens.scope):
            slots = [now.slots[number] for number in sorted(cut)]
            found = map(scope.get, new.take(np.array(slots)).ref_names())
            self.tokens.expand_refs(slots, [sequence.tokens.columns() for sequence in found if sequence])
            now = _expanded(self.tokens.columns(extras=False), runs)[1]
        folded = now.moved(texts, tags, spans, folding=True)
        self._take(folded | {"spans": [_once_for_each_ref(span, now) for span in folded["spans"]]})

    def _runs(self, stored: Columns) -> Runs:
        scope = self.tokens.scope
        known = scope.restricted(stored.ref_names()) if scope else []
        return {sequence.id: sequence.tokens.columns(extras=False) for sequence in known}

    def _runs_last_seen(self, runs: Runs) -> Runs:
        first, own = self.tokens.scope.first_seen if self.tokens.scope else {}, self.tokens.runs_seen or {}
        return {name: own.get(name, first.get(name, run)) for name, run in runs.items()}

    @internal
    def before_edit(self) -> None:
        """Note what the tokens are, so that the texts and predictions can be given the same edits later."""
        if (tokens := self.tokens).spellings is None:
            codes, positions = _expanded(stored := tokens.columns(), self._runs_last_seen(self._runs(stored)))
            tokens.unedited = self._predictions(stored, codes, positions)
            tokens.spellings = spellings(self.__dict__["texts"], codes, positions)

    def _predictions(self, stored: Columns, codes: Codes, positions: PositionMap) -> Columns:
        """The expanded tokens, with only the extras that a model made."""
        keys = {*PREDICTIONS, *provenance.records_in(self.__dict__["metadata"])}
        made = {key: column for key, column in stored.extras.items() if key in keys}
        return Columns(
            codes, {key: Column(positions.expand_all(it.positions), it.values) for key, it in made.items()}
        )

    @exclusive
    @internal
    def settle_texts(self) -> None:
        """Give texts, ids and predictions the edits that the tokens have had, also inside a sequence."""
        tokens, texts = self.tokens, self.__dict__["texts"]
        stored = tokens.columns(extras=False)
        runs = self._runs(stored) if stored.ref_slots else {}
        if runs and runs != self._runs_last_seen(runs):
            self.before_edit()
            tokens.runs_seen = (tokens.runs_seen or {}) | runs
        if tokens.spellings is not None:
            codes, positions = _expanded(stored, runs)
            self._take({"texts": respelled(texts, tokens.spellings, codes, positions)})
            if tokens.unedited and not np.array_equal(tokens.unedited.codes, codes):
                self._forget_removed(tokens.unedited, codes, positions)
            tokens.spellings = tokens.unedited = None

    def _forget_removed(self, before: Columns, codes: Codes, positions: PositionMap) -> None:
        tokens, removal = self.tokens, Removal(before.codes, codes)
        now = self._predictions(tokens.columns(), codes, positions)
        for key, (changed, left) in removal.revised(before, now).items():
            folded = [
                np.fromiter(map(positions.fold, it.tolist()), np.int64) for it in (changed, left.positions)
            ]
            tokens.write_extra(key, folded[0], Column(folded[1], left.values))
        for position in removal.masked:
            token = tokens[positions.fold(position)]
            if (number := positions.ref_at(position)) is not None and tokens.scope:
                token = tokens.scope.restricted([token.token])[0].tokens[position - positions.starts[number]]
            if token.id is not None and token.id >= 0:
                token.id = UNKNOWN_ID

    def __copy__(self) -> Self:
        self.settle_texts()
        twin = super().__copy__()
        twin.tokens.runs_seen = self.tokens.runs_seen
        return twin

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        tokens = self.tokens
        if tokens.spellings is not None or id(tokens.scope) not in (memo or ()):
            self.settle_texts()
        return super().__deepcopy__(memo)

    def __eq__(self, other: object) -> bool:
        for side in (self, other):
            if isinstance(side, WithTokenEdits) and side.tokens.spellings is not None:
                side.settle_texts()
        return super().__eq__(other)

    if not TYPE_CHECKING:
        __iter__ = after("settle_texts", SampleFields.__iter__)
        model_dump = after("settle_texts", InifModel.model_dump)
        model_dump_json = after("settle_texts", InifModel.model_dump_json)
        __getstate__ = after("settle_texts", InifModel.__getstate__)
        __repr__ = after("settle_texts", InifModel.__repr__)


def _places(texts: list[Text], tags: list[TokenAnnotation], spans: list[Span]) -> list[Any]:
    """Enough of the records to tell later whether somebody has changed them."""
    return [*texts, *((it, [*it.ranges]) for it in tags), *((it, [*it.positions]) for it in spans)]


def _expanded(stored: Columns, runs: Runs) -> tuple[Codes, PositionMap]:
    """A ref whose sequence is unknown counts as one token."""
    refs = [
        (slot, runs[name])
        for slot, name in zip(stored.ref_slots, stored.ref_names(), strict=True)
        if name in runs
    ]
    slots, found = [slot for slot, _ in refs], [run for _, run in refs]
    codes = stored.expanded(slots, found, extras=False).codes if refs else stored.codes
    return codes, PositionMap(len(stored), slots, list(map(len, found)))


def _starts(positions: PositionMap) -> Ints:
    widths = np.ones(positions.stored_length + 1, np.int64)
    widths[0] = 0
    widths[1:][list(positions.slots)] = positions.widths
    return widths.cumsum()


def _once_for_each_ref(span: Span, positions: PositionMap) -> Span:
    slots, listed = set(positions.slots), span.positions
    kept = [at for before, at in zip([-1, *listed], listed, strict=False) if at != before or at not in slots]
    return span if kept == listed else span.replaced(positions=kept)

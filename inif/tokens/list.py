"""`Sample.tokens`: a list of tokens to its users, and packed columns underneath."""

import copy
import weakref
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import Any, Protocol, Self, overload

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from inif.base.completion import Tidy, internal, offered
from inif.base.model import brief, counted
from inif.base.ranges import Ints, position_within
from inif.tokens.columns import Columns
from inif.tokens.edits import Replacement
from inif.tokens.holders import holders_of, original_of
from inif.tokens.list_schema import list_schema
from inif.tokens.loans import Loan
from inif.tokens.packed import PackedTokens, exclusive
from inif.tokens.sequence_lookup import Scope
from inif.tokens.splices import Drop, Lift, Splices
from inif.tokens.table import TABLE
from inif.tokens.token import SharedToken, TokenOrSeqRef, codes_of, pack
from inif.tokens.watchers import Touches

_NO_TOKENS = Columns.join([])
_BLOCK = 1024
_SHOWN = 8


class Owner(Protocol):
    """What a list needs of the sample or sequence whose tokens it is."""

    @property
    def tokens(self) -> "TokenList": ...

    def before_edit(self) -> None: ...

    def follow(self, edit: Splices | Replacement) -> None: ...


class TokenList(PackedTokens, MutableSequence[TokenOrSeqRef], metaclass=Tidy):
    """Indexing hands out a real token and remembers it, so `tokens[0] is tokens[0]`."""

    __slots__ = (
        "_displaced",
        "_lifted",
        "_owner",
        "expansion",
        "id_indexes",
        "moves",
        "records_lifted",
        "runs_seen",
        "spellings",
        "unedited",
        "was_referenced",
        "watchers",
    )

    def __init__(self, tokens: Iterable[TokenOrSeqRef] | Columns = _NO_TOKENS) -> None:
        self.expansion: Any = None
        """Kept here by `inif.tokens.expansion`."""
        self.moves = 0
        """How often tokens have changed places. Positions from before the last time are out of date."""
        self.watchers: tuple[Touches, ...] = ()
        self.id_indexes: tuple[weakref.ref[Any], ...] = ()
        """Both are kept here for the sample, by `inif.samples.watched`."""
        self.spellings: Any = None
        self.unedited: Columns | None = None
        self.runs_seen: dict[str, Columns] | None = None
        self.records_lifted: Any = None
        """These four are kept here for the sample, by `inif.samples.token_edits`."""
        self.was_referenced = False
        """For a sequence's tokens, whether a ref has ever stood for them."""
        self._owner: weakref.ref[Owner] | None = None
        self._displaced: tuple[int, TokenOrSeqRef | None] | None = None
        """Where the last edit put one token in the place of another, and that other."""
        self._lifted: tuple[int, TokenOrSeqRef] | None = None
        """Where the last edit took one token out, and that token."""
        if isinstance(tokens, Columns):
            super().__init__(tokens)
        else:
            super().__init__(_NO_TOKENS)
            self.extend(tokens)

    @internal
    def belong_to(self, owner: Owner) -> None:
        """Have a sample's tags follow the edits of this list, unless it is another's already."""
        if self._owner is None or self._owner() is None:
            self._owner = weakref.ref(owner)

    def _touch(self) -> None:
        if self.watchers and self._owner:
            for watcher in self.watchers:
                watcher.note(id(self._owner()), tokens=True)

    @internal
    def take_over(self, old: "TokenList") -> None:
        """Carry on what a sample keeps in the list that this one replaces."""
        self._owner, self._lock, self.moves = old._owner, old._lock, old.moves
        self.watchers, self.id_indexes = old.watchers, old.id_indexes
        self.spellings, self.unedited, self.runs_seen = old.spellings, old.unedited, old.runs_seen
        self._touch()

    @internal
    def sources_of(self, tokens: list[Any], start: int = 0, end: int | None = None) -> Ints:
        """Where each object, or the one that it was copied from, stands in a slice of this list, or -1."""
        old = (self._live or [])[start:end]
        places = dict(zip(map(id, reversed(old)), reversed(range(len(old))), strict=True))
        found = (
            places.get(id(it), places.get(id(original_of(it)), -1)) if type(it) is TokenOrSeqRef else -1
            for it in tokens
        )
        return np.fromiter(found, np.int64, len(tokens))

    def _current_owner(self) -> Owner | None:
        owner = self._owner() if self._owner else None
        return owner if owner is not None and owner.tokens is self else None

    def before_edit(self) -> None:
        if self.spellings is None and (owner := self._current_owner()) is not None:
            owner.before_edit()

    def _edited(self, edit: Splices | Replacement) -> None:
        if (owner := self._current_owner()) is not None:
            owner.follow(edit)

    @overload
    def __getitem__(self, where: int) -> TokenOrSeqRef: ...
    @overload
    def __getitem__(self, where: slice) -> list[TokenOrSeqRef]: ...
    def __getitem__(self, where: int | slice) -> TokenOrSeqRef | list[TokenOrSeqRef]:
        if isinstance(where, slice):
            return self.at(np.arange(*where.indices(len(self))))
        position = position_within(where, len(self))
        live = self._opened()
        if (token := live[position]) is not None:
            return token
        # Somebody who walks along the list will want the next ones too.
        is_walking = position > 2 and all(
            neighbour is not None for neighbour in live[position - 3 : position]
        )
        self._hand_out(np.arange(position, min(position + (_BLOCK if is_walking else 1), len(live))))
        return self[position]

    def __iter__(self) -> Iterator[TokenOrSeqRef]:
        live = self._opened()
        # A loop that reads a lens on each token would otherwise leave every one of them parsed.
        is_heavy = any(column.values.dtype == object for column in self._base.extras.values())
        loans: list[Loan] = []
        for position, token in enumerate(live):
            if token is None:
                block = np.arange(position, min(position + _BLOCK, len(live)))
                if is_heavy:
                    loans.append(self.lend(block))
                else:
                    self._hand_out(block)
                # The caller still holds the last token of the block before this one.
                if len(loans) > 2:
                    self.take_back(loans.pop(0))
                token = self[position]
            if self.watchers:
                self._touch()
            yield token
        for loan in loans:
            self.take_back(loan)

    def __reversed__(self) -> Iterator[TokenOrSeqRef]:
        return reversed(self[:])

    @overload
    def __setitem__(self, where: int, value: TokenOrSeqRef) -> None: ...
    @overload
    def __setitem__(self, where: slice, value: Iterable[TokenOrSeqRef]) -> None: ...
    def __setitem__(self, where: int | slice, value: Any) -> None:
        if not isinstance(where, slice):
            position = position_within(where, len(self))
            where, value = slice(position, position + 1), [value]
        self._splice(where, list(map(self._entering, value)))

    @exclusive
    def _splice(self, where: slice, tokens: list[TokenOrSeqRef]) -> None:
        places = range(*where.indices(length := len(self)))
        start, end = places.start, places.start + len(places)
        if places.step != 1:
            if not places and not tokens:
                return
            whole = self[:]
            whole[where] = tokens
            start, end, tokens = 0, length, whole
        edit: Splices | Replacement = Splices([(start, end, len(tokens))] if start < length else [])
        if start < length:
            self.before_edit()
        if start < end and tokens and end - start + len(tokens) > 2:
            old, sources = self._codes_between(start, end), self.sources_of(tokens, start, end)
            edit = Replacement(start, old, codes_of(tokens), sources)
        displaced = None
        if end - start == len(tokens) == 1:
            if (other := self._swapped_with(start, tokens[0])) is None:
                displaced = start, self._opened()[start]
            else:
                edit = Splices([], {start: other, other: start})
        elif self._lifted and len(tokens) == 1 and start == end and tokens[0] is self._lifted[1]:
            edit = Drop(self._lifted[0], start)
        self._replace(slice(start, end), tokens)
        self._displaced, self._lifted = displaced, None
        self._edited(edit)

    def _swapped_with(self, position: int, token: TokenOrSeqRef) -> int | None:
        """The other position, if putting this token here is the second half of `t[i], t[j] = t[j], t[i]`."""
        if self._displaced is None:
            return None
        (other, displaced), live = self._displaced, self._opened()
        is_swap = displaced is token and live[other] is live[position] is not token
        return other if is_swap else None

    def _entering(self, token: Any) -> TokenOrSeqRef:
        """The object to hold for a token. A ref from another document brings its sequence along."""
        own = _own(token)
        origin = holders["scope"] if own.id is None and (holders := holders_of(own)) else None
        if origin is None or origin is self.scope or (run := origin.get(own.token)) is None:
            return own
        self.scope = self.scope or Scope([])
        name = self.scope.name_for(run)
        return own if name == own.token else TokenOrSeqRef.model_validate(own.model_dump() | {"token": name})

    @internal
    def enter(self, scope: Scope[Any]) -> None:
        """Look refs up in `scope` from now on, keeping their meaning and their number."""
        slots = self.columns(extras=False).ref_slots if self.scope not in (None, scope) else []
        refs = [copy.copy(ref) for ref in self.at(np.array(slots))] if slots else []
        self.scope = scope
        for slot, ref in zip(slots, refs, strict=True):
            if (entering := self._entering(ref)) is not ref:
                self._replace(slice(slot, slot + 1), [entering])

    @exclusive
    def __delitem__(self, where: int | slice) -> None:
        if not isinstance(where, slice):
            where = slice(position := position_within(where, len(self)), position + 1)
        gone = range(*where.indices(len(self)))
        self.before_edit()
        held = self._opened()[gone[0]] if len(gone) == 1 else None
        self._remove(where)
        self._displaced, self._lifted = None, None if held is None else (gone[0], held)
        runs = (
            [(gone.start, gone.start + len(gone))]
            if gone.step == 1
            else [(at, at + 1) for at in sorted(gone)]
        )
        self._edited(Lift(gone[0]) if self._lifted else Splices([(start, end, 0) for start, end in runs]))

    def insert(self, index: int, value: TokenOrSeqRef) -> None:
        self[index:index] = [value]

    def extend(self, values: Iterable[TokenOrSeqRef]) -> None:
        self[len(self) :] = values

    def clear(self) -> None:
        del self[:]

    def reverse(self) -> None:
        self[:] = self[::-1]

    def sort(self, *, key: Callable[[TokenOrSeqRef], Any], reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)

    def copy(self) -> list[TokenOrSeqRef]:
        return self[:]

    def __add__(self, other: Iterable[TokenOrSeqRef]) -> list[TokenOrSeqRef]:
        return [*self, *other]

    def __radd__(self, other: Iterable[TokenOrSeqRef]) -> list[TokenOrSeqRef]:
        return [*other, *self]

    def __mul__(self, times: int) -> list[TokenOrSeqRef]:
        return self[:] * times

    __rmul__ = __mul__

    def __imul__(self, times: int) -> Self:
        self[:] = self * times
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TokenList | list):
            return NotImplemented
        if len(self) != len(other):
            return False
        if isinstance(other, TokenList):
            return self.columns() == other.columns()
        return all(isinstance(token, TokenOrSeqRef) for token in other) and self.columns() == pack(other)

    def __repr__(self) -> str:
        strings = TABLE.strings(self.columns(extras=False).codes[:_SHOWN])
        shown = [*map(brief.repr, strings), *["..."] * (len(self) > _SHOWN)]
        return f"<{counted(len(self), 'token')}{': ' if shown else ''}{' '.join(shown)}>"

    def __dir__(self) -> list[str]:
        return offered(super().__dir__(), type(self))

    def __copy__(self) -> Self:
        twin = type(self)(self.columns())
        twin.scope = self.scope
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> "TokenList":
        return _restored(
            type(self),
            self.columns(),
            [copy.deepcopy(run, memo) for run in self._sequences()],
            self.was_referenced,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), self.columns(), self._sequences(), self.was_referenced)

    def _sequences(self) -> list[Any]:
        stored = self.columns(extras=False)
        return self._scope.restricted(stored.ref_names()) if stored.ref_slots and self._scope else []

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return list_schema(cls, handler)


def _own(token: Any) -> TokenOrSeqRef:
    if type(token) is TokenOrSeqRef:
        return token
    return copy.copy(token) if isinstance(token, SharedToken) else TokenOrSeqRef.model_validate(token)


def _restored(
    kind: type[TokenList], columns: Columns, sequences: list[Any], was_referenced: bool = False
) -> TokenList:
    tokens = kind(columns)
    tokens.was_referenced = was_referenced
    tokens.scope = Scope(sequences) if sequences else None
    return tokens

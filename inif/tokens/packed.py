"""Packed columns together with the token objects that have been handed out of them."""

import functools
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, compress
from threading import RLock
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

import numpy as np

from inif.base.completion import internal
from inif.base.ranges import Ints, Mask
from inif.base.references import other_references, parts_are_held
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column, Unparsed
from inif.tokens.holders import Holders, add_holder, holders_of
from inif.tokens.loans import Loan, are_in_use
from inif.tokens.sequence_lookup import Scope
from inif.tokens.table import Codes
from inif.tokens.token import TokenOrSeqRef, codes_of, extras_of, pack, unpack

_LIVE = -1


class _HasLock(Protocol):
    @property
    def _lock(self) -> RLock: ...


Locked = TypeVar("Locked", bound=_HasLock)
P = ParamSpec("P")
T = TypeVar("T")


def exclusive(method: Callable[Concatenate[Locked, P], T]) -> Callable[Concatenate[Locked, P], T]:
    """Let one thread at a time make an edit of several steps. Each list of tokens has its own lock."""

    @functools.wraps(method)
    def locked(self: Locked, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._lock:
            return method(self, *args, **kwargs)

    return locked


class PackedTokens:
    """A token is live once somebody holds its object. From then on that object is the truth.

    Until the first is, `_base` is all there is. After that `_live` has the object or None for each
    position, and `_rows` says where in `_base` each packed one is, so list edits leave `_base` alone.
    """

    __slots__ = ("__weakref__", "_bare", "_base", "_edits", "_holders", "_live", "_lock", "_rows", "_scope")

    def __init__(self, columns: Columns) -> None:
        self._base = columns
        self._live: list[TokenOrSeqRef | None] | None = None
        self._rows: array[int] = _NO_ROWS
        self._bare: Columns | None = None
        self._edits = 0
        self._lock = RLock()
        self._holders: Holders | None = None
        self._scope: Scope[Any] | None = None

    @property
    @internal
    def scope(self) -> Scope[Any] | None:
        """Where its refs are looked up."""
        return self._scope

    @scope.setter
    def scope(self, scope: Scope[Any] | None) -> None:
        self._scope = scope
        if self._holders is not None:
            self._holders["scope"] = scope

    def __len__(self) -> int:
        live = self._live
        return len(self._base.codes if live is None else live)

    def _touch(self) -> None:
        """Called when tokens have changed, and when objects for them are handed out."""

    @internal
    def before_edit(self) -> None:
        """Called before tokens are removed, replaced or given another string."""

    @internal
    def are_held(self) -> bool:
        """Whether any code still has one of the token objects, or a list or dict of one."""
        return self._live is not None and parts_are_held([self._live], ignoring=[Holders, Unparsed])

    @internal
    def repack(self) -> None:
        """Drop the objects that nobody holds any more, so that `columns` need not read them each time."""
        if self._live is not None:
            self._repack(self._live)

    @exclusive
    def _repack(self, live: list[TokenOrSeqRef | None]) -> None:
        positions, tokens = self._live_tokens()
        is_free = other_references(tokens) == 1
        positions, tokens = positions[is_free], list(compress(tokens, is_free.tolist()))
        if not tokens:
            return
        packed, is_live = self._packed_part(), self._is_live()
        is_live[positions] = False
        try:
            # They leave the list first, so that no other thread can pick one up after it was found unused.
            _put(live, positions, [None] * len(tokens))
            if not are_in_use(tokens):
                self._rebase(packed.overlaid(extras_of(tokens, positions)), is_live)
        finally:
            if self._rows[positions[0]] == _LIVE:
                _put(live, positions, tokens)

    @internal
    def forget_codes(self) -> None:
        """Called by a token whose string or id has changed."""
        with self._lock:
            self._bare = None
            self._edits += 1

    @internal
    def columns(self, *, extras: bool = True) -> Columns:
        """The tokens as they are now, live ones merged in.

        Without `extras` only the codes can be relied on, and asking again is free.
        """
        return self._base if self._live is None else self._merged(extras)

    @exclusive
    def _merged(self, extras: bool) -> Columns:
        if not extras:
            return self._current_codes()
        positions, tokens = self._live_tokens()
        return self._packed_part().overlaid(extras_of(tokens, positions))

    @exclusive
    @internal
    def at(self, positions: Ints) -> list[TokenOrSeqRef]:
        """Hand out the tokens at valid, non-negative positions."""
        is_ascending = not np.count_nonzero(positions[1:] <= positions[:-1])
        *_, new = self._hand_out(positions if is_ascending else np.unique(positions))
        if is_ascending and len(new) == len(positions):
            return new
        live = self._opened()
        return cast("list[TokenOrSeqRef]", [live[position] for position in positions.tolist()])

    @exclusive
    @internal
    def expand_refs(self, slots: Sequence[int], runs: Sequence[Columns]) -> None:
        """Put each run in place of the ref at its slot, keeping the live tokens around them."""
        if self._live is None:
            self._base = self._base.expanded(slots, runs)
            self._touch()
            return
        held = np.array([slot for slot in slots if self._live[slot] is not None], np.int64)
        columns = self._packed_part().overlaid(extras_of(self.at(held), held)).expanded(slots, runs)
        is_live = self._is_live()
        is_live[held] = False
        widths = np.ones(len(self), np.int64)
        widths[list(slots)] = [len(run) for run in runs]
        live: list[TokenOrSeqRef | None] = []
        cursor = 0
        for slot, run in zip(slots, runs, strict=True):
            live += self._live[cursor:slot]
            live += [None] * len(run)
            cursor = slot + 1
        self._live[:cursor] = live
        self._rebase(columns, is_live.repeat(widths))

    @exclusive
    @internal
    def write_extra(self, key: str, positions: Ints, values: Column) -> None:
        """Clear an extra at `positions`, then give it `values`, which lie among them."""
        packed = self._packed_part()
        if self._live is not None:
            is_live = self._is_live()
            written = np.unique(positions[is_live[positions]])
            self._unshare(written)
            for token in self.at(written):
                token._extras.pop(key, None)
            for_live = values.where(is_live[values.positions])
            for token, value in zip(self.at(for_live.positions), for_live.to_list(lazily=True), strict=True):
                token._extras[key] = value
        column = packed.extras.get(key, NO_VALUES).without(positions).updated(values)
        if self._live is None:
            self._base = packed.with_extra(key, column)
        else:
            self._rebase(packed.with_extra(key, column), is_live)
        self._touch()

    @exclusive
    @internal
    def lend(self, positions: Ints) -> Loan:
        """Make objects for ascending positions, which `take_back` will drop if they were only read."""
        new, rows, tokens = self._hand_out(positions)
        return Loan(tokens, new, rows, self._edits)

    @exclusive
    @internal
    def take_back(self, loan: Loan) -> None:
        live = self._live
        if live is None or loan.edits != self._edits:
            return
        # They leave the list first, so that no other thread can pick one up after it was found unused.
        _put(live, loan.positions, [None] * len(loan.tokens))
        needed = loan.still_needed()
        for number in needed.nonzero()[0].tolist():
            live[loan.positions[number]] = loan.tokens[number]
        np.frombuffer(self._rows, np.intc)[loan.positions] = np.where(needed, _LIVE, loan.rows)

    def _opened(self) -> list[TokenOrSeqRef | None]:
        self._touch()
        return self._open() if self._live is None else self._live

    @exclusive
    def _open(self) -> list[TokenOrSeqRef | None]:
        if self._live is None:
            self._rebase(self._base)
            self._holders = Holders.of([self], self._scope)
            self._live = [None] * len(self._base)
        return self._live

    def _unshare(self, positions: Ints) -> None:
        """Give each of these live positions an object that stands nowhere else."""
        tokens = zip(positions.tolist(), self.at(positions), strict=True)
        doubtful = [
            (position, token, holders)
            for position, token in tokens
            if (holders := holders_of(token)) is not self._holders
        ]
        lists = {id(held): held for *_, holders in doubtful if holders for held in holders.living()}
        places = Counter(chain.from_iterable(map(id, held._live) for held in lists.values()))
        for position, token, _ in doubtful:
            if places[id(token)] > 1:
                places[id(token)] -= 1
                self._opened()[position] = unpack(pack([token]), holders=self._holders)[0]

    @exclusive
    def _hand_out(self, positions: Ints) -> tuple[Ints, Ints, list[TokenOrSeqRef]]:
        """Make the objects that are missing, and return their positions, their rows and them."""
        live = self._opened()
        rows = np.frombuffer(self._rows, np.intc)
        packed = positions[rows[positions] != _LIVE]
        wanted = rows[packed]
        if not len(packed):
            return packed, wanted, []
        # Rows only ever ascend, so as many as there are must be all of them in order.
        columns = self._base if len(wanted) == len(self._base) else self._base.take(wanted)
        tokens = unpack(columns, holders=self._holders)
        _put(live, packed, tokens)
        rows[packed] = _LIVE
        return packed, wanted, tokens

    @exclusive
    def _replace(self, where: slice, tokens: list[TokenOrSeqRef]) -> None:
        self._opened()[where] = tokens
        self._rows[where] = array("i", [_LIVE]) * len(tokens)
        self.forget_codes()
        add_holder(tokens, cast("Holders", self._holders))

    @exclusive
    def _remove(self, where: slice) -> None:
        del self._opened()[where]
        del self._rows[where]
        self.forget_codes()

    def _rebase(self, columns: Columns, is_live: Mask | None = None) -> None:
        self._base = self._bare = columns
        self._edits += 1
        rows = np.arange(len(columns), dtype=np.intc)
        if is_live is not None:
            rows[is_live] = _LIVE
        self._rows = array("i", rows.tobytes())

    def _is_live(self) -> Mask:
        is_live: Mask = np.array(self._rows, np.intc) == _LIVE
        return is_live

    def _live_tokens(self) -> tuple[Ints, list[TokenOrSeqRef]]:
        return self._is_live().nonzero()[0], [token for token in self._live or () if token is not None]

    def _current_codes(self) -> Columns:
        if self._bare is None:
            self._bare = Columns(self._codes_between(0, len(self)))
        return self._bare

    def _codes_between(self, start: int, end: int) -> Codes:
        if (whole := self._base if self._live is None else self._bare) is not None:
            return whole.codes[start:end]
        rows = np.array(self._rows[start:end], np.intc)
        codes = np.empty(len(rows), np.int32)
        codes[rows != _LIVE] = self._base.codes[rows[rows != _LIVE]]
        codes[rows == _LIVE] = codes_of([it for it in (self._live or [])[start:end] if it is not None])
        return codes

    def _packed_part(self) -> Columns:
        """Every code, and the extras of the tokens that are not live."""
        if self._live is None:
            return self._base
        rows = np.array(self._rows, np.intc)
        [live] = (rows == _LIVE).nonzero()
        if len(live) == len(rows):
            extras = {}
        elif len(rows) == len(self._base) and np.count_nonzero(rows != np.arange(len(rows))) == len(live):
            # No packed token has moved, so the work depends on the few that are live.
            extras = {key: column.without(live) for key, column in self._base.extras.items()}
        else:
            extras = {key: column.take(rows) for key, column in self._base.extras.items()}
        return Columns(self._current_codes().codes, extras)


def _put(live: list[Any], positions: Ints, tokens: Sequence[TokenOrSeqRef | None]) -> None:
    """At ascending positions, which mostly follow one another."""
    if tokens and positions.item(-1) - (first := positions.item(0)) < len(tokens):
        live[first : first + len(tokens)] = tokens
    else:
        for position, token in zip(positions.tolist(), tokens, strict=True):
            live[position] = token


_NO_ROWS = array("i")

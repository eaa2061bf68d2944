"""Packed columns together with the token objects that have been handed out of them."""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np

from inif.base.model import exclusive
from inif.base.ranges import Ints, Mask
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.holders import Home, home_of, move_in, new_home
from inif.tokens.sequence_lookup import Scope
from inif.tokens.token import TokenOrSeqRef, codes_of, extras_of, pack, unpack

_LIVE = -1


class TokenStore:
    """A token is live once somebody holds its object. From then on that object is the truth.

    Until the first is, `_base` is all there is. After that `_live` has the object or None for each
    position, and `_rows` says where in `_base` each packed one is, so list edits leave `_base` alone.
    """

    __slots__ = ("__weakref__", "_bare", "_bare_renames", "_base", "_home", "_live", "_rows", "_scope")

    def __init__(self, columns: Columns) -> None:
        self._base = columns
        self._live: list[TokenOrSeqRef | None] | None = None
        self._rows: array[int] = _NO_ROWS
        self._bare: Columns | None = None
        self._bare_renames = 0
        self._home: Home | None = None
        self._scope: Scope[Any] | None = None

    @property
    def scope(self) -> Scope[Any] | None:
        """Where its refs are looked up."""
        return self._scope

    @scope.setter
    def scope(self, scope: Scope[Any] | None) -> None:
        self._scope = scope
        if self._home is not None:
            self._home["scope"] = scope

    def __len__(self) -> int:
        return len(self._base.codes if self._live is None else self._live)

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
    def at(self, positions: Ints) -> list[TokenOrSeqRef]:
        """Hand out the tokens at valid, non-negative positions."""
        is_ascending = (positions[1:] > positions[:-1]).all()
        self._hand_out(positions if is_ascending else np.unique(positions))
        live = self._opened()
        return cast("list[TokenOrSeqRef]", [live[position] for position in positions.tolist()])

    @exclusive
    def expand_refs(self, slots: Sequence[int], runs: Sequence[Columns]) -> None:
        """Put each run in place of the ref at its slot, keeping the live tokens around them."""
        if self._live is None:
            self._base = self._base.expanded(slots, runs)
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
    def write_extra(self, key: str, positions: Ints, values: Column) -> None:
        """Clear an extra at `positions`, then give it `values`, which lie among them."""
        packed = self._packed_part()
        if self._live is not None:
            is_live = self._is_live()
            written = np.unique(positions[is_live[positions]])
            self._unshare(written)
            for token in self.at(written):
                token.pop_extra(key)
            for_live = values.where(is_live[values.positions])
            for token, value in zip(self.at(for_live.positions), for_live.to_list(), strict=True):
                token.__pydantic_extra__[key] = value
        column = packed.extras.get(key, NO_VALUES).without(positions).updated(values)
        if self._live is None:
            self._base = packed.with_extra(key, column)
        else:
            self._rebase(packed.with_extra(key, column), is_live)

    def _opened(self) -> list[TokenOrSeqRef | None]:
        return self._open() if self._live is None else self._live

    @exclusive
    def _open(self) -> list[TokenOrSeqRef | None]:
        if self._live is None:
            self._rebase(self._base)
            self._home = new_home(self, self._scope)
            self._live = [None] * len(self._base)
        return self._live

    def _unshare(self, positions: Ints) -> None:
        """Give each of these live positions an object that stands nowhere else."""
        tokens = zip(positions.tolist(), self.at(positions), strict=True)
        doubtful = [
            (position, token, home)
            for position, token in tokens
            if (home := home_of(token)) is not self._home
        ]
        holders = {
            id(held): held
            for *_, home in doubtful
            if home
            for ref in home["holders"]
            if (held := ref()) is not None
        }
        places = Counter(chain.from_iterable(map(id, holder._opened()) for holder in holders.values()))
        for position, token, _ in doubtful:
            if places[id(token)] > 1:
                places[id(token)] -= 1
                self._opened()[position] = unpack(pack([token]), home=self._home)[0]

    @exclusive
    def _hand_out(self, positions: Ints) -> None:
        live = self._opened()
        rows = np.frombuffer(self._rows, np.intc)
        packed = positions[rows[positions] != _LIVE]
        if not len(packed):
            return
        wanted = rows[packed]
        # Rows only ever ascend, so as many as there are must be all of them in order.
        columns = self._base if len(wanted) == len(self._base) else self._base.take(wanted)
        for position, token in zip(packed.tolist(), unpack(columns, home=self._home), strict=True):
            live[position] = token
        rows[packed] = _LIVE

    @exclusive
    def _replace(self, where: slice, tokens: list[TokenOrSeqRef]) -> None:
        self._opened()[where] = tokens
        self._rows[where] = array("i", [_LIVE]) * len(tokens)
        self._bare = None
        move_in(tokens, cast("Home", self._home))

    @exclusive
    def _remove(self, where: slice) -> None:
        del self._opened()[where]
        del self._rows[where]
        self._bare = None

    def _rebase(self, columns: Columns, is_live: Mask | None = None) -> None:
        self._base = self._bare = columns
        self._bare_renames = TokenOrSeqRef.renames
        rows = np.arange(len(columns), dtype=np.intc)
        if is_live is not None:
            rows[is_live] = _LIVE
        self._rows = array("i", rows.tobytes())

    def _is_live(self) -> Mask:
        is_live: Mask = np.array(self._rows, np.intc) == _LIVE
        return is_live

    def _live_tokens(self) -> tuple[Ints, list[TokenOrSeqRef]]:
        return self._is_live().nonzero()[0], [token for token in self._opened() if token is not None]

    def _current_codes(self) -> Columns:
        if self._bare is None or self._bare_renames != TokenOrSeqRef.renames:
            self._bare_renames = TokenOrSeqRef.renames
            rows = np.array(self._rows, np.intc)
            codes = np.empty(len(rows), np.int32)
            codes[rows != _LIVE] = self._base.codes[rows[rows != _LIVE]]
            positions, tokens = self._live_tokens()
            codes[positions] = codes_of(tokens)
            self._bare = Columns(codes)
        return self._bare

    def _packed_part(self) -> Columns:
        """Every code, and the extras of the tokens that are not live."""
        if self._live is None:
            return self._base
        rows = np.array(self._rows, np.intc)
        still_packed = self._base.extras if rows.max(initial=_LIVE) != _LIVE else {}
        extras = {key: column.take(rows) for key, column in still_packed.items()}
        return Columns(self._current_codes().codes, extras)


_NO_ROWS = array("i")

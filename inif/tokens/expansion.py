"""What the refs in a list of tokens stand for."""

from collections.abc import Callable, Iterable, Iterator
from operator import is_

import numpy as np

from inif.base.errors import warn
from inif.base.limits import MAX_SAMPLE_TOKENS
from inif.base.ranges import Ints, Mask
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.positions import PositionMap
from inif.tokens.sequence import Sequence
from inif.tokens.token import MissingSequenceError, SharedToken, TokenOrSeqRef, unpack

_LENT_AT_ONCE = 512


class Expansion:
    """The refs of `stored` whose sequences are known. Any other ref counts as one token."""

    __slots__ = ("_codes_of_runs", "_moves", "found", "missing", "names", "positions", "stored")

    def __init__(self, stored: Columns, found: dict[str, Sequence | None]) -> None:
        self.stored = stored
        self.found = found
        self.missing = [name for name, sequence in found.items() if sequence is None]
        self._codes_of_runs = _codes_of(found)
        self._moves = _moves_in(found)
        for sequence in filter(None, found.values()):
            sequence.tokens.was_referenced = True
        slots, self.names = stored.ref_slots, stored.ref_names()
        if self.missing:
            slots = [slot for slot, name in zip(slots, self.names, strict=True) if found[name]]
            self.names = [name for name in self.names if found[name]]
        widths = {name: len(run) for name, run in self._codes_of_runs.items()}
        self.positions = PositionMap(len(stored), slots, list(map(widths.__getitem__, self.names)))
        if (length := self.positions.expanded_length) > MAX_SAMPLE_TOKENS:
            raise ValueError(f"it expands to {length:,} tokens; the limit is {MAX_SAMPLE_TOKENS:,}")

    def runs(self, names: list[str], *, extras: bool = True) -> list[Columns]:
        """The tokens of each named sequence."""
        if not extras:
            return list(map(self._codes_of_runs.__getitem__, names))
        by_name = {name: found.tokens.columns() for name in set(names) if (found := self.found[name])}
        return list(map(by_name.__getitem__, names))

    def differs(self, runs: dict[str, Columns]) -> bool:
        """Whether the tokens of some sequence may be other than these."""
        return any(runs.get(name) is not own for name, own in self._codes_of_runs.items())

    def has_moved(self) -> bool:
        """Whether one of the sequences has since moved, gained or lost tokens."""
        return _moves_in(self.found) != self._moves

    def is_current(self, found: dict[str, Sequence | None]) -> bool:
        return all(map(is_, found.values(), self.found.values())) and all(
            map(is_, _codes_of(found).values(), self._codes_of_runs.values())
        )


def expansion_of(
    tokens: TokenList, sequences: Iterable[Sequence] | None = None, *, skip_missing: bool = False
) -> Expansion:
    """Look up each ref in the list's own scope, and then among `sequences`.

    With `skip_missing`, a list that has neither is let off with a warning.
    """
    stored = tokens.columns(extras=False)
    expansion: Expansion | None = tokens.expansion
    if expansion is not None and expansion.stored is not stored:
        expansion = None
    names = dict.fromkeys(stored.ref_names()) if expansion is None else expansion.found
    found = {name: tokens.scope.get(name) if tokens.scope else None for name in names}
    if sequences is not None and not all(found.values()):
        given = {sequence.id: sequence for sequence in sequences}
        found = {name: own or given.get(name) for name, own in found.items()}
    if expansion is None or not expansion.is_current(found):
        expansion = Expansion(stored, found)
        tokens.expansion = expansion if found else None
    if expansion.missing:
        if not skip_missing or sequences is not None:
            raise MissingSequenceError(expansion.missing[0])
        warn(
            f"the ref to {expansion.missing[0]!r} is skipped, because its sequence is unknown; "
            "put the sample in its document, or pass sequences="
        )
    return expansion


def expanded_columns(
    tokens: TokenList, sequences: Iterable[Sequence] | None = None, *, extras: bool = True
) -> Columns:
    stored = tokens.columns(extras=extras)
    if not stored.ref_slots:
        return stored
    expansion = expansion_of(tokens, sequences, skip_missing=True)
    runs = expansion.runs(expansion.names, extras=extras)
    return stored.expanded(expansion.positions.slots, runs, extras=extras)


def tokens_at(tokens: TokenList, expansion: Expansion, expanded: Ints) -> list[TokenOrSeqRef]:
    """The tokens at valid expanded positions: live ones, and read-only ones from inside refs."""
    positions = expansion.positions
    if not positions.slots:
        return tokens.at(expanded)
    is_shared = positions.inside_refs(expanded)
    own = tokens.at(positions.fold_all(expanded[~is_shared]))
    if not is_shared.any():
        return own
    columns = tokens.columns().expanded(positions.slots, expansion.runs(expansion.names))
    return _interleaved(own, columns.take(expanded[is_shared]), is_shared)


def _interleaved(own: list[TokenOrSeqRef], shared: Columns, is_shared: Mask) -> list[TokenOrSeqRef]:
    sides: tuple[Iterator[TokenOrSeqRef], ...] = iter(own), iter(unpack(shared, SharedToken))
    return [next(sides[side]) for side in is_shared.tolist()]


def ask_tokens(
    tokens: TokenList,
    expanded: Ints,
    predicate: Callable[[TokenOrSeqRef], object],
    sequences: Iterable[Sequence] | None = None,
) -> Mask:
    """What `predicate` says of the tokens at ascending expanded positions.

    A token stays an object afterwards only if the predicate changed it or kept it.
    """
    answers = np.empty(len(expanded), np.bool_)
    columns = None
    for start in range(0, len(expanded), _LENT_AT_ONCE):
        block = stored = expanded[start : start + _LENT_AT_ONCE]
        # The predicate may have expanded a ref, so they are looked up for each block.
        if tokens.columns(extras=False).ref_slots:
            positions = expansion_of(tokens, sequences, skip_missing=True).positions
            is_shared = positions.inside_refs(block)
            stored = positions.fold_all(block[~is_shared])
        loan = tokens.lend(stored)
        asked = loan.tokens if len(loan.tokens) == len(stored) else tokens.at(stored)
        if len(stored) < len(block):
            columns = columns or expanded_columns(tokens, sequences)
            asked = _interleaved(asked, columns.take(block[is_shared]), is_shared)
        answers[start : start + len(block)] = list(map(bool, map(predicate, asked)))
        del asked
        tokens.take_back(loan)
    return answers


def _moves_in(found: dict[str, Sequence | None]) -> list[int]:
    return [sequence.tokens.moves for sequence in found.values() if sequence]


def _codes_of(found: dict[str, Sequence | None]) -> dict[str, Columns]:
    return {name: sequence.tokens.columns(extras=False) for name, sequence in found.items() if sequence}

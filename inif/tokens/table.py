"""The table of distinct (token, id) pairs that every column's codes point into.

There is one per process, so equal codes mean equal tokens in any sample of any document.
Like interned strings it only grows: to the size of the vocabularies in use.

It has no lock, which a fork could leave held for good. Each write is one atomic step on a list or a dict,
and the arrays are copies of the list that any reader may bring up to date.
"""

from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from operator import ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from inif.base.ranges import Ints, Mask
from inif.base.values import valid_text

Codes = NDArray[np.int32]

MAX_ID = 2**63 - 1
UNKNOWN_ID = -1
"""The id of a token whose real one is lost or hidden. Ids below it are made up."""
_UNSEEN = 0


def check_pair(text: Any, token_id: Any) -> None:
    if type(text) is not str or not (token_id is None or type(token_id) is int):
        raise ValueError("a token is a string with an integer id")
    if token_id is None and not text:
        raise ValueError("an empty token needs an id")
    if token_id is not None and abs(token_id) > MAX_ID:
        raise ValueError("a token id must fit in 64 bits")
    valid_text(text)


class _Arrays(NamedTuple):
    """The first `size` entries. Threads that fill in later ones at once write the same values."""

    size: int
    strings: NDArray[np.object_]
    id_objects: NDArray[np.object_]
    ids: NDArray[np.int64]
    lengths: NDArray[np.int32]
    is_ref: Mask

    def extended(self, strings: list[str], ids: list[int | None]) -> "_Arrays":
        size = self.size + len(strings)
        arrays: tuple[NDArray[Any], ...] = self[1:]
        longer = _Arrays(size, *(_grown(it, 2 * size) if size > len(it) else it for it in arrays))
        new = slice(self.size, size)
        longer.strings[new], longer.id_objects[new] = strings, ids
        longer.ids[new] = [-1 if it is None else it for it in ids]
        longer.lengths[new] = [0 if it is None else len(text) for text, it in zip(strings, ids, strict=True)]
        longer.is_ref[new] = [it is None for it in ids]
        return longer


class TokenTable:
    def __init__(self) -> None:
        self._entries: list[Any] = [object(), None]
        """The string and the id of each code in turn."""
        self._first_by_id: dict[int | None, int] = {}
        self._others: dict[tuple[str, int | None], int] = {}
        """The entries whose id first came with another string."""
        self._guesses = self._first_by_id
        """The latest code of each id. It is a dict of its own once a second vocabulary is in use."""
        self._copied = _Arrays(
            1,
            np.array(self._entries[:1]),
            np.array([None]),
            np.zeros(1, np.int64),
            np.zeros(1, np.int32),
            np.zeros(1, np.bool_),
        )

    def __len__(self) -> int:
        return len(self._entries) // 2

    def encode(self, strings: list[str], ids: Sequence[int | None]) -> Codes:
        """The code of each pair. An id of None makes a ref."""
        # An id nearly always comes with the same string, and checking that beats hashing the pair.
        codes = np.fromiter(map(self._guesses.get, ids, repeat(_UNSEEN)), np.int32, len(strings))
        guessed = self.strings(codes)
        if guessed != strings:
            wrong = list(compress(count(), map(ne, guessed, strings)))
            codes[wrong] = [self.code(strings[position], ids[position]) for position in wrong]
        return codes

    def code(self, text: str, token_id: int | None) -> int:
        code = self._first_by_id.get(token_id)
        if code is None:
            code = self._first_by_id.setdefault(token_id, self._add(text, token_id))
        if self._entries[2 * code] != text:
            pair = text, token_id
            code = self._others.get(pair) or self._others.setdefault(pair, self._add(text, token_id))
            if token_id is None:
                return code
            if self._guesses is self._first_by_id:
                self._guesses = self._first_by_id.copy()
        self._guesses[token_id] = code
        return code

    def _add(self, text: str, token_id: int | None) -> int:
        check_pair(text, token_id)
        entries = self._entries
        place = len(entries)
        entries.extend((text, token_id))
        # Another thread may have added its own entry first.
        while entries[place] is not text or entries[place + 1] is not token_id:
            place += 2
        return place // 2

    def _arrays(self) -> _Arrays:
        arrays = self._copied
        if 2 * arrays.size < len(self._entries):
            new = self._entries[2 * arrays.size :]
            arrays = self._copied = arrays.extended(new[0::2], new[1::2])
        return arrays

    def string(self, code: int) -> str:
        text: str = self._entries[2 * code]
        return text

    def strings(self, codes: Ints) -> list[str]:
        strings: list[str] = self._arrays().strings.take(codes).tolist()
        return strings

    def optional_ids(self, codes: Ints) -> list[int | None]:
        ids: list[int | None] = self._arrays().id_objects.take(codes).tolist()
        return ids

    def ids(self, codes: Ints) -> NDArray[np.int64]:
        """Vocabulary ids, with -1 for refs."""
        return self._arrays().ids.take(codes)

    def lengths(self, codes: Ints) -> NDArray[np.int32]:
        """Characters of text, of which a ref has none."""
        return self._arrays().lengths.take(codes)

    def is_ref(self, codes: Ints) -> Mask:
        return self._arrays().is_ref.take(codes)


TABLE = TokenTable()


def distinct(codes: Ints) -> Ints:
    """The different codes, in order. Marking them is linear, where `np.unique` sorts."""
    present = np.zeros(len(TABLE), np.bool_)
    present[codes] = True
    return present.nonzero()[0]


class PerEntry:
    """A fact about tokens that is worked out once for each table entry that is asked about."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._arrays = np.zeros(0, np.bool_), np.zeros(0, dtype)

    def of(self, codes: Ints, work_out: Callable[[Ints], Any]) -> NDArray[Any]:
        # A fact is written before it is marked as known, and copied after, so threads need no lock.
        known, facts = self._arrays
        if len(known) < (size := len(TABLE)):
            known, facts = self._arrays = _grown(known, 2 * size), _grown(facts, 2 * size)
        codes = codes.astype(np.intp, copy=False)  # Or each use as an index converts them.
        if not known.take(codes).all():
            used = distinct(codes)
            new = used[~known.take(used)]
            facts[new] = work_out(new)
            known[new] = True
        return facts.take(codes)


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger

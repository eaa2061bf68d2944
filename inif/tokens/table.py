"""The table of distinct (token, id) pairs that every column's codes point into.

There is one per process, so equal codes mean equal tokens in any sample of any document.
Like interned strings it only grows: to the size of the vocabularies in use.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from inif.base.ranges import Ints, Mask
from inif.base.values import valid_text

Codes = NDArray[np.int32]

MAX_ID = 2**63 - 1
_UNSEEN = 0


def check_pair(text: Any, token_id: Any) -> None:
    if type(text) is not str or not (token_id is None or type(token_id) is int):
        raise ValueError("a token is a string with an integer id")
    if token_id is None and not text:
        raise ValueError("an empty token needs an id")
    if token_id is not None and abs(token_id) > MAX_ID:
        raise ValueError("a token id must fit in 64 bits")
    valid_text(text)


class TokenTable:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest_by_id: dict[int | None, int] = {}
        self._displaced: dict[tuple[str, int | None], int] = {}
        """The entries whose id has since come with another string."""
        self._size = 1
        self._strings: NDArray[np.object_] = np.array([object()])
        self._id_objects: NDArray[np.object_] = np.array([None])
        self._ids = np.zeros(1, np.int64)
        self._lengths = np.zeros(1, np.int32)
        self._is_ref = np.zeros(1, np.bool_)

    def __len__(self) -> int:
        return self._size

    def encode(self, strings: list[str], ids: Sequence[int | None]) -> Codes:
        """The code of each pair. An id of None makes a ref."""
        # An id nearly always comes with the same string, and checking that beats hashing the pair.
        codes = np.fromiter(map(self._latest_by_id.get, ids, repeat(_UNSEEN)), np.int32, len(strings))
        guessed = self.strings(codes)
        if guessed != strings:
            wrong = list(compress(count(), map(ne, guessed, strings)))
            codes[wrong] = [self.code(strings[position], ids[position]) for position in wrong]
        return codes

    def code(self, text: str, token_id: int | None) -> int:
        with self._lock:
            latest = self._latest_by_id.get(token_id)
            if latest and self._strings[latest] == text:
                return latest
            code = self._displaced.get((text, token_id)) or self._add(text, token_id)
            if latest:
                self._displaced[self._strings[latest], token_id] = latest
            self._latest_by_id[token_id] = code
            return code

    def _add(self, text: str, token_id: int | None) -> int:
        check_pair(text, token_id)
        code = self._size
        if code == len(self._ids):
            self._strings, self._id_objects, self._ids, self._lengths, self._is_ref = (
                _grown(array, 2 * code)
                for array in (self._strings, self._id_objects, self._ids, self._lengths, self._is_ref)
            )
        self._strings[code] = text
        self._id_objects[code] = token_id
        if token_id is None:
            self._ids[code] = -1
            self._is_ref[code] = True
        else:
            self._ids[code] = token_id
            self._lengths[code] = len(text)
        self._size += 1
        return code

    def string(self, code: int) -> str:
        text: str = self._strings[code]
        return text

    def strings(self, codes: Ints) -> list[str]:
        strings: list[str] = self._strings.take(codes).tolist()
        return strings

    def optional_ids(self, codes: Ints) -> list[int | None]:
        ids: list[int | None] = self._id_objects.take(codes).tolist()
        return ids

    def ids(self, codes: Ints) -> NDArray[np.int64]:
        """Vocabulary ids, with -1 for refs."""
        return self._ids.take(codes)

    def lengths(self, codes: Ints) -> NDArray[np.int32]:
        """Characters of text, of which a ref has none."""
        return self._lengths.take(codes)

    def is_ref(self, codes: Ints) -> Mask:
        return self._is_ref.take(codes)


TABLE = TokenTable()


def distinct(codes: Ints) -> Ints:
    """The different codes, in order. Marking them is linear, where `np.unique` sorts."""
    present = np.zeros(len(TABLE), np.bool_)
    present[codes] = True
    return present.nonzero()[0]


class PerEntry:
    """A fact about tokens that is worked out once for each table entry that is asked about."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._lock = threading.Lock()
        self._known = np.zeros(0, np.bool_)
        self._facts = np.zeros(0, dtype)

    def of(self, codes: Ints, work_out: Callable[[Ints], Any]) -> NDArray[Any]:
        with self._lock:
            if len(self._known) < (size := len(TABLE)):
                self._known, self._facts = _grown(self._known, 2 * size), _grown(self._facts, 2 * size)
            codes = codes.astype(np.intp, copy=False)  # Or each use as an index converts them.
            if not self._known.take(codes).all():
                used = distinct(codes)
                new = used[~self._known.take(used)]
                self._facts[new] = work_out(new)
                self._known[new] = True
            return self._facts.take(codes)


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger

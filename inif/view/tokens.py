"""A sample's tokens for the front end: each distinct one once, and a small code for each position."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from inif.base.ranges import Ints
from inif.tokens.table import TABLE, Codes, distinct
from inif.view.wire import FIRST_SCREEN, Payload, bounded

Spell = Callable[[Ints], list[str]]
"""The strings to show for some codes."""

_KEY_BITS = 20


def stamp_of(key: int, codes: Codes) -> int:
    """A number that differs for other tokens or another sample, and that JavaScript holds exactly."""
    return zlib.crc32(np.ascontiguousarray(codes).data) << _KEY_BITS | key % (1 << _KEY_BITS)


def tokens_payload(
    key: int, stamp: int, codes: Codes, limit: int = FIRST_SCREEN, spell: Spell = TABLE.strings
) -> Any:
    def first(count: int) -> Payload:
        return {
            "sample": key,
            "stamp": stamp,
            "length": len(codes),
            **vocabulary_payload(codes[:count], spell),
        }

    return bounded(len(codes), limit, first)


def vocabulary_payload(codes: Codes, spell: Spell = TABLE.strings) -> Payload:
    used = distinct(codes)
    local = np.zeros(len(TABLE), np.uint16 if len(used) <= 1 << 16 else np.int32)
    local[used] = np.arange(len(used))
    # Ids too large for a typed array go as text, which keeps every digit.
    ids = TABLE.ids(used)
    narrow = ids.astype(np.int32)
    return {
        "codes": local.take(codes),
        "strings": spell(used),
        "ids": narrow if np.array_equal(narrow, ids) else list(map(str, ids.tolist())),
    }

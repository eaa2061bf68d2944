"""Finding the large lenses in an array of tokens, which loading keeps compressed."""

import re
import secrets

import numpy as np
from msgspec import Raw

from inif.base.brackets import brackets
from inif.base.limits import MAX_NESTING
from inif.base.values import TOO_DEEP

LARGE_BYTES = 6000
_LENS = re.compile(rb'\{\s*"layer_')
# An extra lies in a token, in the array.
_EXTRA_LEVEL = 3
_STAND_IN = b'["%b",%%d]' % secrets.token_hex(16).encode()


def is_large_lens(text: bytes | memoryview) -> bool:
    return len(text) >= LARGE_BYTES and _LENS.match(text) is not None


def without_large_lenses(array: Raw, taken: dict[bytes, memoryview]) -> Raw:
    """A valid array of tokens with a stand-in for each large lens, under which `taken` gets its text.

    This is quicker than a parser that skips over them, and it checks the nesting of every extra too.
    """
    text, edges = memoryview(array), []
    for places, levels in brackets(text):
        if levels.max(initial=0) >= _EXTRA_LEVEL + MAX_NESTING:
            raise ValueError(TOO_DEEP)
        edges.append(places[levels == _EXTRA_LEVEL])
    pairs = np.concatenate(edges).reshape(-1, 2) + np.array([0, 1])
    pieces: list[bytes | memoryview] = []
    cursor = 0
    for start, end in pairs[pairs[:, 1] - pairs[:, 0] >= LARGE_BYTES].tolist():
        if is_large_lens(value := text[start:end]):
            taken[stand_in := _STAND_IN % len(taken)] = value
            pieces += text[cursor:start], stand_in
            cursor = end
    return Raw(b"".join([*pieces, text[cursor:]])) if pieces else array

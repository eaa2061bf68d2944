"""Lenses of many layers are kept as their writer's own JSON, compressed to a quarter.

Turning that text into arrays would take several times as long as the rest of loading.
"""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import zstandard
from msgspec import Raw

from inif.base.brackets import brackets
from inif.base.limits import MAX_NESTING
from inif.base.values import TOO_DEEP
from inif.tokens.extra_column import Compact

LARGE_BYTES = 6000
_LENS = re.compile(rb'\{\s*"layer_')
# An extra lies in a token, in the array.
_EXTRA_LEVEL = 3
_STAND_IN = b'["%b",%%d]' % secrets.token_hex(16).encode()
_PARAMETERS = zstandard.ZstdCompressionParameters(
    strategy=zstandard.STRATEGY_FAST, window_log=17, hash_log=12, min_match=7
)


@dataclass(slots=True, unsafe_hash=True, repr=False)
class CompressedJson(Compact):
    frame: bytes

    @classmethod
    def json_of_all(cls, values: Sequence[Self]) -> list[bytes]:
        decompress = zstandard.ZstdDecompressor().decompress
        return [decompress(value.frame) for value in values]


def lens_compressor() -> Callable[[bytes], CompressedJson]:
    compress = zstandard.ZstdCompressor(compression_params=_PARAMETERS).compress
    # A copy, because the result still owns room for text that does not compress.
    return lambda text: CompressedJson(bytes(memoryview(compress(text))))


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

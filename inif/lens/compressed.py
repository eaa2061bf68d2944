"""A large lens from a file, kept as its writer's own JSON and compressed to a quarter.

Turning that text into arrays would take several times as long as the rest of loading.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import zstandard

from inif.tokens.extra_column import Compact

_PARAMETERS = zstandard.ZstdCompressionParameters(
    strategy=zstandard.STRATEGY_FAST, window_log=17, hash_log=12, min_match=7
)


@dataclass(slots=True, unsafe_hash=True, repr=False)
class CompressedLens(Compact):
    frame: bytes
    outline: tuple[tuple[str, ...], Sequence[int]] | None = field(default=None, compare=False)
    """The keys of its text and where each value ends, once a reader has found them."""

    @classmethod
    def json_of_all(cls, values: Sequence[Self]) -> list[bytes]:
        decompress = zstandard.ZstdDecompressor().decompress
        return [decompress(value.frame) for value in values]


def lens_compressor() -> Callable[[bytes], CompressedLens]:
    compress = zstandard.ZstdCompressor(compression_params=_PARAMETERS).compress
    # A copy, because the result still owns room for text that does not compress.
    return lambda text: CompressedLens(bytes(memoryview(compress(text))))

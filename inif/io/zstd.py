"""The `.json.zst` format: JSON in a zstd stream."""

from collections.abc import Iterable
from typing import BinaryIO

import zstandard

from inif.base.limits import check_inflated_size

# No more is fed at once, since zstd can inflate it 30,000-fold.
_FEED_BYTES = 1 << 10


def write_compressed(pieces: Iterable[bytes], file: BinaryIO) -> None:
    inflated = 0
    with zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False) as stream:
        for piece in pieces:
            stream.write(piece)
            inflated += len(piece)
    check_inflated_size(inflated, file.tell())


def inflate(packed: bytes) -> bytes:
    # Measuring first means that a bomb is refused without being held in memory.
    size = 0
    for piece in _inflated_pieces(packed):
        size += len(piece)
        check_inflated_size(size, len(packed))
    return b"".join(_inflated_pieces(packed))


def _inflated_pieces(packed: bytes) -> Iterable[bytes]:
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    try:
        for start in range(0, len(packed), _FEED_BYTES):
            fed = packed[start : start + _FEED_BYTES]
            while fed:
                if frame.eof:
                    frame = decompressor.decompressobj()
                yield frame.decompress(fed)
                fed = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise ValueError(f"not a zstd stream, or a damaged one ({error})") from None
    if not frame.eof:
        raise ValueError("the zstd stream is cut short")

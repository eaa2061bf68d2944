"""Payloads as JSON text with their arrays beside it as bytes. js/src/hosts/wire.ts decodes them."""

import hashlib
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Range

Payload = dict[str, Any]

FIRST_SCREEN = 2_000
"""Tokens that are sent at once and saved with a notebook."""


@dataclass
class Packet:
    json: str
    buffers: list[bytes]
    bulks: list["Bulk"] = field(default_factory=list, compare=False)


class Bulk:
    """A value too large for a trait. Its `head` travels in its place, and the whole goes apart."""

    def __init__(self, head: Any, whole: Any) -> None:
        self.head = head
        self.whole = whole

    @cached_property
    def packet(self) -> Packet:
        return encode(self.whole)

    @cached_property
    def id(self) -> str:
        """Equal values have equal ids, so one that has not changed is not sent again."""
        digest = hashlib.sha1(self.packet.json.encode(), usedforsecurity=False)
        for buffer in self.packet.buffers:
            digest.update(buffer)
        return digest.hexdigest()[:20]


def bounded(size: int, limit: int, first: Callable[[int], Any]) -> Any:
    """`first(size)` as it is or, past `limit`, as a bulk whose head is `first(limit)`."""
    return first(size) if size <= limit else Bulk(first(limit), first(size))


def bounded_array(array: NDArray[Any], limit: int = FIRST_SCREEN) -> Any:
    return bounded(len(array), limit, lambda count: array[:count])


def flat(ranges: list[Range]) -> list[int]:
    return [edge for pair in ranges for edge in pair]


def encode(payload: Any, *, whole: bool = False) -> Packet:
    """With `whole`, bulk values stay in their places."""
    packet = Packet("", [])

    def stand_in(value: object) -> Any:
        if isinstance(value, Bulk):
            if whole:
                return value.whole
            packet.bulks.append(value)
            return {"$bulk": value.id, "head": value.head}
        if isinstance(value, np.ndarray):
            packet.buffers.append(value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes())
            return {"$array": value.dtype.name, "buffer": len(packet.buffers) - 1}
        raise TypeError(f"a {type(value).__name__} cannot be sent to the front end")

    packet.json = json.dumps(payload, default=stand_in, separators=(",", ":"), allow_nan=False)
    return packet


def packed(payload: Any) -> bytes:
    """All in one piece: the number of parts, their sizes, the JSON text and then each buffer."""
    packet = encode(payload, whole=True)
    parts = [packet.json.encode(), *packet.buffers]
    return b"".join([struct.pack(f"<{len(parts) + 1}I", len(parts), *map(len, parts)), *parts])

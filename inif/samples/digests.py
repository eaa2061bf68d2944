"""A sample's content in a few numbers, to tell later whether it has changed without keeping a copy."""

from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from inif.base.model import InifModel
from inif.base.values import plain
from inif.samples.trace import Trace
from inif.tokens.columns import Columns

Aspect = Literal["tokens", "extras", "tags", "other"]
ASPECTS: tuple[Aspect, ...] = ("tokens", "extras", "tags", "other")


class Digest(NamedTuple):
    columns: Columns
    """These never change, and the sample shares them until it does."""
    tags: int
    other: int

    @classmethod
    def of(cls, sample: Trace, columns: Columns | None = None) -> "Digest":
        if sample.tokens.spellings is not None:
            sample.settle_texts()
        fields = dict(sample.__dict__)
        tokens, tags = fields.pop("tokens"), fields.pop("annotations")
        other = digest_of([*fields.values(), sample.__pydantic_extra__])
        return cls(tokens.columns() if columns is None else columns, digest_of(tags) if tags else 0, other)

    def differences(self, old: "Digest") -> list[Aspect]:
        codes, old_codes = self.columns.codes, old.columns.codes
        differs = (
            codes is not old_codes and not np.array_equal(codes, old_codes),
            self.columns is not old.columns and self.columns.extras != old.columns.extras,
            self.tags != old.tags,
            self.other != old.other,
        )
        return [aspect for aspect, is_changed in zip(ASPECTS, differs, strict=True) if is_changed]


def _contents(value: Any) -> Any:
    if isinstance(value, InifModel):
        return [*value.__dict__.values(), value.__pydantic_extra__]
    try:
        return plain(value)
    except ValueError:
        return id(value)  # Saving will name it.


# Unlike JSON, MessagePack keeps NaN apart from None.
_encode = msgspec.msgpack.Encoder(enc_hook=_contents).encode


def digest_of(value: Any) -> int:
    """A hash of records and plain values."""
    try:
        return hash(_encode(value))
    except (OverflowError, UnicodeError):
        # MessagePack has no integers of over 64 bits.
        return hash(repr(msgspec.to_builtins(value, enc_hook=_contents)))

"""What the authors of handed-in labels were asked to label, which a merged document remembers."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from inif.base.errors import naming

COLLECTED = "labelling_scope"
"""Its key in a document's `metadata.extra`."""


class CollectedScope(msgspec.Struct):
    unit: Literal["sentence", "word", "token"] = "sentence"
    within: str | None = None

    def __str__(self) -> str:
        return f"each {self.unit}" + f" within {self.within!r}" * (self.within is not None)


def collected_scope(extra: Mapping[str, Any]) -> CollectedScope:
    """That in a document's `metadata.extra`, or else every sentence."""
    with naming(f"metadata.extra[{COLLECTED!r}]"):
        return msgspec.convert(extra.get(COLLECTED, {}), CollectedScope)

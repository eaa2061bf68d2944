"""Models to JSON. pydantic writes everything but the tokens, which are put together from their columns."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.json import encode as quoted
from pydantic import BaseModel
from pydantic_core import to_json

from inif.base.progress import Advance, unheard
from inif.base.ranges import Ints, offsets_of
from inif.base.values import loads
from inif.tokens.batches import BATCH_TOKENS, batched
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column, Compact
from inif.tokens.list_schema import SetAside
from inif.tokens.table import TABLE, PerEntry

# A token lies in an array, in a sample, in an array, in the document.
_TOKEN_DEPTH = 4
# The JSON of a lens takes as long to write, and as much memory, as that of hundreds of tokens.
_COMPACT_WEIGHT = 100


class Encoder:
    """With an indent, each token takes one line."""

    def __init__(
        self, *, compact: bool = True, indent: int | None = None, advance: Advance = unheard
    ) -> None:
        if indent is not None and (type(indent) is not int or indent < 0):
            raise ValueError(f"indent must be None or a number of spaces, not {indent!r}")
        self._advance = advance
        """Told how many tokens were written."""
        self._compact = compact
        self._indent = indent
        self._comma, self._colon = (b",", b":") if indent is None else (b", ", b": ")
        before_token, before_end = (
            b"" if indent is None else b"\n" + b" " * indent * depth
            for depth in (_TOKEN_DEPTH, _TOKEN_DEPTH - 1)
        )
        # A token's fragment begins by closing the token before it, so that extras can simply follow it.
        self._lead = b"}," + before_token
        self._end = b"}" + before_end + b"]"
        self._fragments = PerEntry(object)
        self._marker = secrets.token_hex(16)

    def encode(self, model: BaseModel) -> bytes:
        return b"".join(self.pieces(model))

    def pieces(self, model: BaseModel) -> Iterator[bytes]:
        """The JSON of one model, in pieces of moderate size."""
        aside = SetAside(self._marker)
        frames = self._frames(model, aside)
        yield frames[0]
        for array, frame in zip(self._arrays(aside.columns), frames[1:], strict=True):
            yield array
            yield frame

    def each(self, models: Sequence[BaseModel]) -> Iterator[bytes]:
        """The JSON of each model. That is much quicker than one at a time when they are small."""
        aside = SetAside(self._marker)
        framed = [self._frames(model, aside) for model in models]
        arrays = self._arrays(aside.columns)
        for first, *rest in framed:
            yield first + b"".join([next(arrays) + frame for frame in rest])

    def values(self, document: BaseModel) -> dict[str, Any]:
        """What parsing a document's JSON would give, without writing its tokens out first."""
        aside = SetAside(self._marker)
        values: dict[str, Any] = loads(self._without_tokens(document, aside))
        holders = [*values.get("sequences", ()), *values.get("samples", ())]
        for holder, run in zip((it for it in holders if "tokens" in it), aside.columns, strict=True):
            holder["tokens"] = run.to_dicts(compact=self._compact)
        return values

    def _frames(self, model: BaseModel, aside: SetAside) -> list[bytes]:
        """The text around the arrays of tokens."""
        return self._without_tokens(model, aside).split(quoted(self._marker))

    def _without_tokens(self, model: BaseModel, aside: SetAside) -> bytes:
        text: bytes = type(model).__pydantic_serializer__.to_json(
            model, indent=self._indent, exclude_defaults=self._compact, context=aside, warnings="error"
        )
        return text

    def _arrays(self, runs: list[Columns]) -> Iterator[bytes]:
        for batch in batched(runs, size_of=_weight):
            yield from self._batch_arrays(batch)

    def _batch_arrays(self, batch: list[Columns]) -> Iterator[bytes]:
        columns = Columns.join(batch)
        if (added := _weight(columns) - len(columns)) > BATCH_TOKENS:
            parts = np.array_split(np.arange(len(columns)), min(added // BATCH_TOKENS, len(columns)))
            pieces = np.concatenate([self._token_pieces(columns.take(part)) for part in parts])
        else:
            pieces = self._token_pieces(columns)
        for start, end in pairwise(offsets_of(map(len, batch)).tolist()):
            own = pieces[start:end].tolist()
            if own:
                own[0] = b"[" + own[0][2:]
                own.append(self._end)
            yield b"".join(own) or b"[]"

    def _token_pieces(self, columns: Columns) -> Any:
        pieces = self._fragments.of(columns.codes, self._new_fragments)
        for key, column in columns.extras.items():
            pieces[column.positions] += self._members(key, column)
        self._advance(len(columns))
        return pieces

    def _new_fragments(self, codes: Ints) -> Any:
        opening = self._lead + b'{"token"' + self._colon + b"%b"
        id_key = self._comma + b'"id"' + self._colon
        token, ref = opening + id_key + b"%d", opening + (b"" if self._compact else id_key + b"null")
        pairs = zip(map(quoted, TABLE.strings(codes)), TABLE.optional_ids(codes), strict=True)
        return np.fromiter((ref % pair[0] if pair[1] is None else token % pair for pair in pairs), object)

    def _members(self, key: str, column: Column) -> Any:
        name = self._comma + quoted(key) + self._colon
        values = column.as_json().values.tolist()
        if column.values.dtype == object:
            members = [name + (value if type(value) is bytes else to_json(value)) for value in values]
        else:
            members = (name + to_json(values)[1:-1].replace(b",", b"\0" + name)).split(b"\0")
        return np.fromiter(members, object, len(members))


def _weight(run: Columns) -> int:
    weight = len(run.codes)
    for _, count, first in run.outline():
        if isinstance(first, Compact):
            weight += _COMPACT_WEIGHT * count
    return weight

"""JSON arrays of tokens to columns, without a dict for each token and without parsing nested extras."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, count
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from inif.base.progress import Advance, unheard
from inif.base.ranges import offsets_of
from inif.base.records import TokenExtras
from inif.base.values import check_nesting, loads
from inif.io import nonfinite
from inif.io.large_lenses import LARGE_BYTES, is_large_lens, without_large_lenses
from inif.lens.compressed import lens_compressor
from inif.tokens.batches import batched
from inif.tokens.columns import Columns
from inif.tokens.extra_column import Column

# Each key costs a pass over the tokens, so beyond a few, dicts are quicker.
_MAX_KEYS = 10
_BATCH_BYTES = 1 << 16
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)` - at `\$\[\d+\]`", re.DOTALL)
_BETWEEN_TOKENS = re.compile(rb'\}\s*,\s*(?=\{\s*"(?:token|id)")')


class TokenDecoder:
    """Decodes tokens into structs that have a field for each extra met so far."""

    def __init__(self, advance: Advance = unheard) -> None:
        self.advance = advance
        """Told how many bytes were read."""
        self._is_hidden = False
        self._expects_large = False
        """Whether large lenses are taken out of the next arrays first, which would slow any others down."""
        self._learn(list(TokenExtras.model_fields))

    def _learn(self, keys: list[str]) -> None:
        fields = {f"extra_{number}": key for number, key in enumerate(keys)}
        token: Any = msgspec.defstruct(
            "Token",
            [("token", str), ("id", int | None, None), *((field, Raw, Raw()) for field in fields)],
            rename=fields,
            forbid_unknown_fields=True,
            gc=False,
        )
        self._decode = msgspec.json.Decoder(list[token]).decode
        self._getters = {key: attrgetter(field) for field, key in fields.items()}

    def each(self, arrays: Iterable[Raw], *, is_hidden: bool) -> Iterator[Any]:
        """The columns of each array. A faulty one comes back as plain JSON values.

        With `is_hidden`, the text has the stand-ins of `nonfinite`.
        """
        self._is_hidden = is_hidden
        for batch in batched(arrays, _BATCH_BYTES):
            try:
                if len(batch[-1]) > 2 * _BATCH_BYTES and not self._expects_large:
                    yield from [*self._columns(batch[:-1]), self._in_slices(batch[-1])]
                else:
                    yield from self._columns(batch)
            except (KeyError, TypeError, ValueError, RecursionError):
                yield from (packed_if_valid(_parsed(array)) for array in batch)

    def _in_slices(self, array: Raw) -> Columns:
        """The structs of a long sample would take twenty times its memory, and much of that would stay."""
        text, parts, start = memoryview(array), [], 1
        try:
            while not self._expects_large and (cut := _BETWEEN_TOKENS.search(text, start + _BATCH_BYTES)):
                parts += self._columns([Raw(b"[" + text[start : cut.start()] + b"}]")])
                start = cut.end()
        except ValueError:
            # That cut fell inside an extra, which leaves a bracket open. The rest is read whole.
            self._expects_large = True
        return Columns.join([*parts, *self._columns([Raw(b"[" + text[start:]) if parts else array])])

    def _structs(self, batch: list[Raw]) -> list[list[Any]]:
        try:
            return list(map(self._decode, batch))
        except msgspec.ValidationError as error:
            unknown = _UNKNOWN_KEY.fullmatch(str(error))
            if not unknown or len(self._getters) == _MAX_KEYS:
                raise
            self._learn([*self._getters, unknown[1]])
            return self._structs(batch)

    def _columns(self, batch: list[Raw]) -> list[Columns]:
        large: dict[bytes, memoryview] = {}
        is_checked = self._expects_large
        rests = [without_large_lenses(array, large) for array in batch] if is_checked else batch
        self._expects_large = bool(large) or (is_checked and not batch)
        try:
            arrays = self._structs(rests)
        except msgspec.ValidationError:
            self.advance(sum(map(len, batch)))
            return [Columns.from_dicts(_parsed(array), parsed=True) for array in batch]
        self.advance(sum(map(len, rests)))
        tokens: list[Any] = []
        for array in arrays:
            tokens += array
        strings = [token.token for token in tokens]
        if self._is_hidden and nonfinite.restored(joined := "".join(strings)) != joined:
            strings = list(map(nonfinite.restored, strings))
        bare = Columns.from_pairs(strings, [token.id for token in tokens])
        extras = {}
        for key, getter in self._getters.items():
            if any(values := list(map(getter, tokens))):
                positions = np.fromiter(compress(count(), values), np.int32)
                extras[nonfinite.restored(key)] = self._column(
                    positions, list(filter(None, values)), large if is_checked else None
                )
        return Columns(bare.codes, extras).split(offsets_of(map(len, arrays)))

    def _column(self, positions: Any, values: list[Raw], large: dict[bytes, memoryview] | None) -> Column:
        """With `large`, the values have stand-ins for those, and their nesting has been checked."""
        joined = b",".join(values)
        if self._is_hidden:
            joined = nonfinite.restored(joined)
        if b"{" not in joined and b"[" not in joined:
            return Column.pack(positions, loads(b"[%b]" % joined), parsed=True)
        joined.decode()  # Skipping over a value does not check that it is UTF-8.
        if large is None:
            check_nesting(joined)
        texts = map(_on_one_line, map(bytes, values))
        if self._is_hidden:
            texts = map(nonfinite.restored, texts)
        packed = np.fromiter(
            (text if text[0] in b"[{" else loads(text) for text in texts), object, len(values)
        )
        if large or max(map(len, values)) >= LARGE_BYTES:
            self._compress(packed, large or {})
        return Column(positions, packed)

    def _compress(self, values: Any, large: dict[bytes, memoryview]) -> None:
        compressed = lens_compressor()
        for place, value in enumerate(values.tolist()):
            if type(value) is bytes and (value in large or is_large_lens(value)):
                values[place] = compressed(self._taken(large[value]) if value in large else value)
                self._expects_large = True

    def _taken(self, value: memoryview) -> bytes:
        text = bytes(value)
        if not text.isascii():
            text.decode()
        self.advance(len(text))
        return _on_one_line(nonfinite.restored(text) if self._is_hidden else text)


def _on_one_line(value: bytes) -> bytes:
    return msgspec.json.format(value, indent=-1) if b"\n" in value or b"\r" in value else value


def _parsed(array: Raw) -> Any:
    return loads(nonfinite.restored(bytes(array)))


def packed_if_valid(tokens: Any) -> Any:
    """Pack parsed tokens. Faulty ones stay as they are, for pydantic to point at."""
    try:
        return Columns.from_dicts(tokens, parsed=True) if type(tokens) is list else tokens
    except (KeyError, TypeError, ValueError, RecursionError):
        return tokens

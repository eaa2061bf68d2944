"""One row of labels, read and checked as far as that can be done without its sample."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from inif.base.model import brief
from inif.base.span_details import AT, BY, CONFIDENCE, NOTE, STATUSES, tags_for
from inif.base.values import loads, plain
from inif.io.spans.folding import fold
from inif.io.tables import Unreadable

EDGES = ("start", "end", "token_start", "token_end")
COLUMNS = ("sample_id", "name", "text", BY, "status", *EDGES, NOTE, CONFIDENCE, AT, "metadata")
"""Those of every row of a span table."""
RARE_COLUMNS = ("parts", "tags")
# Not in 1,000, which may be a thousand.
_DECIMAL_COMMA = re.compile(r"(?<=^0),|,(?=\d{1,2}$)")
_KNOWN = frozenset({*COLUMNS, *RARE_COLUMNS, "quote"})


class Extent(NamedTuple):
    """Where a row says that its span lies: in characters, in tokens, or in both."""

    start: int | None
    end: int | None
    token_start: int | None
    token_end: int | None


@dataclass(slots=True)
class SpanRow:
    number: int
    given: Any
    sample_id: str
    names: tuple[str, ...]
    quote: str
    """Folded, and empty if the row has none."""
    extents: list[Extent] | None
    """None if only the quote says where the span is."""
    author: str | None
    tags: list[str]
    metadata: dict[str, Any]


def read_row(number: int, given: Any, by: str | None, time: str) -> SpanRow:
    """Raise ValueError for a bad row. `by` and `time` are for one that has none of its own."""
    if type(given) is not dict:
        if isinstance(given, Unreadable):
            raise ValueError(given.cause)
        if not isinstance(given, Mapping):
            raise ValueError(f"a row is a dict with sample_id, name and quote, not {brief.repr(given)}")
    row = dict(zip(_column_names(tuple(given)), given.values(), strict=True))
    # A span table's own rows come back as they are, so they get no time and keep the spaces of a name.
    is_exported = "token_start" in row and AT in row
    row = {key: plain(value) for key, value in row.items() if not _is_blank(value)}
    for column in ("sample_id", "name"):
        if column not in row:
            raise ValueError(f"it has no {column}; its columns are {', '.join(map(str, row)) or 'all empty'}")
    sample_id, names = _text(row.pop("sample_id"), "sample_id"), _names(row.pop("name"), is_exported)
    column = "quote" if "quote" in row else "text"
    quote = fold(_text(row.pop(column, ""), column))
    extents = _extents(row) if row else None
    if extents is None and not quote:
        raise ValueError("it needs a quote, or the offsets start and end")
    if not row:
        return SpanRow(number, given, sample_id, names, quote, extents, by, [], _details({}, by, time))
    tags = _tags(row)
    metadata = _details(row, by, None if is_exported else time)
    author = None if metadata.get(BY) is None else str(metadata[BY])
    return SpanRow(number, given, sample_id, names, quote, extents, author, tags, metadata)


@lru_cache(256)
def _column_names(keys: tuple[Any, ...]) -> tuple[str, ...]:
    """People type `Sample ID` above a column."""
    usual = (str(key).strip().lower().replace(" ", "_") for key in keys)
    names = tuple(name if name in _KNOWN else str(key) for name, key in zip(usual, keys, strict=True))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two columns are named {repeated[0]!r}")
    return names


def _is_blank(value: Any) -> bool:
    """An empty cell, as a file or a data frame gives it."""
    return (
        not value
        if isinstance(value, str)
        else value is None or (isinstance(value, float) and value != value)
    )


def _text(value: Any, column: str) -> str:
    """Tables give a cell that looks like a number as one."""
    if isinstance(value, list | dict):
        raise ValueError(f"its {column} must be text, not {brief.repr(value)}")
    return str(value)


def _names(value: Any, is_exported: bool) -> tuple[str, ...]:
    names = [_text(name, "name") for name in value] if isinstance(value, list) else [_text(value, "name")]
    stripped = tuple(map(str.strip, names))
    if not names or not all(stripped):
        raise ValueError("its name is empty")
    return tuple(names) if is_exported else stripped


def _nested(value: Any) -> Any:
    """A list or a dict that a CSV file holds as JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return plain(loads(value.encode()))
    return value


def _extents(row: dict[str, Any]) -> list[Extent] | None:
    edges = [row.pop(column, None) for column in EDGES]
    if "parts" not in row:
        return [_extent(edges)] if edges != [None] * len(EDGES) else None
    parts = _nested(row.pop("parts"))
    if not isinstance(parts, list) or not all(isinstance(it, list) and len(it) == len(EDGES) for it in parts):
        raise ValueError(f"its parts must each be a list of {', '.join(EDGES)}")
    return list(map(_extent, parts))


def _extent(edges: list[Any]) -> Extent:
    extent = Extent(*map(_offset, edges, EDGES))
    if (extent.start is None) != (extent.end is None) or (extent.token_start is None) != (
        extent.token_end is None
    ):
        raise ValueError("it needs both a start and an end, or neither")
    return extent


def _offset(value: Any, column: str) -> int | None:
    """A column with an empty cell becomes one of floats."""
    if value is None or type(value) is int:
        return value
    with suppress(ValueError):
        if type(value) in (str, float) and float(value).is_integer():
            return int(float(value))
    raise ValueError(f"its {column} must be a whole number, not {brief.repr(value)}")


def _tags(row: dict[str, Any]) -> list[str]:
    """A column called `status` or `tags` that means something else stays with the other columns."""
    tags = _nested(row.get("tags"))
    if isinstance(tags, list) and all(isinstance(tag, str) for tag in tags):
        del row["tags"]
    else:
        tags = []
    if (status := str(row.get("status")).strip().lower()) in STATUSES:
        del row["status"]
        return tags_for(status, tags)
    return list(tags)


def _details(row: dict[str, Any], by: str | None, time: str | None) -> dict[str, Any]:
    """The span's metadata, from the columns that are left."""
    if row:
        if BY in row and (author := _text(row.pop(BY), BY).strip()):
            row[BY] = author
        row |= {column: _text(row[column], column) for column in (NOTE, AT) if column in row}
        if isinstance(row.get(CONFIDENCE), str):
            with suppress(ValueError):
                row[CONFIDENCE] = float(_DECIMAL_COMMA.sub(".", row[CONFIDENCE]))
        if isinstance(others := _nested(row.get("metadata")), dict):
            del row["metadata"]
            row = others | row
            if BY in others and str(others[BY]).strip() == row.get(BY):
                row[BY] = others[BY]
    if by is not None and row.get(BY) is None:
        row[BY] = by
    if time is not None:
        row.setdefault(AT, time)
    return row

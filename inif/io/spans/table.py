"""Spans as the rows of a table, and that table as CSV that no spreadsheet takes for formulas."""

import csv
import io
import math
import re
from typing import Any

import numpy as np

from inif.base.span_details import AT, BY, CONFIDENCE, NOTE, STATUSES, author_of, status_of
from inif.base.values import dumps, plain
from inif.io.spans.rows import COLUMNS, EDGES, RARE_COLUMNS
from inif.samples.sample import Sample
from inif.search.spans import SpanArrays

Row = dict[str, Any]

# A cell that has apostrophes of its own there gets one more, so that taking one off is always right.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def table_rows(sample: Sample, arrays: SpanArrays) -> list[Row]:
    """In the order of the text."""
    if not arrays.spans:
        return []
    characters = sample.characters()
    edges = np.column_stack(
        [*characters.to_characters(arrays.starts, arrays.ends), arrays.starts, arrays.ends]
    )
    parts: list[list[list[int]]] = [[] for _ in arrays.spans]
    for owner, part in zip(arrays.owners.tolist(), edges.tolist(), strict=True):
        parts[owner].append(part)
    rows = []
    for span, own in sorted(zip(arrays.spans, parts, strict=True), key=lambda pair: pair[1]):
        others = plain(span.metadata)
        extent = (own[0][0], own[-1][1], own[0][2], own[-1][3]) if own else [None] * len(EDGES)
        # An author that another program wrote as a number, or with spaces, also stays in `metadata`.
        if (by := author_of(span)) and others[BY] == by.strip():
            del others[BY]
        row = {
            "sample_id": sample.id,
            "name": span.name,
            "text": " ".join(characters.text[start:end] for start, end, _, _ in own),
            BY: by,
            "status": status_of(span),
            **dict(zip(EDGES, extent, strict=True)),
            **{
                key: others.pop(key) if _fits(key, others.get(key)) else None
                for key in (NOTE, CONFIDENCE, AT)
            },
            "metadata": others,
        }
        if len(own) != 1:
            row["parts"] = own
        if tags := [tag for tag in span.tags if tag not in STATUSES[1:]]:
            row["tags"] = tags
        rows.append(row)
    return rows


def _fits(column: str, value: Any) -> bool:
    """Whether the value comes back from a cell of its own as it is. Any other stays in `metadata`."""
    if column == CONFIDENCE:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return isinstance(value, str) and bool(value) and "\r" not in value


def as_csv(rows: list[Row]) -> bytes:
    """With a byte-order mark, without which Excel garbles all but ASCII."""
    columns = [*COLUMNS, *(name for name in RARE_COLUMNS if any(name in row for row in rows))]
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return file.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return dumps(value).decode() if value != {} else None
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(record: Any) -> Any:
    """A row of `as_csv` without the apostrophes that guard its cells. Other tables' rows stay as they are."""
    if not isinstance(record, dict) or not record.keys() >= {"status", "token_start"}:
        return record
    return {
        key: cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell
        for key, cell in record.items()
    }

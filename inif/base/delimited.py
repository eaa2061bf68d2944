"""CSV and TSV text as records."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_DELIMITERS = ",;\t|"
_LONGEST_CELL = 2**31 - 1
_HEADER_LINES = 10
_TRUTH = {"true": True, "false": False}
# With a leading zero, as in "007", it is a code.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?")

IsText = Callable[[str], bool] | None
"""Tells by its name whether a column may be text that only looks like numbers. With None, all may be."""


@dataclass(slots=True)
class Unreadable:
    """Stands for a record that could not be read, so that it keeps its place."""

    cause: str
    source: Any = None


def read_delimited(text: str, path: Path, is_text: IsText = None) -> list[Any]:
    """A record for each row below the header. A row that does not fit it is `Unreadable`."""
    # A trace is easily longer than the module's own limit.
    csv.field_size_limit(_LONGEST_CELL)
    if text[:4].lower() == "sep=" and text[4:5] in _DELIMITERS:
        delimiter, text = text[4], "\n" + text.partition("\n")[2]
    else:
        delimiter = _delimiter(text, "\t" if path.suffix.lower() == ".tsv" else ",")
    # A space at the start of a cell is text, as before a completion, unless the header has one there too.
    is_spaced = delimiter != "\t" and f"{delimiter} " in text.lstrip().partition("\n")[0]
    rows = list(_rows(text, delimiter, strict=True, skipinitialspace=is_spaced))
    if delimiter == "\t" and any(isinstance(row, Unreadable) for _, row in rows):
        # Most programs that write tabs give quotes no meaning.
        rows = list(_rows(text, delimiter, quoting=csv.QUOTE_NONE))
    start = _header_row(rows)
    if start is None:
        return [row for _, row in rows]
    names = [name.strip() for name in rows[start][1]]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"{path}: two columns are named {repeated[0]!r}")
    records = [
        _record(names, row, f"line {line} of {path.name}")
        for line, row in rows[start + 1 :]
        if len(names) == 1 or row != rows[start][1]
    ]
    _convert_columns([record for record in records if isinstance(record, dict)], is_text)
    return records


def _delimiter(text: str, usual: str) -> str:
    """The one that divides the first rows most evenly. Many spreadsheets write semicolons."""

    def evenness(delimiter: str) -> int:
        rows = [row for _, (_, row) in zip(range(_HEADER_LINES), _rows(text, delimiter), strict=False)]
        start = _header_row([(0, row) for row in rows])
        width = 0 if start is None else len(rows[start])
        return sum(isinstance(row, list) and len(row) == width > 1 for row in rows)

    return max(usual + _DELIMITERS, key=evenness)


def _rows(text: str, delimiter: str, **dialect: Any) -> Iterator[tuple[int, Any]]:
    """The rows that have something in them, each with the line where it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, **dialect)
    while True:
        line = reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            source = "\n".join(text.split("\n")[line - 1 : reader.line_num])
            yield line, Unreadable(f"the quotes from line {line} on do not pair up ({error})", source)
        else:
            if any(cell.strip() for cell in row):
                yield line, row


def _header_row(rows: list[tuple[int, Any]]) -> int | None:
    """The first row, unless that is a title: a single cell of several words, above a row of names."""
    first = [(number, row) for number, (_, row) in enumerate(rows[:_HEADER_LINES]) if isinstance(row, list)]
    for number, row in first:
        cells = [cell.strip() for cell in row if cell.strip()]
        if (len(cells) > 1 or " " not in cells[0]) and number < len(rows) - 1:
            return number
    return first[0][0] if first else None


def _record(names: list[str], row: Any, place: str) -> Any:
    if isinstance(row, Unreadable):
        return row
    if (len(row) < len(names) and any(names[len(row) :])) or any(cell.strip() for cell in row[len(names) :]):
        return Unreadable(f"{place} has {len(row)} cells under {len(names)} column names", row)
    return {
        name or f"column_{number}": cell
        for number, (name, cell) in enumerate(zip(names, row, strict=False), 1)
        if name or cell
    }


def _convert_columns(records: list[dict[str, Any]], is_text: IsText) -> None:
    """Make numbers or truths of each column that holds nothing else."""
    for name in {name for record in records for name in record}:
        exactly = is_text is None or is_text(name)
        with suppress(ValueError):
            values = [_value(record[name], exactly) if record.get(name) else None for record in records]
            for record, value in zip(records, values, strict=True):
                record[name] = value


def _value(cell: str, exactly: bool) -> bool | int | float:
    """With `exactly`, only a value that is written the same way again, so that no text changes."""
    word = cell.strip().lower()
    if word not in _TRUTH and not _NUMBER.fullmatch(word):
        raise ValueError(cell)
    value = _TRUTH[word] if word in _TRUTH else int(word) if word.lstrip("-").isdecimal() else float(word)
    if exactly and str(value) != cell:
        raise ValueError(cell)
    return value

"""Reading a codebook's entries from a JSON, YAML or CSV file."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from inif.base import safe_yaml


def read_entries(path: Path) -> Any:
    readers = {
        ".json": _json,
        ".yaml": safe_yaml.parsed,
        ".yml": safe_yaml.parsed,
        ".csv": _rows,
        ".tsv": _rows,
    }
    if (read := readers.get(path.suffix.lower())) is None:
        raise ValueError("a codebook's file must end in .json, .yaml, .yml, .csv or .tsv")
    try:
        return read(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except (csv.Error, json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it cannot be read: {error}") from None


def _json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_each_once)


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def _rows(text: str) -> list[dict[str, str | None]]:
    """An empty cell is a field that is not given, but for a group, where it means none."""
    # Spreadsheets write semicolons where the comma is the decimal mark.
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
    header = [cell.lower() for cell in rows[0]] if rows else []
    if "name" not in header:
        raise ValueError("its first row must name the columns, and one of them must be 'name'")
    for row in rows[1:]:
        if any(row[len(header) :]):
            raise ValueError(f"the row of {row[0]!r} has too many cells; put quotes around text with commas")
    entries = [{field: cell for field, cell in zip(header, row, strict=False) if cell} for row in rows[1:]]
    has_groups = any("group" in entry for entry in entries)
    return [{"group": None, **entry} if has_groups else {**entry} for entry in entries]

"""Reading a codebook's entries from a JSON, YAML or CSV file."""

import json
from pathlib import Path
from typing import Any

from inif.base import safe_yaml
from inif.base.delimited import Unreadable, read_delimited


def read_entries(path: Path) -> Any:
    if (suffix := path.suffix.lower()) not in (".json", ".yaml", ".yml", ".csv", ".tsv"):
        raise ValueError("a codebook's file must end in .json, .yaml, .yml, .csv or .tsv")
    try:
        text = path.read_text("utf-8-sig")
        if suffix == ".json":
            return json.loads(text, object_pairs_hook=_each_once)
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    return _entries(read_delimited(text, path)) if suffix.endswith("sv") else safe_yaml.parsed(text)


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def _entries(rows: list[Any]) -> list[dict[str, Any]]:
    """An empty cell is a field that is not given. Where other rows have a group, it means none."""
    entries = []
    for row in rows:
        if isinstance(row, Unreadable):
            raise ValueError(row.cause)
        cells = {column.lower(): str(cell).strip() for column, cell in row.items() if cell is not None}
        entries.append({column: cell for column, cell in cells.items() if cell})
    if not any("name" in entry for entry in entries):
        raise ValueError("its first row must name the columns, and one of them must be 'name'")
    unless_given = {"group": None} if any("group" in entry for entry in entries) else {}
    return [{**unless_given, **entry} for entry in entries]

"""Reading text, JSON, JSON Lines and table files as people save them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from inif.base.delimited import IsText, Unreadable, read_delimited
from inif.chat.reading import is_chat
from inif.io.tables import read_parquet

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_text(path: Path) -> str:
    """Without a byte-order mark, and with every line ending as a newline."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def parse_json(text: str | bytes, path: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not valid JSON: {error}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def records_of(path: Path, is_text: IsText = None) -> list[Any] | None:
    """The records of a file whose name says that it is a table, JSON or JSON Lines. None for any other."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return read_parquet(path)
    if suffix in (".csv", ".tsv"):
        return read_delimited(read_text(path), path, is_text)
    return read_records(path) if suffix in _JSON_SUFFIXES else None


def read_records(path: Path) -> list[Any]:
    """The lines of a JSON Lines file, or the items of a JSON list. A damaged line is `Unreadable`."""
    text = read_text(path)
    records = records_in(text, path)
    if path.suffix.lower() == ".json" and not (records and isinstance(records[0], dict | list)):
        return _items(parse_json(text, path))
    return records


def records_in(text: str, path: Path) -> list[Any]:
    """Either form is saved under either suffix. Only in JSON Lines is a list on one line one record."""
    is_indented = text.lstrip().partition("\n")[0].strip() in ("[", "{")
    if is_indented or path.suffix.lower() not in (".jsonl", ".ndjson"):
        with suppress(ValueError):
            return _items(parse_json(text, path))
    # Not `splitlines`, which also cuts at separators that JSON strings may hold.
    records = [_record(line, number, path) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_one_list = len(records) == 1 and isinstance(records[0], list) and not is_chat(records[0])
    return records[0] if is_one_list and records[0] else records


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _record(line: str, number: int, path: Path) -> Any:
    # Logprobs make lines long, and msgspec is three times as quick. Only `json` takes NaN and broken escapes.
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(line)
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        return Unreadable(f"line {number} of {path.name} is not JSON ({getattr(error, 'msg', error)})", line)

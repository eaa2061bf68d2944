"""Reading text, JSON and JSON Lines files as people save them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from inif.converters.drafts import Unreadable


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


def read_records(path: Path) -> list[Any]:
    """The lines of a JSON Lines file, or the items of a JSON list. A damaged line is `Unreadable`."""
    text = read_text(path)
    if path.suffix.lower() == ".json":
        return _items(parse_json(text, path))
    # One indented value, saved under the wrong suffix.
    if text.lstrip().partition("\n")[0].strip() in ("[", "{"):
        with suppress(ValueError):
            return _items(parse_json(text, path))
    # Not `splitlines`, which also cuts at separators that JSON strings may hold.
    return [_record(line, number, path) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _record(line: str, number: int, path: Path) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        return Unreadable(f"line {number} of {path.name} is not JSON ({getattr(error, 'msg', error)})", line)

"""Any file as the records from which samples are made."""

import re
from pathlib import Path
from typing import Any

from inif.converters import shapes
from inif.converters.shapes.fields import FieldNames
from inif.io.record_files import parse_json, read_text, records_in, records_of
from inif.io.tables import Unreadable

_TEXT_SUFFIXES = (".txt", ".md")
_ROLE_KEY = re.compile(r'"(?:role|from)"\s*:')


def named_records(path: Path, names: FieldNames) -> list[tuple[str, Any]]:
    """The records of any file, each with the id that it gets unless it has its own. A text file is one."""
    if (records := records_of(path, names.may_be_text)) is None:
        try:
            text = read_text(path)
            records = _chats_in(text, path)
        except ValueError as error:
            return [(path.name, Unreadable(str(error)))]
        if not records:
            return [(path.name, text)]
    records = [records] if shapes.is_one_chat(records) else records
    return [(f"{path.stem}_{number}", record) for number, record in enumerate(records)]


def _chats_in(text: str, path: Path) -> list[Any]:
    """The records of a file of any name, if it holds chats. Damaged JSON must not pass for a text."""
    is_trajectory = path.suffix.lower() == ".traj"
    if not (is_trajectory or text.lstrip().startswith(("{", "["))):
        return []
    records = records_in(text, path)
    if shapes.is_one_chat(records) or any(map(shapes.holds_chat, records[:1])):
        return records
    if is_trajectory or (path.suffix.lower() not in _TEXT_SUFFIXES and _ROLE_KEY.search(text)):
        return [parse_json(text, path)]
    return []

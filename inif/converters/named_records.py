"""Any file as the records from which samples are made."""

from pathlib import Path
from typing import Any

from inif.converters import shapes
from inif.io.record_files import read_text, records_in, records_of
from inif.io.tables import Unreadable


def named_records(path: Path) -> list[tuple[str, Any]]:
    """The records of any file, each with the id that it gets unless it has its own. A text file is one."""
    if (records := records_of(path)) is None:
        try:
            text = read_text(path)
        except ValueError as error:
            return [(path.name, Unreadable(str(error)))]
        records = records_in(text, path) if text.lstrip().startswith(("{", "[")) else []
        if not (shapes.is_one_chat(records) or any(map(shapes.holds_chat, records[:1]))):
            return [(path.name, text)]
    records = [records] if shapes.is_one_chat(records) else records
    return [(f"{path.stem}_{number}", record) for number, record in enumerate(records)]

"""The files that `export_spans` writes, none of which can replace other data."""

import json
from pathlib import Path
from typing import Any, Literal

from inif.base.values import dumps
from inif.io.atomic import replacing
from inif.io.spans.label_studio import LabelStudioProject
from inif.io.spans.table import Row, as_csv

ExportFormat = Literal["table", "bio", "label-studio"]

SUFFIXES: dict[str, tuple[str, ...]] = {
    "table": (".csv", ".jsonl"),
    "bio": (".jsonl",),
    "label-studio": (".json",),
}
_OWN_OPENINGS = (b'"token_start"', b'"ner_tags"', b'[{"data": {"sample_id"')
_LONGEST_LINE = 1 << 26
_DOCUMENT_SUFFIX = ".inif.json"


def check_name(path: Path, format: str) -> None:
    if format not in SUFFIXES:
        raise ValueError(f"format must be 'table', 'bio' or 'label-studio', not {format!r}")
    if path.suffix.lower() not in SUFFIXES[format] or path.name.lower().endswith(_DOCUMENT_SUFFIX):
        raise ValueError(f"{path}: for the format {format!r}, use a name such as spans{SUFFIXES[format][0]}")


def config_beside(path: Path) -> Path:
    return path.with_suffix(".config.xml")


def save_table(rows: list[Row], path: Path) -> None:
    _save(as_csv(rows) if path.suffix.lower() == ".csv" else _lines(rows), path)


def save_bio(columns: dict[str, list[Any]], path: Path) -> None:
    _save(_lines([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]), path)


def save_project(project: LabelStudioProject, path: Path) -> None:
    _save(json.dumps(project.tasks, ensure_ascii=False).encode(), path)
    with replacing(config_beside(path)) as file:
        file.write(project.config.encode())


def _lines(rows: list[Row]) -> bytes:
    return b"".join(dumps(row) + b"\n" for row in rows)


def _save(content: bytes, path: Path) -> None:
    """A judge's rows have the same kind of name, so only an earlier export is replaced."""
    if path.is_file():
        with path.open("rb") as file:
            opening = file.readline(_LONGEST_LINE)
        if opening and not any(sign in opening for sign in _OWN_OPENINGS):
            raise ValueError(
                f"{path} holds other data than exported spans; choose another name, or delete it"
            )
    with replacing(path) as file:
        file.write(content)

"""Which format a path names."""

import os
from enum import Enum
from pathlib import Path

from inif.io import other_files

PathLike = str | os.PathLike[str]


class Format(Enum):
    JSON = ".json"
    ZSTD = ".json.zst"
    ARCHIVE = ".inif"


def format_of(path: Path, compress: bool | None = None) -> Format:
    found = next((kind for kind in Format if path.name.lower().endswith(kind.value)), None)
    if found is None:
        raise ValueError(f"{path}: the name must end in .json (also .inif.json), .json.zst or .inif")
    if found is Format.JSON and compress:
        raise ValueError(f"{path}: a .json file is not compressed; for compress=True use .inif or .json.zst")
    if found is Format.ZSTD and compress is not None and not compress:
        raise ValueError(f"{path}: a .json.zst file is compressed; for compress=False use .json")
    return found


def format_to_read(path: Path, compress: bool | None = None) -> Format:
    other_files.check_name(path)
    return format_of(path, compress)


def archive_path(path: PathLike) -> Path:
    if format_of(found := as_path(path)) is not Format.ARCHIVE:
        raise ValueError(f"{found}: the name of an archive must end in .inif")
    return found


def as_path(path: PathLike) -> Path:
    # Unlike `Path.expanduser`, this takes `~draft.inif` for the name that it is.
    return Path(os.path.expanduser(path))

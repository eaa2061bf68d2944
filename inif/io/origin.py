"""Which files a document came from or wrote, so that saving it replaces nobody else's work."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from inif.samples.contents import Contents


class FileVersion(NamedTuple):
    """What tells one state of a file from another without reading it. A rename changes none of it."""

    modified_ns: int
    size: int
    inode: int

    @classmethod
    def of(cls, file: Path | int) -> Self:
        """The version of the file at a path, or behind an open descriptor."""
        status = os.stat(file)
        return cls(status.st_mtime_ns, status.st_size, status.st_ino)


def known_files(contents: Contents) -> dict[Path, FileVersion]:
    """Each file that this very object was loaded from or saved to, the latest last. A copy has none."""
    if not hasattr(contents, "_known_files"):
        object.__setattr__(contents, "_known_files", {})
    files: dict[Path, FileVersion] = object.__getattribute__(contents, "_known_files")
    return files


def remember(contents: Contents, path: Path, version: FileVersion) -> None:
    # The dict is changed in place, because an editor goes on reading it after the document has gone.
    files = known_files(contents)
    files.pop(path := path.resolve(), None)
    files[path] = version


def may_replace(contents: Contents, path: Path) -> bool:
    """Whether `path` is free, or still holds just what this document read from it or wrote to it."""
    try:
        return FileVersion.of(path) == known_files(contents).get(path.resolve())
    except FileNotFoundError:
        return True

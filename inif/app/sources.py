"""What `inif open` makes of its FILE: a document to edit, and the file that Save writes.

A converted document records what it came from. The same command therefore finds the file that it made
before, with its tags and unsaved edits, and passes over any other file that has the name.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from inif import InifDocument, example, read_info

_ORIGIN = "opened_from"
"""The key in the metadata's `extra`."""


class Opening(NamedTuple):
    source: Path | InifDocument
    target: Path
    note: str | None = None


def of_document(file: Path, output: Path | None) -> Opening:
    if output and output.exists() and not output.samefile(file):
        # This raises for a file that has to be converted, whose output may be there from last time.
        read_info(file)
        raise ValueError(f"{output} exists; open it to go on with it, or choose another output with -o")
    return Opening(file, output or file)


def of_example(output: Path | None) -> Opening:
    """Nothing is written until the first edit."""
    return _made("the example", "example", {"example": True}, example, output)


def _made(
    name: str, stem: str, origin: object, make: Callable[[], InifDocument], output: Path | None
) -> Opening:
    for target in [output] if output else _names(stem):
        if not (target.exists() or target.is_symlink()):
            document = make()
            document.metadata.extra[_ORIGIN] = origin
            return Opening(document, target)
        with suppress(ValueError, OSError):
            if read_info(target).metadata.extra.get(_ORIGIN) == origin:
                return Opening(target, target, f"Going on with {target}, which was made from {name}.")
    raise ValueError(f"{output} exists, and was not made from {name}; choose another output with -o")


def _names(stem: str) -> Iterator[Path]:
    """In the current folder, where `inif convert` writes too."""
    yield Path(f"{stem}.inif")
    yield from (Path(f"{stem}-{number}.inif") for number in count(2))

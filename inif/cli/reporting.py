"""What the commands print: one line for each result, warning or failure."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer
from pydantic import ValidationError

from inif.base.model import counted
from inif.converters.drafts import cause_of
from inif.document import InifDocument
from inif.view import summary

FAILURES = (ValueError, OSError, ImportError)


def size_of(document: InifDocument) -> str:
    return f"{counted(document.total_samples, 'sample')}, {counted(summary.token_count(document), 'token')}"


def for_each(items: dict[Path, Any], act: Callable[[Any], None]) -> None:
    """One file's failure does not stop the others, but it does set the exit status."""
    failed = False
    for path, item in items.items():
        try:
            with warnings_as_lines(path):
                act(item)
        except FAILURES as error:
            say("error", described(error), None if isinstance(error, OSError) else path)
            failed = True
    if failed:
        raise typer.Exit(1)


@contextmanager
def warnings_as_lines(path: Path) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        say("warning", str(warning.message), path)


def warn_of_unsaved_edits(path: Path) -> None:
    from inif.editor.saving.journal import journals_beside  # Other commands start sooner without it.

    if journals_beside(path):
        say("warning", "it has unsaved edits, which are left out; open it in an explorer and save", path)


def described(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return cause_of(error) if isinstance(error, ValidationError) else str(error)


def say(kind: str, message: str, path: Path | None = None) -> None:
    place = "" if path is None or message.startswith(str(path)) else f"{path}: "
    typer.echo(f"{kind}: {place}{' '.join(message.splitlines())}", err=True)

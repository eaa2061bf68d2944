"""`inif info`, `validate` and `schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from inif.cli.options import Files, Force
from inif.cli.reporting import for_each, size_of
from inif.converters import jobs
from inif.document import InifDocument
from inif.schema import get_schema, write_schema
from inif.view import summary


def info(files: Files) -> None:
    """Show a file's model, samples, tags and scores."""

    def describe(path: Path) -> None:
        rows = summary.facts(InifDocument.load(path))
        typer.echo("\n".join([str(path), *(f"  {label:<10} {value}" for label, value in rows)]))

    for_each({path: path for path in files}, describe)


def validate(files: Files) -> None:
    """Check that files are valid INIF, refs and ranges included."""

    def check(path: Path) -> None:
        typer.echo(f"{path}: valid, {size_of(InifDocument.load(path))}")

    for_each({path: path for path in files}, check)


def schema(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")
    ] = None,
    force: Force = False,
) -> None:
    """Print the JSON schema of a document."""
    if output is None:
        typer.echo(json.dumps(get_schema(), indent=2))
    else:
        jobs.check_free(output.expanduser(), force)
        output.expanduser().parent.mkdir(parents=True, exist_ok=True)
        write_schema(output)

"""`inif merge`."""

from pathlib import Path
from typing import Annotated

import typer

from inif import merging
from inif.base.model import counted
from inif.cli.options import Force, with_wildcards
from inif.cli.reporting import size_of, warn_of_unsaved_edits, warnings_as_lines
from inif.converters import jobs


def merge(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", callback=with_wildcards, help="Copies of one document, and handed-in labels."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The merged document.")],
    prefer_first: Annotated[
        bool, typer.Option("--prefer-first", help="Where extras or fields differ, keep the first file's.")
    ] = False,
    force: Force = False,
) -> None:
    """Join everybody's spans, tags and done marks into one document.

    Example: inif merge first.inif second.inif third.labels.json -o merged.inif
    """
    output = output.expanduser()
    output.parent.mkdir(parents=True, exist_ok=True)
    jobs.check_writable(output, force)
    for path in files:
        warn_of_unsaved_edits(path)
    with warnings_as_lines(output):
        merged = merging.merge(files, prefer_first=prefer_first)
    merged.save(output)
    spans = counted(sum(len(sample.spans) for sample in merged.samples), "span")
    typer.echo(f"{output}: {size_of(merged)}, {spans}, {counted(len(merged.authors), 'author')}")

"""`inif spans import` and `inif spans export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from inif.base.records import Span
from inif.base.values import dumps, plain
from inif.cli.options import STYLE, File, Force, with_wildcards
from inif.cli.reporting import for_each, say, warn_of_unsaved_edits
from inif.converters import jobs
from inif.document import InifDocument
from inif.io.atomic import replacing
from inif.io.formats import format_of
from inif.io.spans.exporting import SUFFIXES, config_beside
from inif.view.structure import is_structural

spans = typer.Typer(help="Take spans from other programs, and hand them on.", **STYLE)

Format = StrEnum("Format", {name: name for name in SUFFIXES})  # type: ignore[misc]


@spans.command("import")
def import_spans(
    file: File,
    rows: Annotated[
        list[Path],
        typer.Argument(
            metavar="ROWS",
            callback=with_wildcards,
            help="Tables (.csv, .tsv, .jsonl, .json, .parquet), Label Studio's JSON, or handed-in files.",
        ),
    ],
    by: Annotated[str | None, typer.Option(metavar="NAME", help="The author of rows that name none.")] = None,
    within: Annotated[str | None, typer.Option(metavar="TAG", help="Look for quotes only here.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: ./<stem>.labelled.*]")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="List the rows that were not taken in this .jsonl file."),
    ] = None,
    force: Force = False,
) -> None:
    """Add spans from a judge's quotes or a table.

    A row has sample_id, name, and quote or the character offsets start and end. If any row is bad, nothing
    is written.

    Example: inif spans import run.inif judge.jsonl --by judge --within reasoning
    """
    target = output.expanduser() if output else jobs.named_after(file, "labelled")
    _check_output(target, rows, force)
    format_of(target)
    if report:
        report = report.expanduser()
        _check_output(report, [file, target, *rows], force)
        if report.suffix.lower() != ".jsonl":
            raise ValueError(f"{report}: the report's name must end in .jsonl")
    document = InifDocument.load(file)
    warn_of_unsaved_edits(file)
    results = []
    for path in rows:
        try:
            results.append((path, document.import_spans(path, by, within=within)))
        except ValueError as error:
            say("error", str(error), path)
            raise typer.Exit(1) from None
    target.parent.mkdir(parents=True, exist_ok=True)
    document.save(target)
    for path, result in results:
        typer.echo(f"{path}: {result}")
    typer.echo(f"{target}: saved")
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        with replacing(report) as lines:
            for path, result in results:
                for entry in (*result.unmatched, *result.ambiguous, *result.differing):
                    lines.write(dumps(plain({"file": path, **entry})) + b"\n")


@spans.command("export")
def export_spans(
    file: File,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: ./<stem>.spans.csv]")
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="[default: label-studio for .json, otherwise table]")
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="NAME", help="Only these spans. Repeat it for several."),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this author's. Repeat it for several.")
    ] = None,
    status: Annotated[
        str, typer.Option("--status", metavar="STATUS", help="labelled, suggested, rejected or any.")
    ] = "labelled",
    unit: Annotated[
        str, typer.Option("--unit", metavar="UNIT", help="For bio: token, word or sentence.")
    ] = "token",
    within: Annotated[str | None, typer.Option(metavar="TAG", help="For bio: only this tag's units.")] = None,
    tags: Annotated[bool, typer.Option("--tags", help="Write the tags' ranges in place of spans.")] = False,
    force: Force = False,
) -> None:
    """Write spans as a table, as BIO tags or for Label Studio.

    Example: inif spans export run.inif -o judge.csv --by judge
    """
    label = {"bio": "bio", "label-studio": "tasks"}.get(format or "", "spans")
    default = Path(f"{jobs.bare_stem(file)}.{label}{SUFFIXES[format or 'table'][0]}")
    target = output.expanduser() if output else default
    written = [target, *[config_beside(target)] * (target.suffix.lower() == ".json")]
    for path in written:
        _check_output(path, [file], force)
    options: dict[str, Any] = {"format": format and format.value, "status": status, "unit": unit}

    def export(path: Path) -> None:
        document = InifDocument.load(path)
        warn_of_unsaved_edits(path)
        if tags:
            _replace_spans_with_tags(document)
        elif not any(sample.spans for sample in document.samples):
            say("warning", "it has no spans; for its tags, pass --tags", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        document.export_spans(target, names=name or None, by=by or None, within=within, **options)
        typer.echo("\n".join(f"{path}: saved" for path in written))

    for_each({file: file}, export)


def _replace_spans_with_tags(document: InifDocument) -> None:
    for sample in document.samples:
        sample.spans[:] = [
            Span(name=tag.name, positions=list(range(start, end)))
            for tag in sample.annotations
            if not (tag.is_role or tag.is_padding or is_structural(tag))
            for start, end in tag.ranges
        ]


def _check_output(output: Path, inputs: list[Path], force: bool) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is an input; choose another output")
    jobs.check_free(output, force)

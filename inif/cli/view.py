"""`inif view`."""

import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from inif.base.codebook import Codebook
from inif.cli.options import File, Force, Within
from inif.cli.reporting import size_of, warn_of_unsaved_edits
from inif.converters import jobs
from inif.document import InifDocument
from inif.io.record_files import read_json
from inif.samples.units import checked_unit
from inif.view.export.options import Lesson

_SUFFIXES = (".html", ".htm")


def view(
    file: File,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: ./<stem>.html]")
    ] = None,
    compact: Annotated[bool, typer.Option("--compact", help="Fold the side panels away.")] = False,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="[default: FILE's name]")] = None,
    color_by: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The heat map to open with, such as logprob.")
    ] = None,
    tokenizer: Annotated[
        str | None,
        typer.Option("--tokenizer", "-m", metavar="MODEL", help="Shows tokens that are raw pieces as text."),
    ] = None,
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON that maps the ids of samples to text.")
    ] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A store, whose lens and graphs are shown.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="One more for the Colour menu. Repeat for several."),
    ] = None,
    agreement: Annotated[bool, typer.Option("--agreement", help="Show how far the authors agree.")] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An author for --agreement to compare. Repeat for several."),
    ] = None,
    collect: Annotated[
        bool, typer.Option("--collect", help="Make a page to label in and hand back.")
    ] = False,
    codebook: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More names for --collect, as JSON, YAML or CSV.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="sentence, word or token, to label or to agree on.")
    ] = None,
    within: Within = None,
    force: Force = False,
) -> None:
    """Write the explorer as one HTML file that works offline, to read or to label in.

    In a terminal and without -o, it also opens the page in your browser.

    Example: inif view run.inif -o run.html --color-by logprob
    """
    if by and not agreement:
        raise ValueError("--by chooses the authors for --agreement, which was not given")
    opens = output is None and sys.stdout.isatty()
    target = output.expanduser() if output else Path(f"{jobs.bare_stem(file)}.html")
    if target.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{target}: the output's name must end in .html")
    if opens and target.exists() and not force:
        # Looking again should need no flag, and should not replace a page that was made to be shared.
        target = Path(tempfile.mkdtemp(prefix="inif-")) / target.name
    jobs.check_free(target, force)
    document = InifDocument.load(file)
    warn_of_unsaved_edits(file)
    if collect and not (codebook or document.codebook):
        raise ValueError("--collect needs the names to label with; give a file of them with --codebook")
    lesson = Lesson(notes=read_json(notes.expanduser()) if notes else None, columns=column, collect=collect)
    kind = None if unit is None else checked_unit(unit)
    if codebook:
        given = Codebook(codebook.expanduser())
        document.codebook = document.codebook.joined(given) if document.codebook else given
    if store:
        from inif.analysis import AnalysisStore  # Other commands start sooner without these.

        lesson["store"] = AnalysisStore(store)
    if agreement:
        from inif.analysis import agreement as measure

        lesson["agreement"] = measure(document, kind, within=... if within is None else within, by=by or None)
    else:
        lesson |= Lesson(unit=kind, within=within)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A file's name may say what its samples are, which those who label them should not know.
    source = None if collect else file
    document.save_html(target, compact, title, source, tokenizer, color_by=color_by, **lesson)
    typer.echo(f"{target}: {size_of(document)}")
    if opens:
        webbrowser.open(target.resolve().as_uri())

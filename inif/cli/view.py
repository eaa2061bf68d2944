"""`inif view`."""

import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from inif.cli.options import File, Force
from inif.cli.reporting import size_of
from inif.converters import jobs
from inif.document import InifDocument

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
    force: Force = False,
) -> None:
    """Write a read-only explorer as one HTML file that works offline.

    In a terminal and without -o, it also opens the page in your browser.

    Example: inif view run.inif -o run.html --color-by logprob
    """
    opens = output is None and sys.stdout.isatty()
    target = output.expanduser() if output else Path(f"{jobs.bare_stem(file)}.html")
    if target.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{target}: the output's name must end in .html")
    if opens and target.exists() and not force:
        # Looking again should need no flag, and should not replace a page that was made to be shared.
        target = Path(tempfile.mkdtemp(prefix="inif-")) / target.name
    jobs.check_free(target, force)
    document = InifDocument.load(file)
    target.parent.mkdir(parents=True, exist_ok=True)
    document.save_html(target, compact, title, file, tokenizer, color_by=color_by)
    typer.echo(f"{target}: {size_of(document)}")
    if opens:
        webbrowser.open(target.resolve().as_uri())

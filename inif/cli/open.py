"""`inif open`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from inif.base.codebook import Codebook
from inif.base.model import counted
from inif.cli.reporting import say, warnings_as_lines
from inif.io.formats import format_of
from inif.io.other_files import OtherFileError


def open_file(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="An INIF file, a log or chats. [default: the example]"),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Your name, which your spans carry.")] = None,
    codebook: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The names to review with. It needs --by.")
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option("--unit", metavar="UNIT", help="A row of the review: sentence, word or token."),
    ] = None,
    within: Annotated[
        str | None, typer.Option(metavar="TAG", help="Review only the tokens of this tag.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="MODEL", help="A Hugging Face model id or a folder, to run."),
    ] = None,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="NAME", help="To convert FILE with. [default: that of --model]")
    ] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="[default: <stem>.store beside FILE, if any]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file to save to.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every edit.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="[default: the first free from 8642]")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Read, search and tag a file in your browser. Ctrl-C stops it, and loses no edit.

    A log or a file of chats is converted first, to <stem>.inif in the current folder.

    Example: inif open run.inif --by ana --codebook codes.csv
    """
    # Imported late, so that no other command waits for the server and the editor.
    from inif.app import local, sources
    from inif.app.served_file import ServedFile
    from inif.editor.client_view import ViewOptions
    from inif.editor.edits.model_runs import ModelRunner

    file, output = file and file.expanduser(), output and output.expanduser()
    if by is None and (codebook or unit or within):
        raise ValueError("a review needs the name of whoever labels; give it with --by")
    if output:
        format_of(output)
        if not output.parent.is_dir():
            raise ValueError(f"there is no folder {output.parent}")
    options = ViewOptions(
        by=by,
        codebook=None if codebook is None else Codebook(codebook.expanduser()),
        unit=unit,
        within=within,
        model=None if model is None else ModelRunner(model),
        store=store and store.expanduser(),
        read_only=read_only,
    )

    def load(opening: sources.Opening, spelling: str | None = None) -> ServedFile:
        served = ServedFile(opening.target.absolute(), replace(options, tokenizer=spelling))
        for notice in served.keep(opening.source):
            say("warning", notice)
        if opening.note:
            typer.echo(opening.note, err=True)
        return served

    token = local.new_token()
    with local.listen(port) as listener:
        with warnings_as_lines(file or Path("the example")):
            try:
                opening = sources.of_document(file, output) if file else sources.of_example(output)
                served = load(opening, tokenizer)
            except OtherFileError as other:
                if not (file and other.converter):
                    raise
                name = tokenizer or model
                served = load(sources.of_other_file(file, other.converter, name, output, read_only=read_only))
        try:
            local.serve(served, listener, token, typer.echo, browser=not no_browser)
        finally:
            if unsaved := served.close():
                kept = f"{counted(unsaved, 'unsaved edit')} will come back"
                typer.echo(f"{kept} when {served.path.name} is next opened.", err=True)

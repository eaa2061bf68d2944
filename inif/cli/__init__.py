"""The `inif` command."""

import re
import sys
from typing import Annotated

import typer

from inif.cli import analyze, convert, files, lens, view
from inif.cli.options import STYLE
from inif.cli.reporting import FAILURES, described, say
from inif.converters.building import VERSION

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **STYLE)
app.add_typer(convert.convert, name="convert")
for _command in (view.view, files.info, files.validate, lens.lens, analyze.analyze, files.schema):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"inif-widget {VERSION}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Convert, describe, check and analyse tokenized LLM traces."""


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status. A failure is one line, without a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments in ([], ["convert"]):
        arguments = [*arguments, "--help"]
    try:
        status: int | None = app(arguments, "inif", standalone_mode=False)
    except typer.TyperException as error:
        command = context.command_path if (context := getattr(error, "ctx", None)) else "inif"
        cause = re.sub(r"(?<![.?)])$", ".", error.format_message())
        say("error", f"{cause} See '{command} --help'.")
        return error.exit_code
    except FAILURES as error:
        say("error", described(error))
        return 1
    return status or 0

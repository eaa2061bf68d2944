"""The `inif` command."""

import io
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from inif.cli import analyze, convert, files, lens, merge, spans, view
from inif.cli.open import open_file
from inif.cli.options import STYLE
from inif.cli.reporting import FAILURES, described, say
from inif.converters.building import VERSION

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **STYLE)
app.command("open")(open_file)
app.add_typer(convert.convert, name="convert")
app.add_typer(spans.spans, name="spans")
for _command in (
    view.view,
    files.info,
    files.validate,
    lens.lens,
    analyze.analyze,
    merge.merge,
    files.schema,
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"inif-widget {VERSION}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Open, convert, describe, check and analyse tokenized LLM traces."""


@contextmanager
def _stopping_as_on_ctrl_c() -> Iterator[None]:
    """A scheduler stops a job with SIGTERM, and a closed terminal with SIGHUP. Both should save its work."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays so.
    taken = [number for number in numbers if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status. A failure is one line, without a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments in ([], ["convert"], ["spans"]):
        arguments = [*arguments, "--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file a code page, which lacks most scripts.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        with _stopping_as_on_ctrl_c():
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

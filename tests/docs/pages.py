"""Each page is followed from top to bottom in an empty folder, and its text checked against the results."""

import contextlib
import io
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

from inif import cli

ROOT = Path(__file__).parents[2]
PAGES = {
    page.stem: page
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md")))
}


def blocks_of(name):
    """The language, the text and the number of lines above, for each fenced block."""
    page = PAGES[name].read_text("utf-8")
    fenced = re.finditer(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return [(block[1], block[2], page.count("\n", 0, block.start(2))) for block in fenced]


def commands_in(text):
    return [shlex.split(line, comments=True)[1:] for line in text.splitlines() if line.startswith("inif ")]


def follow(name, *, by_hand=None, **names):
    """Run a page's Python and `inif` commands, and give its variables.

    `names` are those that it leaves to the reader. `by_hand` acts for the reader before a `>>>` block.
    """
    for language, text, lines_above in blocks_of(name):
        if language == "python" and text.startswith(">>> "):
            code, _, shown = text.removeprefix(">>> ").partition("\n")
            by_hand(SimpleNamespace(**names))
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            assert printed.getvalue().strip() == shown.strip()
        elif language == "python":
            exec(compile("\n" * lines_above + text, PAGES[name], "exec"), names)
        else:
            for command in commands_in(text):
                assert cli.main(command) == 0, command
    return SimpleNamespace(**names)


def text_in(source, tag):
    return "".join(source.find(within=tag).texts)

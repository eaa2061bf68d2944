"""The command line in terminals, in pipes, under schedulers, and in shells that expand no wildcards."""

import os
import signal
import subprocess
import sys
import webbrowser
from pathlib import Path
from urllib.request import url2pathname

import pytest

from inif import InifDocument, cli
from tests.builders import document


@pytest.fixture(autouse=True)
def _two_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doc = document("abc")
    doc.annotate("東京", [(0, 1)])
    doc.save("a.inif")
    doc.save("b[1].inif")


def test_redirected_output_is_utf8_whatever_the_code_page():
    command = [sys.executable, "-c", "import inif.cli; raise SystemExit(inif.cli.main())", "info", "a.inif"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "東京" in output.decode()


def test_wildcards_are_expanded_in_files_and_nowhere_else(capsys):
    assert cli.main(["validate", "*.inif", "b[1].inif"]) == 0
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == ["a.inif", "b[1].inif"]
    assert cli.main(["view", "a*.inif", "--title", "*.inif"]) == 0
    assert "<title>*.inif</title>" in Path("a.html").read_text("utf-8")
    assert cli.main(["view", "*.inif"]) == 2
    assert "names 2 files" in capsys.readouterr().err


def test_outputs_get_their_folders():
    assert cli.main(["view", "a.inif", "-o", "new/deep/x.html"]) == 0
    assert cli.main(["schema", "-o", "other/schema.json"]) == 0
    assert Path("new/deep/x.html").is_file()
    assert Path("other/schema.json").is_file()


def test_in_a_terminal_view_opens_the_page_and_replaces_none(monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    assert cli.main(["view", "a.inif", "--title", "Shared"]) == 0
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli.main(["view", "a.inif", "-o", "other.html"]) == 0
    assert opened == []
    assert cli.main(["view", "a.inif"]) == cli.main(["view", "b[1].inif"]) == 0
    again, first = (Path(url2pathname(url.removeprefix("file://"))) for url in opened)
    assert "<title>a.inif</title>" in again.read_text("utf-8")
    assert "<title>Shared</title>" in Path("a.html").read_text("utf-8")
    assert first == tmp_path / "b[1].html"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_being_told_to_stop_is_like_ctrl_c(monkeypatch, number):
    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(InifDocument, "load", lambda _: signal.raise_signal(number))
    assert cli.main(["info", "a.inif"]) == 130
    assert signal.signal(number, before) is signal.SIG_DFL

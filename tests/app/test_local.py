"""The server of `inif open`, as a process of its own."""

import http.client
import resource
import shutil
import signal
import socket
import stat
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
import websocket

from benchmarks.app_server import inif_open
from inif import cli
from inif.app.handlers import MAX_MESSAGE_BYTES
from tests.app.tabs import Tab, socket_of, tagged
from tests.editor.page import Refused
from tests.widget.documents import cities

TOKEN = "a secret of the user's own"


@pytest.fixture
def folder(tmp_path):
    cities().save(tmp_path / "run.inif")
    return tmp_path


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    cities().save(folder / "<b>.inif")
    shutil.copy(folder / "<b>.inif", folder / "other.inif")
    with inif_open(folder, "<b>.inif", "--read-only", settings={"INIF_TOKEN": TOKEN}) as server:
        yield server


def get(server, target, method="GET", **headers):
    address = urlsplit(server.address)
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    connection.request(method, target.replace("TOKEN", address.query), headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def test_it_listens_on_loopback_and_serves_a_page_that_leaks_nothing(reader):
    listening = [it for it in psutil.Process(reader.process.pid).net_connections() if it.status == "LISTEN"]
    assert [it.laddr.ip for it in listening] == ["127.0.0.1"]
    status, page, headers = get(reader, "/?TOKEN")
    assert (status, headers["Referrer-Policy"], headers["Set-Cookie"]) == (200, "no-referrer", None)
    assert "<title>&lt;b&gt;.inif</title>" in page
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert get(reader, "/app.js?TOKEN", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200


@pytest.mark.parametrize("path", ["/", "/app.js", "/socket", "/other.inif"])
def test_nobody_comes_in_without_the_secret_or_from_elsewhere(reader, path):
    for query in ("", "?token=", "?token=wrong", "?token=%ff", "?TOKENx"):
        assert get(reader, path + query)[0] == 403
    assert get(reader, f"{path}?TOKEN", Host="elsewhere.example")[0] == 403
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null"):
        assert get(reader, f"{path}?TOKEN", Origin=origin)[0] == 403


def test_nor_does_anybody_on_the_socket(reader):
    url = socket_of(reader.address)
    elsewhere = {"origin": "http://elsewhere.example"}
    for target, options in (
        (url.partition("?")[0], {}),
        (url, elsewhere),
        (url, elsewhere | {"host": "elsewhere.example"}),
    ):
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            Tab(target, **options)


def test_no_request_reaches_another_file_or_a_model(reader):
    for path in ("/other.inif", "/socket/other.inif", "/../other.inif", "/app.js/../widget.js"):
        assert get(reader, f"{path}?TOKEN")[0] == 404
    assert get(reader, "/?TOKEN", "DELETE")[0] == 405
    tab = Tab(f"{socket_of(reader.address)}&path=other.inif")
    assert tab.part("saving")["name"] == "<b>.inif"
    with pytest.raises(Refused, match="Extra inputs"):
        tab.request("save", path="other.inif")
    with pytest.raises(Refused, match="Extra inputs"):
        tab.request("compute_lens", target=tab.place(), model="other")


def test_read_only_is_enforced_by_the_server(reader):
    tab = Tab(socket_of(reader.address))
    for kind, fields in (("tag", {"target": tab.place((0, 1)), "name": "x"}), ("save", {}), ("discard", {})):
        with pytest.raises(Refused, match="read-only"):
            tab.request(kind, **fields)


def test_a_malformed_message_is_explained_and_a_huge_one_ends_only_its_socket(reader):
    tab, other = Tab(socket_of(reader.address)), Tab(socket_of(reader.address))
    for text, cause in (
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("{}", "type"),
        (b"\xff", "not JSON"),
    ):
        (tab.socket.send if isinstance(text, str) else tab.socket.send_binary)(text)
        assert cause in tab.wait_for("refused")["error"]
    assert tab.edits == 0
    # Only the frame's header, which is all that the server reads of it.
    tab.socket.sock.sendall(b"\x81\xff" + (MAX_MESSAGE_BYTES + 1).to_bytes(8))
    assert tab.socket.recv_frame().data == (1009).to_bytes(2) + b"message too big"
    assert other.edits == 0


def test_ctrl_c_keeps_the_edits_and_the_only_output_is_the_address(folder):
    with inif_open(folder, "run.inif") as server:
        Tab(socket_of(server.address)).tag("mine", (1, 3))
        server.process.send_signal(signal.SIGINT)
        output, errors = server.process.communicate(timeout=60)
    assert (output, server.process.returncode) == ("", 130)
    assert errors.strip() == "1 unsaved edit will come back when run.inif is next opened."
    with inif_open(folder, "run.inif") as server:
        tab = Tab(socket_of(server.address))
        assert tab.part("saving")["restored"] == 1
        tab.request("save")
    assert tagged(folder / "run.inif", "mine") == [(1, 3)]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_on_a_full_disk_no_edit_is_confirmed_that_would_be_lost(folder):
    before = (folder / "run.inif").read_bytes()
    with inif_open(folder, "run.inif") as server:
        tab = Tab(socket_of(server.address))
        tab.tag("kept", (0, 1))
        [journal] = folder.glob("*.journal")
        room = journal.stat().st_size + 20, resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, room)
        with pytest.raises(
            Refused, match=r"not done, because nothing can be written beside run\.inif: File too"
        ):
            tab.tag("refused", (1, 2))
        with pytest.raises(Refused, match=r"File too large.*run\.inif"):
            tab.request("save")
        assert "refused" not in tab.part("catalog")["annotations"]
    assert (folder / "run.inif").read_bytes() == before
    with inif_open(folder, "run.inif") as server:
        tab = Tab(socket_of(server.address))
        assert (tab.edits, tab.part("saving")["kept"]) == (1, [])


def test_the_browser_is_given_a_private_file_and_not_the_secret(folder):
    program = folder / "browser"
    program.write_text('#!/bin/sh\necho "$@" > given.tmp; mv given.tmp given\n')
    program.chmod(0o700)
    settings = {"BROWSER": str(program), "TMPDIR": str(folder)}
    with inif_open(folder, "run.inif", browser=True, settings=settings) as server:
        deadline = time.monotonic() + 60
        while not (folder / "given").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        page = Path(url2pathname((folder / "given").read_text().strip().removeprefix("file://")))
        assert server.address in page.read_text()
        assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700


def test_a_mistake_is_one_line_and_starts_no_server(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    Path("broken.inif").write_text("no archive")
    Path("page.html").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for arguments, cause in {
            f"run.inif --port {port}": f"port {port} is in use; choose another with --port",
            "missing.inif": "missing.inif: No such file",
            "missing.jsonl": "missing.jsonl: No such file",
            "broken.inif": "not an INIF archive",
            "page.html": "is a web page",
            "run.inif --unit word": "--by",
            "run.inif --store nowhere": "nowhere",
            "run.inif -o broken.inif": "broken.inif exists",
            "run.inif -o run.txt": "the name must end in",
            "run.inif -o nowhere/run.inif": "there is no folder nowhere",
        }.items():
            assert cli.main(["open", "--no-browser", "--port=0", *arguments.split()]) == 1
            output, errors = capsys.readouterr()
            assert (output, errors.count("\n"), cause in errors) == ("", 1, True), errors
    monkeypatch.setenv("INIF_TOKEN", "short")
    assert cli.main(["open", "run.inif"]) == 1
    assert "too easy to guess" in capsys.readouterr().err

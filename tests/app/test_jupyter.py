"""The extension of Jupyter's server obeys that server's login, authorizer and root folder."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
import websocket
from jupyter_server.auth import Authorizer

from benchmarks.lab_server import jupyter_lab
from tests.app.tabs import Tab, tagged
from tests.editor.page import Refused
from tests.widget.documents import cities


class ByHeader(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return f"{action} {resource}" != handler.request.headers.get("Denied")


@pytest.fixture(scope="module")
def server():
    options = "--ServerApp.base_url=/hub/", "--ServerApp.authorizer_class=tests.app.test_jupyter.ByHeader"
    with jupyter_lab(*options) as server:
        for name in ("run.inif", ".hidden.inif", ".git/run.inif", "../outside.inif"):
            (server.root / name).parent.mkdir(exist_ok=True)
            cities().save(server.root / name)
        yield server


def tab_of(server, name, returning="", **options):
    return Tab(f"{server.url}/inif/socket/{name}?token={server.token}&tab={returning}", **options)


def request(server, method, path, body=None):
    address = urlsplit(server.url)
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    connection.request(method, address.path + path, body and json.dumps(body))
    return connection.getresponse()


def refused(status):
    return pytest.raises(websocket.WebSocketBadStatusException, match=f"status {status}")


def test_it_needs_the_login_and_the_own_origin(server):
    assert request(server, "GET", "/inif/app.js").headers["Location"].startswith("/hub/login")
    bundle = request(server, "GET", f"/inif/app.js?token={server.token}")
    assert bundle.status == 200
    url, cookie = f"{server.url}/inif/socket/run.inif", bundle.headers["Set-Cookie"].partition(";")[0]
    assert Tab(url, cookie=cookie).edits == 0
    for options in ({}, {"cookie": cookie, "origin": "http://elsewhere.example"}):
        with refused(403):
            Tab(url, **options)
    with refused(403):
        tab_of(server, "run.inif", host="elsewhere.example")


def test_it_serves_only_what_the_file_browser_shows(server):
    outside = str(server.root.parent / "outside.inif")
    for name in (
        "../outside.inif",
        "%2E%2E%2Foutside.inif",
        outside,
        ".hidden.inif",
        ".git/run.inif",
        "no.inif",
    ):
        with refused(404):
            tab_of(server, name)


def test_the_authorizer_decides_who_reads_and_who_writes(server):
    with refused(403):
        tab_of(server, "run.inif", header={"Denied": "read contents"})
    writer = tab_of(server, "run.inif")
    reader = tab_of(server, "run.inif", writer.id, header={"Denied": "write contents"})
    assert reader.id != writer.id
    with pytest.raises(Refused, match="read-only"):
        reader.tag("mine", (0, 1))


def test_unsaved_edits_follow_a_renamed_folder_and_a_renamed_file_that_is_closed(server):
    def rename(old, new):
        assert (
            request(server, "PATCH", f"/api/contents/{old}?token={server.token}", {"path": new}).status == 200
        )

    (server.root / "old").mkdir()
    cities().save(server.root / "old" / "a.inif")
    tab = tab_of(server, "old/a.inif")
    tab.tag("mine", (1, 2))
    rename("old", "new")
    with pytest.raises(EOFError):
        tab.wait_for("nothing")
    rename("new/a.inif", "b.inif")
    tab_of(server, "b.inif").request("save")
    assert tagged(server.root / "b.inif", "mine") == [(1, 2)]
    assert not list(server.root.rglob("*.journal"))


def test_a_tab_comes_back_to_a_file_that_has_vanished_and_saves_it(server):
    cities().save(path := server.root / "gone.inif")
    tab = tab_of(server, "gone.inif")
    tab.tag("mine", (1, 2))
    path.unlink()
    back = tab_of(server, "gone.inif", tab.id, client="other")
    assert (back.id, back.notices) == (
        tab.id,
        ["gone.inif has been moved or deleted. Save writes it again, with your edits."],
    )
    back.request("save")
    assert tagged(path, "mine") == [(1, 2)]

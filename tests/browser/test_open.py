"""`inif open`, as somebody uses it who writes no Python."""

import re
import signal
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.app_server import inif_open
from benchmarks.lab import View
from tests.app.tabs import tagged
from tests.widget.documents import cities

# Keeps the page's sockets within reach, and can swallow what the server sends on them.
SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    sockets.push(this);
    this.addEventListener("message", (event) => this.isDeaf && event.stopImmediatePropagation());
  }
};
"""


@pytest.fixture
def start(tmp_path):
    cities().save(tmp_path / "run.inif")
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(inif_open(tmp_path, "run.inif", *arguments))


@pytest.fixture
def visit(browser):
    """Opens tabs of one browser. A script error, or anything that the policy blocks, fails the test."""
    expect.set_options(timeout=30_000)
    errors = []
    context = browser.new_context(viewport={"width": 1300, "height": 800}, color_scheme="dark")
    context.add_init_script(SOCKETS)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))

    def visit(address):
        page = context.new_page()
        page.goto(address)
        view = View(page.locator(".inif-explorer"))
        view.settle()
        return view

    yield visit
    context.close()
    assert not errors


def tag(view, position, name):
    view.token(position).click()
    view.tag(name)
    view.settle()


def test_a_tag_outlasts_a_killed_server_and_is_saved(start, visit, tmp_path):
    server = start()
    view = visit(server.address)
    assert view.root.bounding_box() == {"x": 0, "y": 0, "width": 1300, "height": 800}
    expect(view.root).to_have_css("background-color", "rgb(18, 18, 18)")
    expect(view.page).to_have_title("run.inif · inif")
    tag(view, 2, "mine")
    expect(view.page).to_have_title("● run.inif · inif")
    expect(view.page).to_have_url(re.compile(r"pos=2$"))

    server.process.send_signal(signal.SIGSTOP)
    view.tag("unconfirmed")
    expect(view.status).to_contain_text("1 edit pending")
    server.kill()
    expect(view.status).to_contain_text("Disconnected. Waiting for the server")
    again = start(f"--port={urlsplit(server.address).port}")
    assert again.address != server.address
    new = visit(again.address)
    expect(new.root).to_contain_text("Restored 1 edit")
    # The old tab learns the new secret, and comes back at its place.
    view.settle()
    expect(view.root).to_contain_text("1 token selected [2, 3)")
    expect(view.alert).to_contain_text("The server stopped with 1 edit not confirmed")
    view.page.bring_to_front()
    tag(view, 4, "mine")
    view.press("Control+s")
    expect(new.status).to_contain_text("saved to run.inif")
    expect(view.page).to_have_title("run.inif · inif")
    assert tagged(tmp_path / "run.inif", "mine") == [(2, 3), (4, 5)]
    assert [path.name for path in tmp_path.iterdir()] == ["run.inif"]


def test_two_tabs_have_their_own_places_and_a_lost_reply_repeats_no_edit(start, visit):
    address, second_id = start().address, cities().samples[1].id
    other = visit(f"{address}#sample={second_id}&pos=1:3")
    expect(other.root).to_contain_text("2 tokens selected [1, 3)")
    view = visit(address)
    tag(view, 0, "first")
    view.token(2).click()
    view.settle()

    view.page.evaluate("sockets[0].isDeaf = true")
    view.tag("second")
    expect(other.status).to_contain_text("2 edits not saved")
    expect(view.status).to_contain_text("1 edit pending")
    view.page.evaluate("sockets[0].close(3000)")
    view.settle()
    expect(view.underlines("second")).to_have_count(1)
    expect(view.status).to_contain_text("2 edits not saved")
    expect(view.alert).to_have_count(0)
    expect(other.root).to_contain_text("2 tokens selected [1, 3)")

    view.page.evaluate("(id) => { location.hash = `sample=${id}&pos=0` }", second_id)
    expect(view.root).to_contain_text("1 token selected [0, 1)")
    view.page.evaluate("location.hash = 'sample=nowhere'")
    expect(view.alert).to_contain_text("“nowhere”, which is not here")

"""INIF files in tabs of JupyterLab, with no kernel. The server has a base URL, as on a hub."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.lab import View
from benchmarks.lab_server import jupyter_lab
from inif import InifDocument
from tests.app.tabs import tagged
from tests.widget.documents import cities

DIRTY = re.compile("jp-mod-dirty")


class Lab:
    def __init__(self, server, page):
        self.server, self.page, self.root = server, page, server.root
        self.view = View(page.locator(".jp-MainAreaWidget:not(.lm-mod-hidden) .inif-explorer"))
        self.tab = page.locator("#jp-main-dock-panel .lm-TabBar-tab.lm-mod-current")

    def command(self, name, **arguments):
        """It does not wait, because the command may ask a question."""
        self.page.evaluate(
            "([name, args]) => void jupyterapp.commands.execute(name, args)", [name, arguments]
        )

    def open(self, name):
        if not (self.root / name).exists():
            cities().save(self.root / name)
        self.command("filebrowser:refresh")
        self.page.locator(".jp-DirListing-item").get_by_text(name, exact=True).dblclick()
        expect(self.tab).to_have_text(name)
        return self.view

    def tag(self, position):
        self.view.settle()
        self.view.token(position).click()
        self.view.tag("mine")
        self.view.settle()
        expect(self.tab).to_have_class(DIRTY)

    def close(self, answer=None):
        name = self.tab.inner_text()
        self.tab.locator(".lm-TabBar-tabCloseIcon").click()
        if answer:
            self.page.locator(".jp-Dialog-button", has_text=answer).click()
        if answer != "Cancel":
            expect(self.tab).not_to_have_text(name)


@pytest.fixture(scope="module")
def lab(browser):
    expect.set_options(timeout=30_000)
    with jupyter_lab("--ServerApp.base_url=/user/a.b/") as server:
        context = browser.new_context(viewport={"width": 1400, "height": 900})
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{server.url}/lab?token={server.token}")
        page.wait_for_function("window.jupyterapp?.restored && !document.getElementById('jupyterlab-splash')")
        yield Lab(server, page)
        context.close()


def test_a_tag_outlasts_a_killed_server_and_a_reload_and_is_saved(lab):
    requests = []
    lab.page.on("request", lambda request: requests.append(request))
    view = lab.open("run.inif")
    expect(lab.tab.locator('[data-icon="inif-widget:file"]')).to_be_visible()
    lab.tag(2)

    lab.server.kill()
    expect(view.status).to_contain_text("Disconnected")
    lab.server.start()
    expect(view.root).to_contain_text("Restored 1 edit")
    expect(view.root).to_contain_text("1 token selected [2, 3)")
    with lab.page.expect_response(lambda it: "/workspaces/" in it.url and it.request.method == "PUT"):
        lab.command("application:toggle-right-area")
    lab.page.reload()
    expect(view.root).to_contain_text("Restored 1 edit")
    lab.tag(4)
    view.press("Control+s")
    expect(lab.tab).not_to_have_class(DIRTY)
    assert tagged(lab.root / "run.inif", "mine") == [(2, 3), (4, 5)]
    lab.close()

    assert [path.name for path in lab.root.rglob("*") if path.is_file()] == ["run.inif"]
    for_file = [it for it in requests if re.search(r"/(contents|files)/run\.inif(\?|$)", it.url)]
    assert {(it.method, "content=0" in it.url) for it in for_file} == {("GET", True)}
    assert not [it for it in requests if it.method == "POST" and re.search("/(sessions|kernels)", it.url)]


def test_closing_asks_and_unsaved_edits_follow_a_rename(lab):
    view = lab.open("a.v2.inif.json")
    lab.tag(1)
    lab.close("Discard")
    lab.open("a.v2.inif.json")
    expect(view.status).to_contain_text("saved to a.v2.inif.json")
    expect(lab.tab).not_to_have_class(DIRTY)

    lab.tag(3)
    lab.close("Cancel")
    lab.page.evaluate("jupyterapp.serviceManager.contents.rename('a.v2.inif.json', 'b #?%.inif.json')")
    expect(view.root).to_contain_text("Restored 1 edit that had not been saved to b #?%.inif.json")
    lab.close("Save")
    assert tagged(lab.root / "b #?%.inif.json", "mine") == [(3, 4)]
    assert not list(lab.root.glob("a.v2*"))


def test_a_file_that_has_changed_is_kept_and_the_tab_goes_on_with_the_copy(lab):
    view = lab.open("c.inif.json.zst")
    lab.tag(1)
    theirs = InifDocument.load(lab.root / "c.inif.json.zst")
    theirs.samples[0].annotate("theirs", [(0, 1)])
    theirs.save(lab.root / "c.inif.json.zst")
    lab.command("docmanager:save-as")
    expect(view.alert).to_contain_text("duplicate it in the file browser")
    lab.command("docmanager:save")
    view.button("Save as c-2.inif.json.zst").click()
    expect(lab.tab).to_have_text("c-2.inif.json.zst")
    expect(lab.page.locator(".inif-explorer")).to_have_count(1)
    assert tagged(lab.root / "c.inif.json.zst", "theirs") == [(0, 1)]
    assert tagged(lab.root / "c-2.inif.json.zst", "mine") == [(1, 2)]

    lab.tag(3)
    lab.command("docmanager:reload")
    lab.page.locator(".jp-Dialog-button", has_text="Reload").click()
    expect(view.status).to_contain_text("Connected · saved to c-2")
    lab.close()


def test_a_file_that_is_no_document_says_why(lab):
    (lab.root / "broken.inif").write_text("no archive")
    lab.open("broken.inif")
    expect(lab.page.locator(".inif-served").get_by_role("alert")).to_contain_text("not an INIF archive")
    cities().save(lab.root / "broken.inif")
    lab.page.get_by_role("button", name="Try again").click()
    lab.view.settle()
    lab.close()


def test_open_in_a_notebook_writes_the_cell_and_hands_over_the_edits(lab):
    lab.open('~it\'s "+1+".inif')
    lab.tag(1)
    lab.page.get_by_role("button", name="Open in a notebook").click()
    expect(lab.tab).to_have_text("Untitled.ipynb")
    expect(lab.page.locator(".inif-served")).to_have_count(0)
    expect(lab.page.get_by_role("button", name="| Idle")).to_be_visible()
    lab.command("notebook:run-all-cells")
    expect(lab.view.root).to_contain_text('Restored 1 edit that had not been saved to ~it\'s "+1+".inif')

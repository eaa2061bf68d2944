import struct

import pytest
from selenium.webdriver import ActionChains, Keys

import inif
from benchmarks.app_server import inif_open
from tests.browser.conftest import IMPORTS
from tests.browser.firefox.driver import FirefoxNotebook, firefox
from tests.browser.firefox.relay import Relay
from tests.widget.documents import cities

TAGS = "{tag.name: tag.ranges for tag in w.sample.annotations}"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("downloads")) as window:
        yield window


@pytest.fixture(scope="module")
def relay(server):
    with Relay(int(server.url.rpartition(":")[2])) as relay:
        yield relay


@pytest.fixture(scope="module")
def lab(server, window, relay):
    return FirefoxNotebook(server, window, relay.url)


@pytest.fixture
def notebook(lab, window, request):
    lab.clear()
    lab.execute(IMPORTS)
    name = f"{request.node.name}.inif"
    lab.run(f"path = {name!r}; cities().save(path); w = Explorer(path, labels=['city']); w")
    window.settle()
    return lab


@pytest.fixture
def tab(window):
    """A second tab, since leaving JupyterLab would end its session."""
    first = window.driver.current_window_handle
    window.driver.switch_to.new_window("tab")
    yield window
    window.driver.close()
    window.driver.switch_to.window(first)


def test_select_tag_search_and_save_in_a_notebook(notebook, window):
    window.drag(1, 2)
    window.tag("landmark")
    window.type("/", "Paris")
    window.shows(".inif-count", "3")
    window.one('[aria-label="Tag for all matches"]').send_keys("city", Keys.ENTER)
    window.shows(".inif-sync", "2 edits not saved")
    assert notebook.value(TAGS) == {"landmark": [(1, 3)], "city": [(6, 7), (10, 11)]}
    line, first, last = (
        window.one('.inif-underline[title^="landmark"]').rect,
        window.token(1).rect,
        window.token(2).rect,
    )
    assert line["x"] == pytest.approx(first["x"], abs=3)
    assert line["x"] + line["width"] == pytest.approx(last["x"] + last["width"], abs=3)
    window.click("Save")
    window.shows(".inif-sync", "saved to")
    assert notebook.value("inif.InifDocument.load(path) == w.document")


def test_cmd_keys_do_what_ctrl_keys_do(notebook, window):
    window.token(1).click()
    ActionChains(window.driver).key_down(Keys.META).click(window.token(6)).key_up(Keys.META).perform()
    window.type("1")
    window.settle()
    assert notebook.value(TAGS) == {"city": [(1, 2), (6, 7)]}
    window.type("z", holding=[Keys.META])
    window.settle()
    assert notebook.value(TAGS) == {}
    window.type("z", holding=[Keys.META, Keys.SHIFT])
    window.type("a", holding=[Keys.META])
    window.settle()
    assert notebook.value(f"{TAGS}, w.selection") == ({"city": [(1, 2), (6, 7)]}, [(0, 17)])


def test_enter_and_escape_belong_to_the_input_method_while_it_composes(notebook, window):
    window.token(6).click()
    window.type("t")
    box = window.one('[aria-label="Tag name"]')
    for step, text, typed in [
        ("compose", "ぱり", "ぱり"),
        ("cancel", "", ""),
        ("compose", "とし", "とし"),
        ("commit", "都市", "都市"),
    ]:
        window.input_method(step, text)
        window.until(lambda typed=typed: box.get_property("value") == typed)
    assert notebook.value(TAGS) == {}
    window.type(Keys.ENTER)
    window.settle()
    assert notebook.value(TAGS) == {"都市": [(6, 7)]}


def test_an_edit_made_while_the_connection_is_down_lands_once(notebook, window, relay):
    window.token(6).click()
    window.settle()
    with relay.cut():
        window.type("s", "answer", Keys.ENTER)
        window.one('.inif-sync:not([data-state="synced"])')
    window.shows(".inif-sync", "1 edit not saved")
    window.settle()
    assert notebook.value("[(span.name, span.positions) for span in w.sample.spans]") == [("answer", [6])]


def test_inif_open_tags_and_saves(tab, tmp_path):
    cities().save(tmp_path / "run.inif")
    with inif_open(tmp_path, "run.inif") as command:
        tab.driver.get(command.address)
        tab.drag(1, 2)
        tab.tag("landmark")
        tab.type("s", holding=[Keys.META])
        tab.shows(".inif-sync", "saved to")
    assert inif.InifDocument.load(tmp_path / "run.inif").samples[0].annotation_ranges("landmark") == [(1, 3)]


def test_an_export_shows_tokens_and_the_lens_searches_and_saves_a_figure(tab, tmp_path):
    doc = inif.example()
    doc.save_html(tmp_path / "page.html")
    tab.driver.get((tmp_path / "page.html").as_uri())
    [(_, start, _), *_] = doc.samples[0].find(" Tower")
    assert tab.token(start).text.strip() == "Tower"
    tab.token(start).click()
    top = doc.samples[0].get_extras("logit_lens")[start]["layer_0"]["top_k"][0]["token"]
    tab.shows(f'[data-layer="0"] [data-column="{start}"]', top.strip())
    tab.type("/", "Tower")
    tab.shows(".inif-count", str(len(doc.find("Tower"))))
    tab.one('[aria-label="Save figure"]').click()
    tab.one('[aria-label$="as PNG"]').click()
    picture = tab.downloaded("*.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert struct.unpack(">I", picture[16:20])[0] > 1000

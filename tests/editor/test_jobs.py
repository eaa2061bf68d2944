"""A long job reports progress, can be stopped, and holds up nobody else."""

import queue
import threading

import pytest

from inif.editor import jobs
from tests.editor.page import Page, Refused

QUERY = {"mode": "predicate", "text": "slow", "everywhere": True, "within": None}


@pytest.fixture
def slow(doc):
    """A page whose search waits for `page.go`, on a host whose loop the test turns."""
    loop, go = queue.SimpleQueue(), threading.Event()
    predicates = {"slow": lambda token: go.wait() and token.token == " Paris"}
    page = Page(doc, schedule=loop.put, predicates=predicates)
    page.go, page.loop, page.searching = go, loop, page.start("search", query=QUERY)
    yield page
    go.set()


def progress(page):
    return [content["progress"] for content, _ in page.received if content["type"] == "progress"][-1]


def test_requests_wait_in_order_behind_a_job_while_another_view_edits(doc, slow):
    target = {"query": QUERY, "sample": None, "search": None, "only": False, "listed": []}
    tagging = slow.start("tag", target=target, name="city")
    assert progress(slow)["task"] == "Searching"
    other = threading.Thread(target=lambda: Page(doc).tag("meanwhile", (0, 1)))
    other.start()
    other.join()
    assert [tag["name"] for tag in slow.part("annotations")["tags"]] == ["meanwhile"]
    slow.go.set()
    slow.loop.get(timeout=60)()
    assert slow.reply(tagging).startswith("Done: Tag 3 matches")
    assert progress(slow) is None


def test_a_long_save_shows_its_progress_and_can_be_stopped(doc, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "_PATIENCE_SECONDS", 0)
    doc.save(path := tmp_path / "run.inif")
    page = Page(doc, save_to=path)
    page.request("save")
    *shown, last = [content["progress"] for content, _ in page.received if content["type"] == "progress"]
    assert (shown[-1]["task"], last) == ("Saving run.inif", None)
    assert shown[0]["done"] < shown[-1]["done"] == shown[-1]["total"]
    page.tag("unsaved", (0, 1))
    before, own = path.read_bytes(), page.connection.view.jobs
    own.on_progress = lambda: own.progress and own.stop()
    with pytest.raises(Refused, match="Stopped"):
        page.request("save")
    assert path.read_bytes() == before


def test_stop_answers_at_once_even_if_a_single_call_hangs(slow):
    slow.post({"type": "stop", "client": "page"})
    slow.reply(slow.searching)
    assert (slow.part("hits")["error"]["message"], progress(slow)) == ("The search was stopped.", None)
    with pytest.raises(Refused, match="stopped"):
        slow.request("tag", target=slow.ticked(), name="city")
    assert slow.search("Paris")["count"] == 3


def test_a_search_starts_again_if_the_document_changes_under_it(doc, slow):
    del doc.samples[0]
    slow.after_python()
    slow.go.set()
    slow.loop.get(timeout=60)()
    assert slow.part("hits")["count"] == 1


def test_a_bug_is_logged_with_its_traceback(doc, caplog):
    page = Page(doc, predicates={"broken": lambda token: 1 / 0})
    assert "ZeroDivisionError" in page.search("broken", "predicate")["error"]["message"]
    assert "1 / 0" in caplog.text

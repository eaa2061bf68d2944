"""Tabs that come and go, with no socket between them and their file."""

import json
import os
import queue
import threading

import pytest

from inif import InifDocument
from inif.app import served_file
from inif.app.served_file import ServedFile
from inif.editor.client_view import ViewOptions
from tests.app.tabs import TabBase, Unopened, tagged
from tests.editor.page import Refused
from tests.widget.documents import cities


class Tab(TabBase):
    def __init__(self, file, returning=None, client="page"):
        self.file, self._messages = file, queue.Queue()
        file.attach(self, returning, may_write=True)
        super().__init__(client)

    def send(self, message, buffers):
        self._messages.put((message, buffers))

    def hang_up(self):
        self._messages.put(None)

    def post(self, message):
        self.file.receive(self, json.dumps(message))

    def next_message(self):
        return self._messages.get(timeout=60)


@pytest.fixture
def path(tmp_path):
    cities().save(tmp_path / "run.inif")
    return tmp_path / "run.inif"


@pytest.fixture
def file(path):
    yield (file := ServedFile(path, ViewOptions()))
    file.close()


def test_tabs_share_edits_and_undo_but_not_their_place(file):
    first, second = Tab(file), Tab(file)
    second.request("show", sample=second.key(1), ranges=[[1, 2]])
    first.tag("mine", (0, 1))
    assert second.edits == 1
    assert [tab.part("status")["view"]["selection"] for tab in (first, second)] == [[], [[1, 2]]]
    second.request("undo")
    assert first.edits == 0


def test_a_tab_that_comes_back_in_time_has_no_request_run_twice(file, monkeypatch):
    tab = Tab(file)
    body = {"kind": "add_span", "target": tab.place((0, 2)), "name": "mine"}
    tab.post_request(1, body)
    file.detach(tab, "lost")
    back = Tab(file, tab.id)
    back.post_request(1, body)
    assert (back.id, "error" in back.wait_for("reply"), back.edits) == (tab.id, False, 1)

    monkeypatch.setattr(served_file, "_RETURN_SECONDS", 0)
    monkeypatch.setattr(threading.Timer, "start", threading.Timer.run)
    witness = Tab(file)
    file.detach(back, "lost")
    witness.catch_up()
    late = Tab(file, tab.id)
    assert (late.id != tab.id, late.edits) == (True, 1)


def test_only_the_last_tab_can_discard_by_closing(file, path):
    first, second = Tab(file), Tab(file)
    first.tag("mine", (0, 1))
    file.detach(first, "discarding")
    assert second.edits == 1
    file.detach(second, "closed")
    again = Tab(file)
    assert again.part("saving")["restored"] == 1
    file.detach(again, "discarding")
    assert Tab(file).edits == 0
    assert os.listdir(path.parent) == ["run.inif"]


def test_a_new_tab_shows_a_file_that_has_changed_unless_there_are_edits(file, path):
    def change(name):
        document = InifDocument.load(path)
        document.samples[0].annotate(name, [(0, 1)])
        document.save(path)

    old = Tab(file)
    change("first")
    new = Tab(file)
    assert "first" in new.part("catalog")["annotations"]
    with pytest.raises(EOFError):
        old.wait_for("nothing")
    new.tag("mine", (0, 1))
    change("second")
    assert {"mine", "second"} & set(Tab(file).part("catalog")["annotations"]) == {"mine"}

    new.request("save")
    new.request("save", answer="copy")
    assert Tab(file).part("saving")["name"] == file.path.name == "run-2.inif"
    assert (tagged(path, "second"), tagged(file.path, "mine")) == ([(0, 1)], [(0, 1)])


def test_a_folder_that_cannot_be_written_to_opens_read_only(file, monkeypatch):
    # The tests may run as root, who can write anywhere.
    monkeypatch.setattr(os, "access", lambda *_: False)
    tab = Tab(file)
    assert "read-only here, because its folder cannot be written to" in tab.notices[0]
    with pytest.raises(Refused, match="read-only"):
        tab.tag("mine", (0, 1))


def test_the_number_of_tabs_is_limited(file, monkeypatch):
    monkeypatch.setattr(served_file, "MAX_TABS", 1)
    Tab(file)
    with pytest.raises(Unopened, match="close one of them"):
        Tab(file)


def test_long_work_holds_up_neither_its_caller_nor_another_file(file, path, monkeypatch):
    cities().save(other := path.with_name("other.inif"))
    tab, go_on = Tab(file), threading.Event()
    monkeypatch.setattr(InifDocument, "save", lambda *_, **__: go_on.wait(60))
    seq = tab.start("save")
    Tab(ServedFile(other, ViewOptions())).tag("mine", (0, 1))
    assert not any(message["type"] == "reply" for message, _ in list(tab._messages.queue))
    go_on.set()
    assert tab.reply(seq) == "Saved run.inif"


def test_a_long_search_reports_progress_and_holds_up_no_other_tab(path):
    go_on = threading.Event()
    file = ServedFile(path, ViewOptions(predicates={"slow": lambda _: go_on.wait(60)}))
    searching, other = Tab(file), Tab(file)
    seq = searching.start("search", query={"mode": "predicate", "text": "slow"})
    assert searching.wait_for("progress")["progress"]
    other.request("show", sample=other.key(1), ranges=[])
    go_on.set()
    searching.reply(seq)
    assert searching.part("hits")["count"] > 0

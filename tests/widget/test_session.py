"""Nothing is lost or misplaced in a long random session. tests/browser has the same one in JupyterLab."""

import json
import math
import uuid
from contextlib import suppress

import pytest

from inif_widget import Explorer
from inif_widget.kernel_events import EVENTS
from tests.widget.browser import Browser, Refused
from tests.widget.session.cells import SETUP
from tests.widget.session.plain import Believed
from tests.widget.session.walk import SEEDS, Session, positions_in


class Driver:
    """Holds requests back while a cell runs, as a kernel does."""

    def __init__(self, path):
        self.path = path
        self.names = {}
        exec(SETUP, self.names)
        self.explorer = Explorer(self.names["doc"], color_by="score", save_to=path)
        self.browser = Browser(self.explorer)
        self.held = None

    def request(self, kind, **fields):
        if self.held is None:
            self.browser.request(kind, **fields)
        else:
            self.held.append((kind, fields))
            if kind not in ("undo", "redo", "search"):
                self.believed.edit(f"{self.browser.client}:{self.browser.seq + len(self.held)}")

    def read_history(self):
        history = self.browser.part("history")
        done, undone = ([it["id"] for it in history[key]] for key in ("done", "undone"))
        return Believed(done, reversed(undone))

    def reverse(self, kind):
        believed = self.read_history() if self.held is None else self.believed
        if edit := believed.reverse(redo=kind == "redo"):
            self.request(kind, edit=edit)

    def start(self, code):
        self.believed = self.read_history()
        exec(code, self.names)
        self.held = []

    def finish(self):
        held, self.held = self.held, None
        # Some kernels hand a request over in the middle of the cell.
        if self.browser.seq % 2:
            EVENTS._follow([self.explorer._connection], held=True)
        for kind, fields in held:
            with suppress(Refused):
                self.request(kind, **fields)
        EVENTS._follow([self.explorer._connection], held=True)
        # At this pace the update would be put off for a moment.
        self.explorer._connection.publish()

    def python(self, code):
        self.start(code)
        self.finish()

    def reload(self):
        self.browser = Browser(self.explorer, uuid.uuid4().hex)

    def save(self):
        self.request("save")

    def undo(self):
        self.reverse("undo")

    def redo(self):
        self.reverse("redo")

    def show(self, index, _):
        self.request("show", sample=self.browser.key(index), ranges=[])

    def inspect(self, at):
        self.request("select", target=self.browser.place((at, at + 1)), cursor=at)

    def tag(self, ranges, name):
        self.request("tag", target=self.browser.place(*ranges), name=name)

    def untag(self, ranges, names):
        self.request("untag", target=self.browser.place(*ranges), names=names)

    def set_extra(self, ranges, key, value):
        self.request(
            "set_extra", target=self.browser.place(*ranges), key=key, type="json", text=json.dumps(value)
        )

    def remove_extra(self, at, key):
        self.request("remove_extra", target=self.browser.place((at, at + 1)), key=key)

    def add_span(self, ranges, name):
        self.request("add_span", target=self.browser.place(*ranges), name=name)

    def delete_span(self, name):
        [key] = [span["key"] for span in self.browser.part("annotations")["spans"] if span["name"] == name]
        self.request("delete_span", sample=self.browser.part("tokens")["sample"], key=key)

    def search(self, word, count, unticked):
        matches = self.browser.search(word)
        assert matches["count"] == count
        rows = [] if unticked is None else [matches["rows"][unticked]]
        self.ticked = self.browser.ticked([[row["sample"], row["start"]] for row in rows])

    def tag_all(self, name):
        self.request("tag", target=self.ticked, name=name)

    def tag_all_unseen(self, pattern, name):
        query = {"mode": "auto", "text": pattern, "everywhere": True, "within": None}
        search = (self.browser.part("hits") or {}).get("search")
        target = {"query": query, "sample": None, "search": search, "only": False, "listed": []}
        self.request("tag", target=target, name=name)

    def type_in_box(self, ranges, opener, text):
        if opener == "/":
            self.request("search", query={"mode": "auto", "text": text, "everywhere": True, "within": None})

    def resize(self, narrow):
        """Python is not told of the width."""

    def rename(self, name, to, everywhere):
        sample = None if everywhere else self.browser.part("tokens")["sample"]
        self.request(
            "rename_tag" if to else "delete_tag", sample=sample, name=name, **({"to": to} if to else {})
        )

    def state(self):
        return self.names["doc"].to_dict(), self.explorer.sample_id, self.explorer.annotations

    def expect(self, screen):
        tokens, annotations, heat = map(self.browser.part, ("tokens", "annotations", "heat"))

        def places(kind):
            return {
                it["name"]: positions_in(zip(it["ranges"][::2], it["ranges"][1::2], strict=True))
                for it in annotations[kind]
            }

        assert screen == {
            "samples": self.browser.part("samples")["ids"],
            "tokens": [tokens["strings"][code] for code in tokens["codes"]],
            "tags": places("tags"),
            "spans": places("spans"),
            "colored": [
                at for at, value in enumerate(heat["values"] if heat else []) if not math.isnan(value)
            ],
        }


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_session_agrees_with_a_plain_document(seed, tmp_path):
    Session(Driver(tmp_path / "session.inif.json"), seed).run(steps=600, reload_every=50)

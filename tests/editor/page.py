"""Stands in for the front end: sends requests, and reads what is published. It needs nothing of Jupyter."""

import json
from itertools import islice

import numpy as np

from inif.editor.client_view import ClientView, ViewOptions
from inif.editor.connection import Connection
from inif.editor.opening import open_editor
from inif.editor.protocol.parts import SnapshotPayload
from inif.editor.protocol.replies import AnswersPayload
from tests.editor.conformance import check, fields_of


class Requester:
    """A subclass has `post` and `packet`, and puts each message that it is sent in `received`."""

    def __init__(self, client):
        self.client = client
        self.seq = 0
        self.received = []
        self.kinds = {}

    def post_request(self, seq, body):
        self.post({"type": "request", "client": self.client, "seq": seq, "body": body})

    def start(self, kind, **fields):
        """Send a request without waiting. An undo or redo names the latest edit unless it is given one."""
        if kind in ("undo", "redo") and "edit" not in fields:
            history = self.part("history")
            edits = history["done"][-1:] if kind == "undo" else history["undone"]
            fields["edit"] = edits[0]["id"] if edits else ""
        self.seq += 1
        self.kinds[self.seq] = kind
        self.post_request(self.seq, {"kind": kind, **fields})
        return self.seq

    def reply(self, seq):
        """Its value. A refusal is raised."""
        reply, buffers = next(it for it in reversed(self.received) if it[0].get("seq") == seq)
        if "error" in reply:
            raise Refused(reply["error"])
        check(reply["json"], fields_of(AnswersPayload).get(self.kinds[seq], str | None))
        return decode(reply["json"], buffers)

    def part(self, name):
        text, buffers = self.packet(name)
        check(text, fields_of(SnapshotPayload)[name])
        return decode(text, buffers)

    def request(self, kind, **fields):
        return self.reply(self.start(kind, **fields))

    def key(self, index):
        return self.part("samples")["keys"][index]

    def place(self, *ranges):
        tokens = self.part("tokens")
        return {"sample": tokens["sample"], "stamp": tokens["stamp"], "ranges": [list(it) for it in ranges]}

    def tag(self, name, *ranges):
        return self.request("tag", target=self.place(*ranges), name=name)

    def search(self, text, mode="text", everywhere=True, within=None):
        self.request("search", query={"mode": mode, "text": text, "everywhere": everywhere, "within": within})
        return self.part("hits")

    def ticked(self, listed=(), only=False):
        hits, sample = self.part("hits"), self.part("tokens")["sample"]
        return {
            "query": hits["query"],
            "sample": sample,
            "search": hits["search"],
            "only": only,
            "listed": list(listed),
        }


class Page(Requester):
    """A host and its page in one."""

    def __init__(self, source, save_to=None, schedule=None, **options):
        super().__init__("page")
        self.parts = {}
        self.editor, path = open_editor(source, save_to)
        self.document = self.editor.root
        self.connection = Connection(
            ClientView(self.editor, ViewOptions(path, **options)), self._take, schedule
        )
        self.connection.sync()

    def post(self, content):
        self.connection.receive(json.loads(json.dumps(content)))

    def packet(self, name):
        return self.parts[name]

    def after_python(self):
        self.editor.refresh(held=True)
        self.connection.sync()

    def _take(self, content, buffers):
        self.received.append((json.loads(json.dumps(content)), buffers))
        rest = iter(buffers)
        for name, part in content.get("parts", {}).items():
            self.parts[name] = part["json"], list(islice(rest, part["buffers"]))


class Refused(Exception):
    pass


def decode(text, buffers):
    """Arrays become lists, and a bulk value its head."""

    def revive(node):
        if "$array" in node:
            return np.frombuffer(buffers[node["buffer"]], node["$array"]).tolist()
        return node["head"] if "$bulk" in node else node

    return json.loads(text, object_hook=revive)

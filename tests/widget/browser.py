"""Stands in for the front end: sends an explorer requests, and reads what it publishes."""

import json

import numpy as np


class Browser:
    def __init__(self, explorer, client="test"):
        self.explorer = explorer
        self.client = client
        self.seq = 0
        self.received = []
        explorer.send = lambda content, buffers=None: self.received.append((content, buffers or []))

    def post(self, content):
        self.explorer._handle_custom_msg(content, [])

    def post_request(self, seq, body):
        self.post({"type": "request", "client": self.client, "seq": seq, "body": body})

    def request(self, kind, **fields):
        """The reply's value. A refusal is raised."""
        self.seq += 1
        self.post_request(self.seq, {"kind": kind, **fields})
        reply, buffers = self.received[-1]
        assert reply["seq"] == self.seq
        if "error" in reply:
            raise Refused(reply["error"])
        return decode(reply["json"], buffers)

    def part(self, name):
        packet = getattr(self.explorer, f"_{name}")
        return decode(packet["json"], packet["buffers"])

    def key(self, index):
        return self.part("samples")["keys"][index]

    def place(self, *ranges):
        tokens = self.part("tokens")
        return {
            "sample": tokens["sample"],
            "stamp": tokens["stamp"],
            "ranges": [list(pair) for pair in ranges],
        }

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


class Refused(Exception):
    pass


def decode(text, buffers):
    """Arrays become lists, and a bulk value its head."""

    def revive(node):
        if "$array" in node:
            return np.frombuffer(buffers[node["buffer"]], node["$array"]).tolist()
        return node["head"] if "$bulk" in node else node

    return json.loads(text, object_hook=revive)

"""Stands in for a browser tab."""

import json
from itertools import islice

import websocket

from inif import InifDocument
from tests.editor.page import Requester


class TabBase(Requester):
    """A subclass has `post` and `next_message`. It raises `Unopened` if the file cannot be opened."""

    def __init__(self, client):
        super().__init__(client)
        self._packets = {}
        self.id = self.wait_for("welcome")["tab"]
        self.wait_for("parts")

    def packet(self, name):
        return self._packets[name]

    def reply(self, seq):
        while not any(message.get("seq") == seq for message, _ in self.received):
            self.read()
        return super().reply(seq)

    def read(self):
        if (found := self.next_message()) is None:
            raise EOFError
        message, buffers = found
        rest = iter(buffers)
        if message["type"] == "failed":
            raise Unopened(message["error"])
        for name, part in message.get("parts", {}).items():
            self._packets[name] = part["json"], list(islice(rest, part["buffers"]))
        self.received.append((message, buffers))
        return message

    def wait_for(self, kind):
        while (message := self.read())["type"] != kind:
            pass
        return message

    def catch_up(self):
        self.post({"type": "ping", "client": self.client, "sent": self.seq})
        self.wait_for("pong")
        return self

    @property
    def notices(self):
        return [message["text"] for message, _ in self.catch_up().received if message["type"] == "notice"]

    @property
    def edits(self):
        return self.catch_up().part("history")["unsaved"]


class Tab(TabBase):
    """On a real socket."""

    def __init__(self, url, client="page", **options):
        url = url.replace("http", "ws", 1)
        self.socket = websocket.create_connection(url, timeout=60, http_no_proxy=["*"], **options)
        super().__init__(client)

    def post(self, message):
        self.socket.send(json.dumps(message))

    def next_message(self):
        buffers = []
        while isinstance(frame := self.socket.recv(), bytes):
            buffers.append(frame)
        return (json.loads(frame), buffers) if frame else None


class Unopened(Exception):
    pass


def socket_of(address):
    """Of the address that `inif open` prints."""
    return address.replace("/?", "/socket?")


def tagged(path, name):
    tags = InifDocument.load(path).samples[0].annotations
    return [pair for tag in tags if tag.name == name for pair in tag.ranges]

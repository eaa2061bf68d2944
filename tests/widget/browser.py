"""Stands in for the front end of an `Explorer`."""

from tests.editor.page import Refused, Requester, decode

__all__ = ["Browser", "Refused", "decode"]


class Browser(Requester):
    def __init__(self, explorer, client="test"):
        super().__init__(client)
        self.explorer = explorer
        explorer.send = lambda content, buffers=None: self.received.append((content, buffers or []))

    def post(self, content):
        self.explorer._handle_custom_msg(content, [])

    def packet(self, name):
        packet = getattr(self.explorer, f"_{name}")
        return packet["json"], packet["buffers"]

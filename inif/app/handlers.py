"""The handlers that both servers use. Each server adds its own way of deciding who may come in."""

import json
from contextlib import suppress

from tornado.ioloop import IOLoop
from tornado.web import RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from inif.app.served_file import Leaving, ServedFile
from inif.editor.protocol.messages import Outgoing
from inif.editor.protocol.sockets import SocketMessage
from inif.view import BUNDLE

APP_BUNDLE = BUNDLE.with_name("app.js")
MAX_MESSAGE_BYTES = 10 << 20
_LEAVING: dict[int | None, Leaving] = {1000: "closed", 1001: "closed", 4000: "discarding"}
"""By the code with which the page closed its socket. js/src/hosts/served/socket.ts has the last one too."""


class BundleHandler(RequestHandler):
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Cache-Control", "private, no-cache")
        self.finish(APP_BUNDLE.read_bytes())


class TabSocket(WebSocketHandler):
    """Joins one browser tab to a file. A subclass sets `file` and `may_write` before the socket opens."""

    file: ServedFile
    may_write = True

    @property
    def max_message_size(self) -> int:
        return MAX_MESSAGE_BYTES

    def open(self, *args: str, **kwargs: str) -> None:
        self._loop = IOLoop.current()
        # A reply follows its parts at once, and must not wait for their acknowledgement.
        self.set_nodelay(True)
        self.file.attach(self, self.get_query_argument("tab", None), may_write=self.may_write)

    def on_message(self, message: str | bytes) -> None:
        self.file.receive(self, message)

    def on_close(self) -> None:
        if hasattr(self, "_loop"):
            self.file.detach(self, _LEAVING.get(self.close_code, "lost"))

    def send(self, message: Outgoing | SocketMessage, buffers: list[bytes]) -> None:
        self._loop.add_callback(self._write_frames, [*buffers, json.dumps(message)])

    def hang_up(self) -> None:
        self._loop.add_callback(self.close)

    def _write_frames(self, frames: list[bytes | str]) -> None:
        # The page asks again for whatever it has missed, so a write that fails needs no report.
        with suppress(WebSocketClosedError):
            for frame in frames:
                written = self.write_message(frame, binary=isinstance(frame, bytes))
                written.add_done_callback(lambda it: it.cancelled() or it.exception())

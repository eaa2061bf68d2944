"""The comm between Python and the browser: packets go out as traits, requests come in as messages."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import traitlets
from pydantic import ValidationError

from inif.editor import messages
from inif.editor.errors import describe
from inif.editor.inbox import Inbox, Reply
from inif.view import BUNDLE
from inif.view.wire import Bulk, Packet, Payload, encode
from inif_widget.reruns import CellBound

LOCK = threading.RLock()
"""Held for every change and every look, by all explorers, because they can share samples."""

# Jupyter's server drops messages beyond a thousand a second.
_MAX_UPDATES = 100
_WINDOW_SECONDS = 1.0
_PROGRESS_SECONDS = 0.1


def _part() -> Any:
    return traitlets.Any().tag(sync=True)


class Channel(CellBound):
    """A widget that keeps the front end's copy of some packets current, and answers its requests."""

    # Given a path, anywidget reloads it when it changes, but also keeps every widget alive.
    _esm = BUNDLE if os.environ.get("ANYWIDGET_HMR") == "1" else BUNDLE.read_text(encoding="utf-8")

    _request_id = ""
    _options = _part()
    _samples = _part()
    _catalog = _part()
    _tokens = _part()
    _messages = _part()
    _annotations = _part()
    _heat = _part()
    _coloring = _part()
    _lens = _part()
    _details = _part()
    _inspected = _part()
    _hits = _part()
    _history = _part()
    _status = _part()

    def __init__(
        self,
        snapshot: Callable[[], tuple[dict[str, Packet], Payload]],
        respond: Callable[[messages.Body], Any],
    ) -> None:
        """`snapshot` gives the packets and the view as they are now. `respond` carries out a request."""
        self._snapshot = snapshot
        self._respond = respond
        self._inbox = Inbox()
        self._packets: dict[str, Packet] = {}
        self._published: tuple[Payload, dict[str, int]] | None = None
        self._bulks: dict[str, Bulk] = {}
        self._version = 0
        self._update_times: deque[float] = deque(maxlen=_MAX_UPDATES)
        self._deferred: threading.Timer | None = None
        self._is_responding = False
        self._last_progress = ("", 0.0)
        traits, bulks = self._changes()
        super().__init__(**traits)
        self._send_bulks(bulks)
        self.on_msg(self._receive)

    def set_state(self, sync_data: Payload) -> None:
        """The front end writes no traits, so a write is not from it and is ignored."""

    def _report(self, task: str, done: int, total: int) -> None:
        """Say how far the request in hand has come. With no total, that is unknown."""
        now, (last_task, last_time) = time.monotonic(), self._last_progress
        if task != last_task or not done or now - last_time >= _PROGRESS_SECONDS:
            self._last_progress = task, now
            self.send({"type": "progress", "task": task, "done": done, "total": total})

    def _publish(self) -> None:
        """Send what has changed, soon. A loop that sets a trait thousands of times sends few updates."""
        if self._is_responding or self._deferred:
            return
        times = self._update_times
        if len(times) == _MAX_UPDATES and time.monotonic() - times[0] < _WINDOW_SECONDS:
            self._deferred = threading.Timer(_WINDOW_SECONDS / 4, self._flush)
            self._deferred.daemon = True
            self._deferred.start()
        else:
            self._flush()

    def _flush(self) -> None:
        with LOCK:
            if self._deferred:
                self._deferred.cancel()
                self._deferred = None
            traits, bulks = self._changes()
            if traits:
                self._update_times.append(time.monotonic())
                # Sent first, so that the browser never draws a head whose whole is on the way.
                self._send_bulks(bulks)
                with self.hold_sync():
                    for name, value in traits.items():
                        setattr(self, name, value)

    def _changes(self) -> tuple[dict[str, Payload], list[Bulk]]:
        packets, view = self._snapshot()
        changed = {name: packet for name, packet in packets.items() if packet != self._packets.get(name)}
        published = (view, self._inbox.handled)
        if not changed and published == self._published:
            return {}, []
        self._version += 1
        self._packets, self._published = packets, published
        changed["status"] = encode({"version": self._version, "handled": published[1], "view": view})
        before, self._bulks = self._bulks, {bulk.id: bulk for part in packets.values() for bulk in part.bulks}
        traits = {
            f"_{name}": {"json": packet.json, "buffers": packet.buffers} for name, packet in changed.items()
        }
        return traits, [bulk for key, bulk in self._bulks.items() if key not in before]

    def _send_bulks(self, bulks: list[Bulk]) -> None:
        for bulk in bulks:
            self.send({"type": "bulk", "id": bulk.id, "json": bulk.packet.json}, bulk.packet.buffers)

    def _receive(self, _widget: object, content: object, _buffers: object) -> None:
        try:
            message = messages.ENVELOPE.validate_python(content)
        except ValidationError as error:
            self.send({"type": "refused", "error": describe(error)})
            return
        with LOCK:
            if isinstance(message, messages.Ping):
                pong = {"type": "pong", "client": message.client, "sent": message.sent}
                self.send(pong | {"version": self._version})
            elif isinstance(message, messages.Resend):
                self._send_bulks(list(self._bulks.values()))
                self.send_state([f"_{name}" for name in (*self._packets, "status")])
            elif self._inbox.is_repeat(message):
                self.send(*self._inbox.reply_to(message) or self._reply(message, None))
            else:
                for request in self._inbox.due(message):
                    reply = self._carry_out(request)
                    self._inbox.remember(request, reply)
                    self.send(*reply)

    def _carry_out(self, request: messages.Request) -> Reply:
        value = error = body = None
        self._is_responding = True
        try:
            body = messages.BODY.validate_python(request.body)
            self._request_id = f"{request.client}:{request.seq}"
            value = self._respond(body)
        except (Exception, KeyboardInterrupt) as failure:
            # Left without an answer, an interrupted request would stay pending for good.
            error = describe(failure)
        finally:
            self._is_responding = False
        try:
            # A question changes nothing, and a scrolling lens asks many.
            if not isinstance(body, messages.Question):
                self._flush()
        except Exception as failure:
            error = error or f"the view could not be updated: {describe(failure)}"
        return self._reply(request, value, error)

    def _reply(self, request: messages.Request, value: Any, error: str | None = None) -> Reply:
        packet = encode(value)
        content = {"type": "reply", "client": request.client, "seq": request.seq, "version": self._version}
        return content | {"json": packet.json} | ({} if error is None else {"error": error}), packet.buffers

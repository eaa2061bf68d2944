"""A view's link to its pages: a message comes in, and messages go out. protocol/messages.py lists them."""

import threading
import weakref
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

from pydantic import ValidationError

from inif.editor.answers import answer
from inif.editor.client_view import ClientView
from inif.editor.commands import carry_out
from inif.editor.durable_edits import journalled_or_refused
from inif.editor.errors import describe
from inif.editor.inbox import Inbox, Reply
from inif.editor.jobs import UnfinishedError
from inif.editor.protocol import questions, requests
from inif.editor.protocol.messages import Outgoing, PartPayload, ReplyMessage
from inif.editor.published import PublishedParts
from inif.view.wire import Bulk, Packet, Payload, encode

Send = Callable[[Outgoing, list[bytes]], object]
"""Takes a JSON object and its binary buffers. A job's thread calls it too."""
Schedule = Callable[[Callable[[], None]], object]
"""Runs a function soon, at a moment when a message could be handled. A job's thread calls it."""


class Connection:
    """Without `schedule`, a long job runs within `receive` and cannot be stopped from the page.

    `on_change` is called, with no lock held, between a change and the messages that tell of it.
    With `needs_journal`, an edit that cannot be journalled is refused, where a notebook only warns.
    """

    def __init__(
        self,
        view: ClientView,
        send: Send,
        schedule: Schedule | None = None,
        on_change: Callable[[], None] = lambda: None,
        *,
        needs_journal: bool = False,
    ) -> None:
        self.view = view
        self._editor, self._lock = view.editor, view.editor.lock
        self._send = send
        self._on_change = on_change
        self._needs_journal = needs_journal
        self._parts = PublishedParts(view)
        self._inbox = Inbox()
        self._is_working = False
        self._packets: dict[str, Packet] = {}
        self._status: Payload | None = None
        self._bulks: dict[str, Bulk] = {}
        self._version = 0
        self._reporting = threading.Lock()
        view.jobs.on_progress = self._send_progress
        view.jobs.on_end = (lambda: schedule(self._resume)) if schedule else None
        self._editor.listeners.append(weakref.WeakMethod(self.sync))

    def receive(self, content: object) -> None:
        try:
            message = requests.ENVELOPE.validate_python(content)
        except ValidationError as error:
            self._send({"type": "refused", "error": describe(error)}, [])
            return
        match message:
            case requests.Ping():
                self._pong(message)
            case requests.Resend():
                self.resend()
            case requests.Stop():
                self.stop_jobs()
            case requests.Request():
                with self._lock:
                    is_new = self._inbox.add(message)
                    if not is_new and (reply := self._inbox.reply_to(message)):
                        self._send(*reply)
                self._work()

    def stop_jobs(self) -> None:
        if self.view.jobs.stop():
            self._resume()

    def close(self) -> None:
        """Stop its jobs, and stop following the editor."""
        self.stop_jobs()
        with self._lock:
            self._editor.listeners = [it for it in self._editor.listeners if it() != self.sync]

    def sync(self) -> None:
        """Catch up with the editor, and send what has changed."""
        try:
            self.update()
        finally:
            self.publish()

    def update(self) -> None:
        with self._lock:
            self._editor.refresh()
            self.view.catch_up()
        self._on_change()

    def publish(self) -> None:
        with self._lock, self._editor.log.reading():
            packets = self._parts.packets()
            changed = {name: packet for name, packet in packets.items() if packet != self._packets.get(name)}
            status = {"handled": self._inbox.handled, "view": self._parts.view()}
            if not changed and status == self._status:
                return
            self._version += 1
            changed["status"] = encode(status | {"version": self._version})
            self._packets, self._status, before = self._packets | changed, status, self._bulks
            self._bulks = {bulk.id: bulk for packet in packets.values() for bulk in packet.bulks}
            self._send_parts(changed, [bulk for key, bulk in self._bulks.items() if key not in before])

    def resend(self) -> None:
        """Send everything again, for a page that has missed some of it."""
        with self._lock:
            self._send_parts(self._packets, list(self._bulks.values()))

    def tell_others(self) -> None:
        """Bring the editor's other views up to date."""
        with self._lock:
            self._editor.listeners = [listener for listener in self._editor.listeners if listener()]
        for listener in self._editor.listeners:
            if (sync := listener()) and sync != self.sync:
                self._guarded(sync)

    def _send_parts(self, packets: dict[str, Packet], bulks: list[Bulk]) -> None:
        # These go first, so that the page never draws a head whose whole is on the way.
        for bulk in bulks:
            self._send({"type": "bulk", "id": bulk.id, "json": bulk.packet.json}, bulk.packet.buffers)
        parts = {name: PartPayload(json=it.json, buffers=len(it.buffers)) for name, it in packets.items()}
        buffers = [buffer for packet in packets.values() for buffer in packet.buffers]
        self._send({"type": "parts", "parts": parts}, buffers)

    def _pong(self, ping: requests.Ping) -> None:
        version, progress = self._version, self.view.jobs.progress
        self._send(
            {
                "type": "pong",
                "client": ping.client,
                "sent": ping.sent,
                "version": version,
                "progress": progress,
            },
            [],
        )

    def _send_progress(self) -> None:
        with self._reporting:
            self._send({"type": "progress", "progress": self.view.jobs.progress}, [])

    def _resume(self) -> None:
        self._work()
        self._guarded(self.sync)

    def _work(self) -> None:
        """Handle the requests that are due. Only one thread does at a time, and it takes those of others."""
        while request := self._next_request():
            try:
                with suppress(UnfinishedError):
                    self._handle(request)
            finally:
                self._is_working = False
            if self._inbox.is_in_hand(request) and self.view.jobs.progress:
                return

    def _next_request(self) -> requests.Request | None:
        with self._lock:
            request = None if self._is_working else self._inbox.due()
            self._is_working |= request is not None
            return request

    def _handle(self, request: requests.Request) -> None:
        value = error = body = None
        with self._lock:
            try:
                body = requests.BODY.validate_python(request.body)
                value = self._respond(body, f"{request.client}:{request.seq}")
            except UnfinishedError:
                raise
            except (Exception, KeyboardInterrupt) as failure:
                # Left without an answer, an interrupted request would stay pending for good.
                error = describe(failure)
            self.view.jobs.drop("request")
            self._inbox.finish(request)
        # A question changes nothing, and a scrolling lens asks many.
        if not isinstance(body, questions.Question):
            trouble = self._guarded(self.sync)
            error = error or trouble
            if not isinstance(body, requests.Navigation):
                self.tell_others()
        reply = self._reply(request, value, error)
        self._inbox.remember(request, reply)
        self._send(*reply)

    def _respond(self, body: requests.Body, request: str) -> Any:
        revision = self._editor.revision
        self._editor.refresh()
        if self._editor.revision != revision:
            self.view.catch_up()
        if isinstance(body, questions.Question):
            return answer(self.view, body)
        is_guarded = self._needs_journal and not isinstance(body, requests.FileCommand)
        with journalled_or_refused(self._editor) if is_guarded else nullcontext():
            return carry_out(self.view, body, request)

    def _reply(self, request: requests.Request, value: Any, error: str | None) -> Reply:
        packet = encode(value)
        reply = ReplyMessage(
            type="reply", client=request.client, seq=request.seq, version=self._version, json=packet.json
        )
        if error is not None:
            reply["error"] = error
        return reply, packet.buffers

    @staticmethod
    def _guarded(action: Callable[[], None]) -> str | None:
        """The change has been made, so a failure to show it must not cost its reply."""
        try:
            action()
        except (Exception, KeyboardInterrupt) as failure:
            return describe(failure)
        return None

"""A connection over a widget's comm. The published parts travel as traits, so a saved notebook has them."""

import os
import threading
import time
from collections import deque
from itertools import islice
from typing import Any

import traitlets

from inif.editor.client_view import ClientView
from inif.editor.connection import Connection
from inif.editor.protocol.messages import Outgoing
from inif.editor.protocol.parts import SnapshotPayload
from inif.view import BUNDLE
from inif.view.wire import Payload
from inif_widget import kernel_events
from inif_widget.reruns import CellBound

# Jupyter's server drops messages beyond a thousand a second.
_MAX_UPDATES = 100
_WINDOW_SECONDS = 1.0


class CommWidget(CellBound):
    # Given a path, anywidget reloads it when it changes, but also keeps every widget alive.
    _esm = BUNDLE if os.environ.get("ANYWIDGET_HMR") == "1" else BUNDLE.read_text(encoding="utf-8")

    # A trait for each part that the protocol has.
    vars().update({f"_{name}": traitlets.Any().tag(sync=True) for name in SnapshotPayload.__annotations__})

    def __init__(self, view: ClientView) -> None:
        self._update_times: deque[float] = deque(maxlen=_MAX_UPDATES)
        self._deferred: threading.Timer | None = None
        # The first parts go with the message that opens the comm, and the bulk values right after it.
        self._early: list[tuple[Outgoing, list[bytes]]] | None = []
        self._connection = Connection(view, self._deliver, kernel_events.scheduler(), self._on_change)
        self._connection.publish()
        (*bulks, parts), self._early = self._early, None
        super().__init__(**_as_traits(*parts))
        for bulk in bulks:
            self.send(*bulk)
        self.on_msg(self._receive)
        kernel_events.EVENTS.watch(self._connection)

    def set_state(self, sync_data: Payload) -> None:
        """Ignore a write from the page, which only ever sends requests.

        Args:
            sync_data: The values that the page wanted to give traits.
        """
        kernel_events.EVENTS.skip_next_execution()

    def close(self) -> None:
        """Take the explorer off the page. Its document and unsaved edits stay as they are."""
        # A widget whose arguments were refused is closed too, when it is collected.
        if connection := getattr(self, "_connection", None):
            kernel_events.EVENTS.forget(connection)
            connection.stop_jobs()
        super().close()

    def _on_change(self) -> None:
        """The view has caught up with a change."""

    def _sync(self) -> None:
        """For a change from Python. A loop that sets a trait thousands of times sends few updates."""
        try:
            self._connection.update()
        finally:
            times = self._update_times
            if len(times) < _MAX_UPDATES or time.monotonic() - times[0] >= _WINDOW_SECONDS:
                times.append(time.monotonic())
                self._connection.publish()
            elif self._deferred is None:
                self._deferred = threading.Timer(_WINDOW_SECONDS / 4, self._publish_deferred)
                self._deferred.daemon = True
                self._deferred.start()

    def _publish_deferred(self) -> None:
        self._deferred = None
        self._connection.publish()

    def _receive(self, _widget: object, content: object, _buffers: object) -> None:
        self._connection.receive(content)
        kernel_events.EVENTS.skip_next_execution()

    def _deliver(self, content: Outgoing, buffers: list[bytes]) -> None:
        if self._early is not None:
            self._early.append((content, buffers))
        elif content["type"] == "parts":
            traits = _as_traits(content, buffers)
            if all(getattr(self, name) == value for name, value in traits.items()):
                self.send_state(list(traits))  # The page has asked for them again.
            with self.hold_sync():
                for name, value in traits.items():
                    setattr(self, name, value)
        else:
            if content["type"] == "progress":
                kernel_events.EVENTS.listen_for_interrupts()
            self.send(content, buffers)


def _as_traits(content: Any, buffers: list[bytes]) -> dict[str, Payload]:
    rest = iter(buffers)
    return {
        f"_{name}": {"json": part["json"], "buffers": list(islice(rest, part["buffers"]))}
        for name, part in content["parts"].items()
    }

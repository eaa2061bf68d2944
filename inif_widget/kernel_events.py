"""Passes on what happens in IPython to the open explorers: that code has run, or was interrupted."""

import logging
import signal
import threading
from typing import Any
from weakref import WeakSet

from inif.editor.connection import Connection, Schedule
from inif.editor.editor import Editor
from inif_widget.reruns import current_shell

_LOG = logging.getLogger("inif.editor")


def scheduler() -> Schedule | None:
    """ipykernel's main loop runs a function between cells, which is when it handles a message too."""
    loop = getattr(getattr(current_shell(), "kernel", None), "io_loop", None)
    # Tornado's own add_callback would not wake the loop from a signal handler.
    return loop.asyncio_loop.call_soon_threadsafe if loop else None


class KernelEvents:
    def __init__(self) -> None:
        self._connections: WeakSet[Connection] = WeakSet()
        self._shells: WeakSet[Any] = WeakSet()
        self._thread = threading.local()

    def watch(self, connection: Connection) -> None:
        self._connections.add(connection)
        shell = current_shell()
        if shell is not None and shell not in self._shells:
            self._shells.add(shell)
            shell.events.register("pre_execute", self._before_execution)
            # Unlike the end of a cell, this also follows the callbacks of other widgets.
            shell.events.register("post_execute", self.after_execution)
            shell.events.register("post_run_cell", self._after_cell)

    def forget(self, connection: Connection) -> None:
        self._connections.discard(connection)

    def skip_next_execution(self) -> None:
        """IPython reports our own messages as executions too, and no code of the user's ran in those."""
        self._thread.skips = True

    def after_execution(self) -> None:
        if getattr(self._thread, "skips", False):
            self._thread.skips = False
        else:
            self._follow(list(self._connections), held=True)

    def follow_others(self, editor: Editor) -> None:
        """An edit also changes other documents that have the same sample."""
        others = [connection for connection in self._connections if connection.view.editor is not editor]
        self._follow(others, held=False)

    def _follow(self, connections: list[Connection], *, held: bool) -> None:
        is_changed: dict[Editor, bool] = {}
        for connection in connections:
            editor = connection.view.editor
            try:
                if editor not in is_changed:
                    with editor.lock:
                        is_changed[editor] = editor.refresh(held=held)
                # A cell may also have saved the document, or changed its file.
                if held or is_changed[editor]:
                    connection.sync()
            except Exception:
                # One broken document must not stop the other explorers from following theirs.
                _LOG.exception("An explorer could not follow its document")

    def listen_for_interrupts(self) -> None:
        """A job runs while the kernel is idle, and an idle ipykernel ignores an interrupt."""
        if schedule := scheduler():
            schedule(self._catch_interrupts)

    def _catch_interrupts(self) -> None:
        # ipykernel puts its own handler in place for each cell, and ours back after it.
        if (schedule := scheduler()) and signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: schedule(self._stop_jobs))

    def _before_execution(self) -> None:
        self._thread.skips = False

    def _after_cell(self, result: Any) -> None:
        if isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
            self._stop_jobs()

    def _stop_jobs(self) -> None:
        for connection in list(self._connections):
            connection.stop_jobs()


EVENTS = KernelEvents()

"""A file that browser tabs have open. They share its document, and each has a view of its own.

All work on the document happens in one thread of its own, so a server's event loop never waits for it.
"""

import gc
import json
import logging
import os
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Protocol

from inif import InifDocument
from inif.editor.client_view import ClientView, ViewOptions
from inif.editor.connection import Connection
from inif.editor.editor import Editor
from inif.editor.errors import describe
from inif.editor.opening import load_editor, open_editor, store_beside
from inif.editor.protocol.messages import Outgoing
from inif.editor.protocol.sockets import SocketMessage
from inif.editor.save_button import SaveButton
from inif.editor.saving.journal import move_journals

Leaving = Literal["lost", "closed", "discarding"]
"""A tab whose connection was lost may come back. One that is discarding takes the unsaved edits along."""

MAX_TABS = 64
_RETURN_SECONDS = 120.0
_LOG = logging.getLogger("inif.app")


class Peer(Protocol):
    """The far end of a socket. Any thread may call it."""

    def send(self, message: Outgoing | SocketMessage, buffers: list[bytes]) -> None: ...

    def hang_up(self) -> None: ...


class _Tab:
    """It outlasts its socket for a while, so that a request whose reply was lost is not run twice."""

    def __init__(self, view: ClientView, schedule: Callable[[Callable[[], None]], object]) -> None:
        self.id = secrets.token_urlsafe(16)
        self.peer: Peer | None = None
        self.expiry: threading.Timer | None = None
        self.knows_file_is_gone = False
        self.connection = Connection(view, self.send, schedule, needs_journal=True)

    def send(self, message: Outgoing | SocketMessage, buffers: list[bytes]) -> None:
        if peer := self.peer:
            peer.send(message, buffers)


class ServedFile:
    """The document is loaded for the first tab, and let go with the last one unless `keep` was called."""

    def __init__(self, path: Path, options: ViewOptions) -> None:
        self._path = path
        self._options = options
        self._editor: Editor | None = None
        self._save_button: SaveButton | None = None
        self._store: Any = None
        self._notices: list[str] = []
        self._is_kept = False
        self._tabs: dict[str, _Tab] = {}
        self._worker = ThreadPoolExecutor(1, "inif-file")

    @property
    def path(self) -> Path:
        """The file that Save writes. Saving a copy changes it for all tabs."""
        button = self._save_button
        return (button and button.path) or self._path

    @property
    def is_open(self) -> bool:
        return self._editor is not None

    def keep(self, source: Path | InifDocument) -> list[str]:
        """Open it before any tab does, and raise if it or an option is wrong. Returns what to warn of."""
        self._is_kept = True
        self._new_view(self._load(source), may_write=True)
        return self._notices

    def attach(self, peer: Peer, returning: str | None, *, may_write: bool) -> None:
        self._submit(lambda: self._attach(peer, returning, may_write))

    def receive(self, peer: Peer, text: str | bytes) -> None:
        self._submit(lambda: self._receive(peer, text))

    def detach(self, peer: Peer, leaving: Leaving) -> None:
        self._submit(lambda: self._detach(peer, leaving))

    def follow_rename(self, path: Path) -> None:
        """The unsaved edits move to the new name, and the tabs get them back when they connect again."""
        old, self._path, self._save_button = self.path, path, None

        def move() -> None:
            self._unload()
            move_journals(old, path)

        self._submit(move)

    def close(self) -> int:
        """Wait for the requests that have come, such as a save. Returns how many edits are unsaved."""

        def finish() -> int:
            unsaved = len(self._editor.unsaved.applied) if self._editor else 0
            self._unload()
            return unsaved

        return self._worker.submit(finish).result()

    def _submit(self, work: Callable[[], None]) -> None:
        self._worker.submit(work).add_done_callback(_log_failure)

    def _load(self, source: Path | InifDocument) -> Editor:
        editor = load_editor(source) if isinstance(source, Path) else open_editor(source)[0]
        self._unload()
        self._notices, self._store = [], self._options.store
        if self._store is None and isinstance(source, Path):
            self._store = store_beside(source, editor.root, self._notices.append)
        if not (self._options.read_only or self._can_be_written()):
            self._notices.append(
                f"{self.path.name} is read-only here, because its folder cannot be written to. "
                "To edit it, open a copy in another folder."
            )
        self._editor, self._save_button = editor, SaveButton(editor, self.path)
        return editor

    def _unload(self) -> None:
        """The journal is left to whoever opens the file next, such as a notebook."""
        for tab in list(self._tabs.values()):
            self._drop(tab)
        self._path, editor = self.path, self._editor
        self._editor = self._save_button = self._store = None
        if editor:
            with editor.lock:
                editor.unsaved.release()

    def _can_be_written(self) -> bool:
        return os.access(self.path.resolve().parent, os.W_OK)

    def _current_editor(self) -> Editor:
        """A new tab shows the file as it is now, unless that would put unsaved edits aside."""
        if editor := self._editor:
            unsaved = editor.unsaved
            if unsaved.applied or self.path.resolve() not in unsaved.known_files:
                return editor
            if not editor.conflict(self.path):
                return editor
        return self._load(self.path)

    def _new_view(self, editor: Editor, may_write: bool) -> ClientView:
        read_only = self._options.read_only or not (may_write and self._can_be_written())
        view = ClientView(
            editor, replace(self._options, path=self.path, store=self._store, read_only=read_only)
        )
        view.save_button = self._save_button or view.save_button
        return view

    def _new_tab(self, may_write: bool) -> _Tab:
        editor = self._current_editor()
        if len(self._tabs) >= MAX_TABS:
            raise ValueError(f"{self.path.name} is open in {MAX_TABS} tabs already; close one of them")
        tab = _Tab(self._new_view(editor, may_write), self._submit)
        self._tabs[tab.id] = tab
        tab.connection.sync()
        # A view that may write brings back unsaved edits, which those that only read have not seen.
        tab.connection.tell_others()
        return tab

    def _attach(self, peer: Peer, returning: str | None, may_write: bool) -> None:
        known = self._tabs.get(returning or "")
        if known and not (may_write or known.connection.view.options.read_only):
            known = None
        try:
            tab = known or self._new_tab(may_write)
        except Exception as error:
            peer.send({"type": "failed", "error": describe(error)}, [])
            peer.hang_up()
            self._unload_if_unused()
            return
        self._disconnect(tab)
        tab.peer, tab.knows_file_is_gone = peer, False
        tab.send({"type": "welcome", "tab": tab.id}, [])
        tab.connection.resend()
        for text in () if known else self._notices:
            tab.send({"type": "notice", "text": text}, [])
        self._tell_if_gone(tab)

    def _receive(self, peer: Peer, text: str | bytes) -> None:
        if tab := self._tab_of(peer):
            try:
                content = json.loads(text)
            except (ValueError, RecursionError) as error:
                tab.send({"type": "refused", "error": f"the message is not JSON: {error}"}, [])
            else:
                tab.connection.receive(content)
                self._tell_if_gone(tab)

    def _tell_if_gone(self, tab: _Tab) -> None:
        view = tab.connection.view
        is_gone = self.path.resolve() in view.editor.unsaved.known_files and not self.path.exists()
        if is_gone and not (tab.knows_file_is_gone or view.options.read_only):
            text = f"{self.path.name} has been moved or deleted. Save writes it again, with your edits."
            tab.send({"type": "notice", "text": text}, [])
        tab.knows_file_is_gone = is_gone

    def _detach(self, peer: Peer, leaving: Leaving) -> None:
        if (tab := self._tab_of(peer)) is None:
            return
        tab.peer, view = None, tab.connection.view
        if leaving == "lost":
            tab.expiry = threading.Timer(_RETURN_SECONDS, self._submit, [lambda: self._expire(tab)])
            tab.expiry.daemon = True
            tab.expiry.start()
            return
        self._drop(tab)
        # The edits are also those of any other tab, which has not agreed to lose them.
        if leaving == "discarding" and not (view.options.read_only or self._tabs):
            with view.editor.lock:
                view.editor.discard()
        self._unload_if_unused()

    def _expire(self, tab: _Tab) -> None:
        if tab.expiry:
            self._drop(tab)
            self._unload_if_unused()

    def _unload_if_unused(self) -> None:
        if self._editor and not (self._tabs or self._is_kept):
            self._unload()
            # A document is full of cycles, and an idle server might not collect them for hours.
            self._submit(_collect)

    def _drop(self, tab: _Tab) -> None:
        self._disconnect(tab)
        del self._tabs[tab.id]
        tab.connection.close()

    @staticmethod
    def _disconnect(tab: _Tab) -> None:
        if tab.peer:
            tab.peer.hang_up()
        if tab.expiry:
            tab.expiry.cancel()
        tab.peer = tab.expiry = None

    def _tab_of(self, peer: Peer) -> _Tab | None:
        return next((tab for tab in self._tabs.values() if tab.peer is peer), None)


def _collect() -> None:
    gc.collect()


def _log_failure(done: Future[None]) -> None:
    if error := done.exception():
        _LOG.error("Unexpected error while serving a file", exc_info=error)

"""Lets a widget go once the cells that made and showed it have been run again.

Left alone, ipywidgets keeps every widget for good, with its state in the kernel and in the saved notebook.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar
from weakref import WeakSet

import anywidget

MimeBundle = tuple[dict[str, Any], dict[str, Any]] | None


def current_shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def current_request() -> dict[str, Any]:
    """The message that the kernel is handling. It is empty where there is no kernel."""
    return getattr(current_shell(), "get_parent", dict)() or {}


def _current_run() -> tuple[str | None, str | None]:
    """The cell that is running and an id of this run. A callback or a console has no cell."""
    request = current_request()
    return request.get("metadata", {}).get("cellId"), request.get("header", {}).get("msg_id")


class CellBound(anywidget.AnyWidget):
    """A retired widget has no comm but works in Python, and opens a new one when it is shown again."""

    _open: ClassVar["WeakSet[CellBound]"] = WeakSet()
    _shells: ClassVar["WeakSet[Any]"] = WeakSet()
    _is_retired = False
    _is_own_call = False

    def __init__(self, **traits: Any) -> None:
        self._runs: dict[str | None, str | None] = {}
        """The cells that need it, each with the run that did. None stands for any other holder."""
        super().__init__(**traits)
        self._own_layout = self.layout

    @property
    def model_id(self) -> str:
        if self._is_retired:
            self._reopen()
        if not self._is_own_call:
            # A box asks for the id, and may be on show anywhere.
            self._runs[None] = None
            self._on_held()
        return str(super().model_id)

    def open(self) -> None:
        with self._used_by_cell():
            super().open()
        CellBound._open.add(self)
        if (shell := current_shell()) is not None and shell not in CellBound._shells:
            CellBound._shells.add(shell)
            shell.events.register("post_run_cell", _after_cell)

    def close(self) -> None:
        CellBound._open.discard(self)
        with self._own_call():
            super().close()

    def _on_held(self) -> None:
        """A box has taken it in."""

    def _on_cell_end(self) -> None:
        """A cell has run, and this widget is still open."""

    def _repr_mimebundle_(self, **kwargs: Any) -> MimeBundle:
        with self._used_by_cell():
            return super()._repr_mimebundle_(**kwargs)

    def _used_by_cell(self) -> AbstractContextManager[None]:
        self._runs.update([_current_run()])
        return self._own_call()

    @contextmanager
    def _own_call(self) -> Iterator[None]:
        before, self._is_own_call = self._is_own_call, True
        try:
            yield
        finally:
            self._is_own_call = before

    def _retire(self) -> None:
        CellBound.close(self)
        self._own_layout.close()
        # Closing has switched the display off.
        del self._repr_mimebundle_
        self._runs, self._is_retired = {}, True

    def _reopen(self) -> None:
        self._is_retired = False
        self._own_layout.open()
        self.open()


def _after_cell(_result: object) -> None:
    if _retire_replaced(*_current_run()):
        # A widget is full of cycles, and its arrays do not make a collection come sooner.
        gc.collect()
    for widget in list(CellBound._open):
        widget._on_cell_end()


def _retire_replaced(cell: str | None, run: str | None) -> bool:
    replaced = []
    for widget in list(CellBound._open) if cell else ():
        if widget._runs.get(cell, run) != run:
            del widget._runs[cell]
            if not widget._runs:
                replaced.append(widget)
    for widget in replaced:
        widget._retire()
    return bool(replaced)

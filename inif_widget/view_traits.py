"""The traits through which Python reads and steers an explorer's view."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import traitlets
from traitlets import TraitError

from inif.base.ranges import checked
from inif.editor.client_view import ClientView
from inif.editor.errors import describe
from inif.editor.search.query import format_query, parse_query
from inif.samples.trace import as_sample_id
from inif_widget.comm_widget import CommWidget
from inif_widget.kernel_events import EVENTS


class _Echo(threading.local):
    trait: str | None = None
    """The trait that this thread is setting from the view, so that the view need not follow it."""


class ViewTraits(CommWidget):
    sample_id = traitlets.Any(help="The id of the shown sample.")
    selection = traitlets.Any(help="The selected ranges, as (start, end).")
    color_by = traitlets.Unicode(None, allow_none=True, help="The value that the heat map shows.")
    query = traitlets.Unicode(help="text, /regex/, token:REGEX, where EXPRESSION or predicate:NAME")
    hidden_tags = traitlets.List(traitlets.Unicode(), help="Tags that are not drawn.")
    annotations = traitlets.Dict(read_only=True, help="The shown sample's ranges by name.")
    last_edit = traitlets.Any(read_only=True, help="The latest edit, undo or redo, as a dict.")
    revision = traitlets.Int(read_only=True, help="Goes up whenever the document changes.")

    def __init__(self, view: ClientView) -> None:
        self._view = view
        self._echo = _Echo()
        self._first_revision = view.editor.revision
        self._described = view.editor.last_edit
        self._edit_summary: dict[str, Any] | None = None
        super().__init__(view)
        self._is_observed = False
        self._mirror()

    def observe(self, handler: Any, names: Any = traitlets.All, type: Any = "change") -> None:
        """Call a function whenever a trait changes, as for any widget. It may edit the document.

        Args:
            handler: Takes the change, which has `name`, `old` and `new`.
            names: One trait's name, or a list of them. The default is all.
            type: The kind of notification.
        """
        super().observe(handler, names, type)
        self._is_observed = True

    @contextmanager
    def _changing(self, *, document: bool = False) -> Iterator[ClientView]:
        """Lend the view as it is now, and afterwards show what has become of it."""
        view = self._view
        if document:
            view.check_writable()
        with view.editor.lock:
            view.editor.refresh(held=True)
            view.catch_up()
            yield view
        self._sync()
        if document:
            self._connection.tell_others()

    def _on_change(self) -> None:
        view, last_edit = self._view, self.last_edit
        if self._mirror() and self._is_observed:
            # An observer may have changed the document in its turn.
            with view.editor.lock:
                view.editor.refresh(held=True)
                view.catch_up()
            self._mirror()
        if self.last_edit is not last_edit:
            EVENTS.follow_others(view.editor)

    def _last_edit(self) -> dict[str, Any] | None:
        if (last := self._view.editor.last_edit) and last is not self._described:
            self._described = last
            self._edit_summary = {
                "kind": last.kind,
                "name": last.edit.name,
                "description": last.edit.description,
                "sample_ids": [part.sample.id for part in last.edit.samples],
                "revision": last.revision - self._first_revision,
            }
        return self._edit_summary

    def _mirror(self) -> bool:
        """Set the traits that differ from the view, and say whether any did."""
        view = self._view

        def shown_id() -> str | None:
            return view.entry.row.id if view.entry else None

        # Read one at a time, because an observer of one trait may set the next.
        readers: list[tuple[str, Callable[[], Any]]] = [
            # A linked explorer must not get the new selection while it still shows the old sample.
            ("selection", lambda: list(view.selection) if self.sample_id == shown_id() else []),
            ("annotations", lambda: view.shown.annotations.ranges if view.shown else {}),
            ("sample_id", shown_id),
            ("selection", lambda: list(view.selection)),
            ("color_by", lambda: view.coloring.key),
            ("query", lambda: format_query(view.search.meant)),
            ("hidden_tags", lambda: list(view.hidden)),
            ("last_edit", self._last_edit),
            ("revision", lambda: view.editor.revision - self._first_revision),
        ]
        changed, failure = False, None
        for name, read in readers:
            if (value := read()) == getattr(self, name):
                continue
            if name == "annotations":
                # The lists are the view's own cache, which nobody else may change.
                value = {key: list(ranges) for key, ranges in value.items()}
            changed, self._echo.trait = True, name
            try:
                self.set_trait(name, value)
            except Exception as error:
                failure = failure or (name, error)
            finally:
                self._echo.trait = None
        if failure:
            message = f"the change was made, but an observer of {failure[0]} failed: {describe(failure[1])}"
            raise ValueError(message) from failure[1]
        return changed

    @traitlets.validate("sample_id", "selection", "color_by")
    def _checked(self, proposal: Any) -> Any:
        name, value, view = proposal["trait"].name, proposal["value"], self._view
        if self._echo.trait == name:
            return value
        with view.editor.lock:
            view.editor.refresh()
            view.catch_up()
            try:
                if name == "sample_id":
                    return view.entry_with_id(as_sample_id(value)).row.id
                if name == "selection":
                    return checked(value, view.length)
                view.coloring.check(value)
            except ValueError as error:
                raise TraitError(str(error)) from None
        return value

    @traitlets.observe("sample_id", "selection", "color_by", "query", "hidden_tags")
    def _follow(self, change: Any) -> None:
        name, value, view = change["name"], change["new"], self._view
        if self._echo.trait == name:
            self._echo.trait = None
            return
        with view.editor.lock:
            if name == "sample_id":
                view.show(view.entry_with_id(value))
            elif name == "selection":
                view.select(value)
            elif name == "color_by":
                view.coloring.key = value
            elif name == "hidden_tags":
                view.hidden = list(value)
            else:
                mode, text = parse_query(value)
                view.search.query = view.search.query.model_copy(update={"mode": mode, "text": text})
        self._sync()

"""Keeps a preview in the notebook, as an output of its own before the widget's.

Within the widget's output it would not be seen: JupyterLab prefers the widget in any trusted notebook, and
nbconvert whenever widget state was saved, whether or not they can draw it. So each of the two outputs hides
the other. js/src/hosts/preview.ts has the widget's half.
"""

import secrets
import threading
from typing import Any

import traitlets

from inif.editor.client_view import ClientView
from inif.editor.preview import HINT, ViewPreview
from inif.view.preview import unseen
from inif_widget.reruns import MimeBundle, current_request, current_shell
from inif_widget.view_traits import ViewTraits

_PAUSE_SECONDS = 0.2
# An output of JupyterLab's that holds only words, such as "Loading widget..." or "model not found".
_HIDES_ABSENT_WIDGET = unseen(
    "<style>.jp-OutputArea-child:has(>*>.inif-preview)"
    "~.jp-OutputArea-child:has(>.lm-Panel):not(:has(>.lm-Panel>*)){display:none}</style>"
)


class SavedPreview(ViewTraits):
    _preview_id = traitlets.Unicode().tag(sync=True)
    # A page that was reloaded no longer gets updates of its outputs, so the widget writes this into them.
    _preview = traitlets.Unicode().tag(sync=True)

    @traitlets.default("_preview_id")
    def _new_id(self) -> str:
        return f"inif-preview-{secrets.token_hex(6)}"

    def __init__(self, view: ClientView) -> None:
        self._previewer = ViewPreview(view)
        self._timer: threading.Timer | None = None
        self._previewed_by: str | None = None
        """The run of a cell that last showed the preview."""
        self._previewed: object = None
        self._previewed_in_cell: object = None
        super().__init__(view)

    def _repr_mimebundle_(self, **kwargs: Any) -> MimeBundle:
        bundle = super()._repr_mimebundle_(**kwargs)
        if bundle and not self._show_preview():
            bundle[0]["text/html"] = self._previewer.html()
        return bundle

    def _on_held(self) -> None:
        if self._previewed_by != current_request().get("header", {}).get("msg_id"):
            self._show_preview()

    def _on_change(self) -> None:
        super()._on_change()
        if self._preview and self._timer is None and self._previewed != self._situation():
            # Later, so that no edit waits for it and a run of edits makes few.
            self._timer = threading.Timer(_PAUSE_SECONDS, self._catch_up)
            self._timer.daemon = True
            self._timer.start()

    def _on_cell_end(self) -> None:
        """nbconvert takes only what a cell sends while it runs."""
        if self._preview and self._previewed_in_cell != self._situation():
            self._previewed_in_cell = self._situation()
            self._publish(update=True)

    def _situation(self) -> object:
        return self._view.editor.revision, self._view.entry

    def _show_preview(self) -> bool:
        """Only a cell in a kernel has outputs that are saved."""
        header = current_request().get("header", {})
        if header.get("msg_type") != "execute_request":
            return False
        self._previewed_by, self._previewed_in_cell = header["msg_id"], self._situation()
        self._publish(update=False)
        return True

    def _catch_up(self) -> None:
        self._timer = None
        if self.comm is not None and self._previewed != self._situation():
            self._publish(update=True)

    def _publish(self, *, update: bool) -> None:
        # Held while it is sent, so that an older preview cannot overtake a newer one.
        with self._view.editor.lock:
            self._previewed = self._situation()
            html = _HIDES_ABSENT_WIDGET + self._previewer.html(f"inif-preview {self._preview_id} ")
            current_shell().display_pub.publish(
                {"text/html": html, "text/plain": HINT},
                {"inif_preview": self._preview_id},
                transient={"display_id": self._preview_id},
                update=update,
            )
            self._preview = html

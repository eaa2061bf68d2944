"""What a saved notebook shows of a view: its sample, and the tags in those that were edited last."""

from itertools import islice

from inif.editor.client_view import ClientView
from inif.editor.sample_index import SampleEntry
from inif.view.annotations import Annotations
from inif.view.preview import Passages, boxed, caption, heading, remark

HINT = "Run the notebook up to this cell to explore and tag."
_OTHER_SAMPLES = 3
_RECENT_EDITS = 200


class ViewPreview:
    def __init__(self, view: ClientView) -> None:
        self._view = view
        self._others: dict[tuple[SampleEntry, int], str] = {}
        """By sample and version, so that an edit costs nothing for the others."""

    def html(self, classes: str = "") -> str:
        view = self._view
        with view.editor.lock, view.editor.log.reading():
            if (shown := view.shown) is None:
                return boxed(["This document has no samples. ", remark(HINT)], classes)
            own = Passages(shown.sample, shown.annotations, view.spelling.of, self._is_shown).html()
            keys = [(entry, entry.version) for entry in self._edited()]
            self._others = {key: self._others.get(key) or self._other(key[0]) for key in keys}
            first = caption(shown.sample, len(view.index.entries), HINT)
            return boxed([first, *own, *self._others.values()], classes)

    def _edited(self) -> list[SampleEntry]:
        view = self._view
        recent = reversed(view.editor.history.done[-_RECENT_EDITS:])
        samples = (holder() for edit in recent for holder in edit.samples[: _OTHER_SAMPLES + 1])
        entries = dict.fromkeys(view.index.find(sample) for sample in samples if sample is not None)
        return list(islice((it for it in entries if it and it is not view.entry), _OTHER_SAMPLES))

    def _other(self, entry: SampleEntry) -> str:
        sample = entry.sample
        text = "".join(Passages(sample, Annotations(sample), self._view.spelling.of, self._is_shown).html(0))
        return text and heading(f"Also edited: {sample.id}") + text

    def _is_shown(self, name: str, by: str | None) -> bool:
        """A review hides the labels of others here too, as js/src/state/session.ts does."""
        view = self._view
        if view.review is None:
            return True
        return name not in (view.codebook or ()) if by is None else by == view.by

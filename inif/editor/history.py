"""The edits of one explorer, each a single step to undo and redo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from inif import Sample
from inif.base.model import collection_paused
from inif.editor.changes import Change, fingerprint
from inif.view.wire import Payload

_LISTED = 100


@dataclass(eq=False)
class Step:
    kind: str
    name: str
    """Of the tag, extra or span."""
    description: str
    script: str
    id: str = ""
    renamed: Payload | None = None
    preamble: str = ""
    """Lines that the script needs once, at its top."""
    reversal: list[tuple[Change, int]] = field(default_factory=list)
    """The changes that undo or redo it, each with the fingerprint of its tokens."""

    @property
    def samples(self) -> list[Sample]:
        return list({id(change.sample): change.sample for change, _ in reversed(self.reversal)}.values())


def _apply_all(changes: Iterable[Change]) -> list[tuple[Change, int]]:
    """Apply every change or, if one fails, none. Returns what reverses them."""
    inverses = []
    with collection_paused():
        try:
            for change in changes:
                if inverse := change.apply():
                    inverses.append(inverse)
        except BaseException:
            for inverse in reversed(inverses):
                inverse.apply()
            raise
        return [(inverse, fingerprint(inverse)) for inverse in reversed(inverses)]


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._saved: list[Step] = []

    def perform(self, step: Step, changes: Sequence[Change]) -> bool:
        """Returns False, and records nothing, if the document was already like that."""
        step.reversal = _apply_all(changes)
        if step.reversal:
            self.done.append(step)
            self.undone.clear()
        return bool(step.reversal)

    def reverse(self, *, redo: bool) -> tuple[Step, bool] | None:
        """Returns the step, and whether part of it was left alone because its tokens have changed."""
        source, target = (self.undone, self.done) if redo else (self.done, self.undone)
        if not source:
            return None
        step = source[-1]
        # A rename is two changes to one sample, and half of it would lose the tag.
        moved = {id(change.sample) for change, known in step.reversal if fingerprint(change) != known}
        step.reversal = _apply_all(change for change, _ in step.reversal if id(change.sample) not in moved)
        target.append(source.pop())
        return step, bool(moved)

    def mark_saved(self) -> None:
        self._saved = list(self.done)

    @property
    def unsaved(self) -> int:
        """Edits made or undone since the last save."""
        common = min(len(self.done), len(self._saved))
        while common and self.done[common - 1] is not self._saved[common - 1]:
            common -= 1
        return len(self.done) + len(self._saved) - 2 * common

    def payload(self) -> Payload:
        return {
            "skipped": max(0, len(self.done) - _LISTED),
            "done": [{"id": step.id, "text": step.description} for step in self.done[-_LISTED:]],
            "undone": [
                {"id": step.id, "text": step.description} for step in reversed(self.undone[-_LISTED:])
            ],
            "unsaved": self.unsaved,
            "renames": [step.renamed for step in self.done if step.renamed],
        }

"""The edits of one document, each a single step to undo and redo."""

from inif.editor.edits.applying import AppliedEdit
from inif.editor.edits.edit import VerbCall
from inif.editor.edits.values import from_text
from inif.editor.protocol import parts
from inif.editor.sample_index import SampleIndex

_LISTED = 100


class EditHistory:
    def __init__(self) -> None:
        self.done: list[AppliedEdit] = []
        self.undone: list[AppliedEdit] = []
        """These hold the changes that undid them, so a redo is their reversal."""

    def add(self, applied: AppliedEdit) -> None:
        self.done.append(applied)
        self.undone.clear()

    def payload(self, index: SampleIndex, unsaved: int) -> parts.HistoryPayload:
        renames = (_rename(it, index) for it in self.done if it.edit.kind == "rename_tag")
        return {
            "skipped": max(0, len(self.done) - _LISTED),
            "done": _listed(self.done),
            "undone": _listed(self.undone)[::-1],
            "renames": list(filter(None, renames)),
            "unsaved": unsaved,
        }


def _listed(edits: list[AppliedEdit]) -> list[parts.ListedEditPayload]:
    return [{"id": it.name_in_page, "text": it.edit.description, "by": it.edit.by} for it in edits[-_LISTED:]]


def _rename(applied: AppliedEdit, index: SampleIndex) -> parts.RenamePayload | None:
    match applied.edit.calls, applied.samples:
        case [VerbCall() as call], [holder, *_]:
            sample = holder() if call.sample else None
            entry = index.find(sample) if sample else None
            if entry or not call.sample:
                name = str(from_text(call.arguments)[0])
                return {"name": name, "to": applied.edit.name, "sample": entry.key if entry else None}
    return None

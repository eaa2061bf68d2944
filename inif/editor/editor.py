"""The one editor of an open document, which all its views share."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from inif import InifDocument, Metadata, ModelInfo, Sample
from inif.base.model import collection_paused
from inif.base.progress import Progress
from inif.editor.edits.applying import AppliedEdit, Applier, EditPlan
from inif.editor.edits.edit import Edit
from inif.editor.edits.history import EditHistory
from inif.editor.edits.script import script_of
from inif.editor.sample_index import SampleIndex
from inif.editor.saving.recovery import Recovery
from inif.editor.saving.unsaved import UnsavedWork
from inif.io.origin import FileVersion, known_files
from inif.samples.change_log import ChangeLog


class LastEdit(NamedTuple):
    kind: str
    edit: Edit
    revision: int


@dataclass
class _Memory:
    """What outlasts an editor. It refers to the document only weakly, and goes when that does."""

    unsaved: UnsavedWork
    cursor: int
    history: EditHistory = field(default_factory=EditHistory)
    lock: threading.RLock = field(default_factory=threading.RLock)


_MEMORIES: weakref.WeakKeyDictionary[ChangeLog[Sample], _Memory] = weakref.WeakKeyDictionary()


def _memory_of(root: InifDocument | Sample) -> _Memory:
    if (log := root.change_log()) not in _MEMORIES:
        unsaved = UnsavedWork(known_files(root) if isinstance(root, InifDocument) else {})
        _MEMORIES[log] = _Memory(unsaved, log.since(0).cursor)
        weakref.finalize(log, unsaved.release)
    return _MEMORIES[log]


class Editor:
    """Get one from `open_editor`. Whoever reads or changes anything through it holds its `lock`."""

    def __init__(self, root: InifDocument | Sample) -> None:
        self.root = root
        # Opening 20,000 samples takes half as long again with the collector running.
        with collection_paused():
            self.log = root.change_log()
            self._memory = memory = _memory_of(root)
            with self.log.reading():
                self.index = SampleIndex(root)
        self.lock, self.history, self.unsaved = memory.lock, memory.history, memory.unsaved
        self.revision = 0
        self.last_edit: LastEdit | None = None
        self.listeners: list[weakref.WeakMethod[Callable[[], None]]] = []
        """Each connection's way to hear that another has changed something."""
        self._applier = Applier(self.index)
        self._saves = self.unsaved.saves
        self._differs: dict[Path, tuple[object, bool | None]] = {}

    def refresh(self, *, held: bool = False) -> bool:
        """Catch up with Python, and say whether it has changed the document.

        `held` also finds changes through a record or token that the user's code had kept from earlier.
        """
        unsaved = self.unsaved
        is_changed = self._follow(held=held)
        unsaved.python_changed |= is_changed
        unsaved.notice_saves()
        if is_changed or self._saves != unsaved.saves:
            self._saves = unsaved.saves
            if unsaved.path and self._differs_from(unsaved.path) is False:
                unsaved.python_changed = False
                unsaved.clear()
            self.unsaved.restored = min(self.unsaved.restored, len(unsaved.applied))
        return is_changed

    def perform(self, plan: EditPlan, request: str) -> Edit | None:
        """Returns None, and records nothing, if the document was already like that."""
        # An edit of 5,000 samples takes twice as long with the collector running.
        with collection_paused():
            applied = self._applier.apply(*plan, request)
            return applied.edit if self._add(applied) else None

    def reverse(self, *, redo: bool, named: str | None = None) -> str | None:
        """Undo or redo the latest edit, if that is the `named` one. Returns a note for the user."""
        history, verb = self.history, "Redone" if redo else "Undone"
        source, target = (history.undone, history.done) if redo else (history.done, history.undone)
        if named is not None and not (source and source[-1].name_in_page == named):
            if any(it.name_in_page == named for it in source):
                raise ValueError(f"nothing was {verb.lower()}, because there is a later edit by now")
            return f"Nothing was {verb.lower()}."
        if not source:
            return None
        with collection_paused():
            applied, is_whole = self._applier.reverse(source[-1])
            source.pop()
            target.append(applied)
            self._record("redo" if redo else "undo", applied, as_undo=not redo)
        note = f"{verb}: {applied.edit.description}"
        return note if is_whole else f"{note}, except where Python has since replaced the tokens"

    def discard(self) -> int:
        """Take back the unsaved edits, and say how many there were. Redo brings them back."""
        history, count = self.history, len(self.unsaved.applied)
        for applied in self.unsaved.applied[::-1]:
            if history.done and history.done[-1].edit.id == applied.edit.id:
                self.reverse(redo=False)
            elif history.undone and history.undone[-1].edit.id == applied.edit.opposite_id:
                self.reverse(redo=True)
            else:
                self._record("redo", self._applier.reverse(applied)[0], as_undo=True)
        return count

    def script(self) -> str:
        return script_of(applied.edit for applied in self.history.done)

    def start_editing(self, path: Path | None) -> None:
        """Journal the edits for `path`, and bring back those that an earlier editor left unsaved."""
        with self.lock:
            self.refresh(held=True)
            known = self.unsaved.path
            self.unsaved.aim_at(path)
        # An editor from an earlier run of the same cell may linger for good, so it hands its journal over.
        for other in list(_MEMORIES.values()) if self.unsaved.path != known else ():
            if other is not self._memory and other.unsaved.path == self.unsaved.path:
                with other.lock:
                    other.unsaved.hand_over()
        with self.lock:
            before, restored = len(self.unsaved.applied), self.unsaved.restored
            self.unsaved.kept = self._recovery().restore()
            self.unsaved.restored = restored + len(self.unsaved.applied) - before

    def settle_journal(self, name: str, action: Literal["apply", "delete", "hide"]) -> None:
        left = self._recovery().apply_anyway(name) if action == "apply" else None
        if action == "delete":
            self._recovery().delete(name)
        self.unsaved.kept = [it for it in self.unsaved.kept if it["name"] != name] + ([left] if left else [])

    def conflict(self, path: Path) -> FileVersion | None:
        """The version of the file at `path`, unless that is free or is what this document read or wrote."""
        version = _version_of(path)
        return None if version == self.unsaved.known_files.get(path.resolve()) else version

    def save(self, path: Path, progress: Progress | None = None) -> None:
        if isinstance(self.root, InifDocument):
            self.root.save(path, progress=progress)
        else:
            scope = self.root.tokens.scope
            metadata = (scope and scope.metadata) or Metadata(model=ModelInfo(name="unknown"))
            document = InifDocument(metadata=metadata, samples=[self.root.expanded()])
            document.save(path, progress=progress)
            self.unsaved.known_files.update(known_files(document))
            self.log.mark_saved(path)
        self.unsaved.aim_at(path)
        self.refresh()

    def is_saved_to(self, path: Path) -> bool | None:
        """None if Python may have changed the document between loading it and opening its first editor."""
        unsaved, version, path = self.unsaved, _version_of(path), path.resolve()
        is_own = path == unsaved.path
        if version is None or version != unsaved.known_files.get(path) or (is_own and unsaved.applied):
            return False
        differs = self._differs_from(path)
        # An edit that was undone may have left a ref expanded, which is no change to the user.
        if is_own and not unsaved.python_changed and unsaved.base and unsaved.base.name == path.name:
            return None if differs is None else True
        return differs is False

    def _differs_from(self, path: Path) -> bool | None:
        moment = self.revision, self.unsaved.saves
        if path not in self._differs or self._differs[path][0] != moment:
            self._differs[path] = moment, self.log.differs_from(path, held=False)
        return self._differs[path][1]

    def _recovery(self) -> Recovery:
        return Recovery(self.unsaved, self._replay)

    def _replay(self, edit: Edit, strictly: bool) -> None:
        self._add(self._applier.replay(edit, strictly=strictly))

    def _add(self, applied: AppliedEdit) -> bool:
        if applied.samples:
            self.history.add(applied)
            self._record(applied.edit.kind, applied)
        return bool(applied.samples)

    def _record(self, kind: str, applied: AppliedEdit, *, as_undo: bool = False) -> None:
        self.unsaved.add(AppliedEdit(applied.edit.as_undo(), applied.samples) if as_undo else applied)
        self.unsaved.restored = 0
        if not self._follow(held=False):
            self.revision += 1
        self.last_edit = LastEdit(kind, applied.edit, self.revision)

    def _follow(self, *, held: bool) -> bool:
        changes = self.log.since(self._memory.cursor, held=held)
        self._memory.cursor = changes.cursor
        if not (changes.samples or changes.sample_list or changes.sequences or changes.metadata):
            return False
        with self.log.reading():
            self.index.follow(changes)
        self.revision += 1
        return True


def _version_of(path: Path) -> FileVersion | None:
    try:
        return FileVersion.of(path)
    except OSError:
        return None

"""What a document has that its file does not. This lives as long as the document, and not as an editor."""

from pathlib import Path

from inif.editor.edits.applying import AppliedEdit
from inif.editor.edits.edit import Edit
from inif.editor.protocol.parts import KeptJournalPayload
from inif.editor.saving.journal import BaseFile, Journal
from inif.io.origin import FileVersion


class UnsavedWork:
    def __init__(self, known_files: dict[Path, FileVersion]) -> None:
        self.known_files = known_files
        """The document's own record of the files that it was loaded from or saved to."""
        self.applied: list[AppliedEdit] = []
        """The edits that lead from the file to the document. The undoing of a saved edit is one too."""
        self.python_changed = False
        """Whether Python may have changed the document since it was loaded or saved."""
        self.restored = 0
        """How many unsaved edits came back, until the user has answered or edited on."""
        self.kept: list[KeptJournalPayload] = []
        """What the user is told about edits for the same file that this document lacks."""
        self.saves = 0
        self.journal: Journal | None = None
        self.journal_error: str | None = None
        self._edits: list[Edit] = []
        self._noticed = dict(known_files)
        self._base_path = next(reversed(known_files), None)
        self._is_chosen = False

    @property
    def path(self) -> Path | None:
        """The file that the edits are for."""
        return self.journal.beside if self.journal else None

    @property
    def base(self) -> BaseFile | None:
        return BaseFile.of(self._base_path, self._noticed[self._base_path]) if self._base_path else None

    def aim_at(self, path: Path | None) -> None:
        """Name the file that Save writes. Until one is named, it is the one last loaded or saved."""
        self._is_chosen |= path is not None
        if (path := (path and path.resolve()) or self.path or self._base_path) and path != self.path:
            self._start_journal(path)

    def add(self, applied: AppliedEdit) -> None:
        if self._edits and self._edits[-1].id == applied.edit.opposite_id:
            del self.applied[-1], self._edits[-1]
        else:
            self.applied.append(applied)
            self._edits.append(applied.edit)
        self._write()

    def clear(self) -> None:
        self.applied, self._edits = [], []
        self._write()

    def notice_saves(self) -> None:
        """Catch up with the files that have been written, whether by Save or by `doc.save`."""
        written = [path for path, version in self.known_files.items() if self._noticed.get(path) != version]
        self._noticed = dict(self.known_files)
        self.saves += len(written)
        for path in written:
            if not self._is_chosen or path in (self.path, self._base_path):
                self._base_path, self.python_changed = path, True
                self.clear()
                self._start_journal(self.path if self._is_chosen and self.path else path)

    def release(self) -> None:
        """Leave the journal to whoever opens the file next."""
        self.notice_saves()
        if self.journal:
            self.journal.release()

    def hand_over(self) -> None:
        """Another document has been opened for the file. An explorer of this one may still be on show."""
        self.release()
        self.restored = 0
        if self.path:
            self.kept = [{"name": self.path.name, "state": "reopened", "edits": 0, "reason": ""}]

    def _start_journal(self, path: Path) -> None:
        old, self.journal = self.journal, Journal(path, self.base)
        self._write()
        if old:
            # If the new one could not be written, the old one is the only copy.
            old.release() if self.journal_error else old.delete()

    def _write(self) -> None:
        """A folder that cannot be written to must not stop the user from tagging and saving elsewhere."""
        try:
            if self.journal:
                self.journal.write(self._edits)
            self.journal_error = None
        except OSError as error:
            self.journal_error = error.strerror or str(error)

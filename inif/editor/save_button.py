"""One view's Save, which asks before it replaces anybody's work."""

from functools import partial
from itertools import count
from pathlib import Path

from inif.base.progress import Progress
from inif.editor.editor import Editor
from inif.editor.jobs import Jobs
from inif.editor.protocol import parts
from inif.editor.protocol.requests import SaveAnswer
from inif.io.formats import format_of
from inif.io.origin import FileVersion


class SaveButton:
    def __init__(self, editor: Editor, path: Path | None) -> None:
        self._editor = editor
        self.path = path
        self._asked: tuple[FileVersion, parts.SaveConflictPayload] | None = None

    def save(self, *, overwrite: bool = False) -> str:
        path = self._path()
        if not overwrite and self._editor.conflict(path):
            raise FileExistsError(
                f"{self._reason(path)}, so it was not overwritten. "
                "save(overwrite=True) replaces it, and document.save(path) writes elsewhere"
            )
        return self._write(path)

    def press(self, answer: SaveAnswer | None, jobs: Jobs) -> str | None:
        """Leave to replace holds only for the state of the file that the question was about."""
        path, asked, self._asked = self._path(), self._asked, None
        if answer == "cancel":
            return None
        if answer == "copy":
            return self._write_on_show(_free_name(path), jobs)
        version = self._editor.conflict(path)
        if version is None or (answer == "replace" and asked and asked[0] == version):
            return self._write_on_show(path, jobs)
        self._asked = version, {"reason": self._reason(path), "copyName": _free_name(path).name}
        return None

    def payload(self, *, read_only: bool) -> parts.SavingPayload:
        editor, unsaved = self._editor, self._editor.unsaved
        path = self.path or unsaved.path
        saved = editor.is_saved_to(path) if path else None
        return {
            "name": path.name if path else None,
            "saved": saved,
            "pythonChanged": unsaved.python_changed and saved is False,
            "restored": 0 if read_only else editor.unsaved.restored,
            "journalError": unsaved.journal_error,
            "kept": [] if read_only else unsaved.kept,
            "conflict": self._asked[1] if self._asked else None,
        }

    def _path(self) -> Path:
        if self.path is None:
            raise ValueError("there is no file to save to; open a path, or pass save_to=")
        return self.path

    def _write_on_show(self, path: Path, jobs: Jobs) -> str:
        task = f"Saving {path.name}"
        return jobs.here(task, lambda report: self._write(path, partial(report, task)))

    def _write(self, path: Path, progress: Progress | None = None) -> str:
        self._editor.save(path, progress)
        self.path, self._asked = path, None
        return f"Saved {path.name}"

    def _reason(self, path: Path) -> str:
        if path.resolve() in self._editor.unsaved.known_files:
            return f"{path.name} has changed on disk since this document read or wrote it"
        if self._editor.index.document is None:
            return f"{path.name} exists already, and would be left with this one sample"
        return f"{path.name} exists already, and this document did not come from it"


def _free_name(path: Path) -> Path:
    suffix = format_of(path).value
    stem = path.name[: -len(suffix)]
    if stem.endswith(".inif"):
        stem, suffix = stem.removesuffix(".inif"), f".inif{suffix}"
    return next(
        free for number in count(2) if not (free := path.with_name(f"{stem}-{number}{suffix}")).exists()
    )

"""The unsaved edits of a document, in a file beside the one that they are for.

A journal is JSON Lines: a header, and then one edit a line. Each editor writes a journal of its own and
claims it, so two processes never write to one, and a journal that nobody claims was left behind.
"""

import glob
import io
import os
import secrets
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from inif.editor.edits.edit import Edit
from inif.io.atomic import replacing
from inif.io.claims import claimed
from inif.io.origin import FileVersion

FORMAT_VERSION = 1
_FORMAT = "inif-journal"
_RANDOM_DIGITS = 8


class BaseFile(msgspec.Struct, frozen=True):
    """The state of the file that edits were made on. It stays the same when the folder is moved."""

    name: str
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path, version: FileVersion) -> "BaseFile":
        return cls(path.name, version.size, version.modified_ns)


class JournalHeader(msgspec.Struct, frozen=True):
    format: str
    version: int
    base: BaseFile | None = None
    """None for a document that came from no file."""


def journals_beside(path: Path) -> list[Path]:
    """The oldest comes first."""
    found = {}
    for journal in path.parent.glob(f"{glob.escape(_stem(path))}.{'[0-9a-f]' * _RANDOM_DIGITS}.journal"):
        with suppress(FileNotFoundError):
            found[journal] = journal.stat().st_mtime_ns
    return sorted(found, key=found.__getitem__)


def read_journal(journal: Path) -> tuple[BaseFile | None, list[Edit]]:
    """Raises ValueError for a damaged journal, or one of another format."""
    # What follows the last line break was cut short by a crash, and so was never confirmed.
    lines = [line for line in journal.read_bytes().split(b"\n")[:-1] if line.strip()]
    if not lines:
        return None, []
    try:
        header = msgspec.json.decode(lines[0], type=JournalHeader)
        if (header.format, header.version) != (_FORMAT, FORMAT_VERSION):
            raise ValueError("the journal is of another format, perhaps that of a newer inif")
        return header.base, [msgspec.json.decode(line, type=Edit) for line in lines[1:]]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"the journal is damaged ({error})") from None


def rewrite_journal(journal: Path, base: BaseFile | None, edits: Sequence[Edit]) -> None:
    """Leave only these edits in a journal that was left behind."""
    if edits:
        with replacing(journal) as file:
            file.writelines(map(_line, [JournalHeader(_FORMAT, FORMAT_VERSION, base), *edits]))
    else:
        journal.unlink()


def move_journals(old: Path, new: Path) -> None:
    """Let the journals that were left beside a file follow it to its new name."""
    for journal in journals_beside(old):
        # One that another editor is writing, or that is damaged, stays where it is.
        with suppress(OSError, ValueError), claimed(journal):
            base, edits = read_journal(journal)
            if base and base.name == old.name:
                base = msgspec.structs.replace(base, name=new.name)
            # Rewritten in place first, so that it keeps its permissions.
            rewrite_journal(journal, base, edits)
            journal.rename(_new_journal_path(new))


class Journal:
    """An editor's own journal. Its file exists only while there are edits in it."""

    def __init__(self, beside: Path, base: BaseFile | None) -> None:
        self.beside = beside
        self.base = base
        self.path: Path | None = None
        self._file: io.FileIO | None = None
        self._open = ExitStack()
        self._edits: list[Edit] = []
        self._ends: list[int] = []
        """Where the header ends, and then each edit."""

    def write(self, edits: Sequence[Edit]) -> None:
        """Make the file hold these edits. They change only at their end, so only that is written.

        After an OSError the file still holds the earlier ones, and the next call catches up.
        """
        if not edits:
            self.delete()
            return
        if self._file and not os.fstat(self._file.fileno()).st_nlink:
            self.release()  # Somebody has deleted it.
        file = self._file or self._create()
        kept = min(len(edits), len(self._edits))
        while kept and edits[kept - 1] is not self._edits[kept - 1]:
            kept -= 1
        del self._edits[kept:], self._ends[kept + 1 :]
        file.truncate(file.seek(self._ends[-1]))
        for edit in edits[kept:]:
            self._append(file, edit)
            self._edits.append(edit)

    def delete(self) -> None:
        try:
            if self._file and self.path:
                # Windows cannot delete an open file. The claim lasts until it has gone.
                self._file.close()
                self.path.unlink(missing_ok=True)
        finally:
            self.release()

    def release(self) -> None:
        """Leave the file to whoever opens the document next. A later `write` starts another."""
        self.path, self._file, self._edits, self._ends = None, None, [], []
        self._open.close()

    def _create(self) -> io.FileIO:
        self.path = _new_journal_path(self.beside)
        try:
            self._open.enter_context(claimed(self.path))
            self._file = self._open.enter_context(io.FileIO(self.path, "x"))
            # It quotes the document, so it is for the same readers. Restoring it needs the right to write.
            with suppress(OSError):
                self.path.chmod(stat.S_IMODE(self.beside.stat().st_mode) | stat.S_IWUSR)
            self._append(self._file, JournalHeader(_FORMAT, FORMAT_VERSION, self.base))
        except BaseException:
            self.delete()
            raise
        return self._file

    def _append(self, file: io.FileIO, record: msgspec.Struct) -> None:
        unwritten = memoryview(_line(record))
        while unwritten:
            unwritten = unwritten[file.write(unwritten) :]
        self._ends.append(file.tell())


def _new_journal_path(beside: Path) -> Path:
    return beside.with_name(f"{_stem(beside)}.{secrets.token_hex(_RANDOM_DIGITS // 2)}.journal")


def _stem(path: Path) -> str:
    """A file's name may be too long to add to."""
    return path.name.encode(errors="replace")[:180].decode(errors="ignore")


def _line(record: msgspec.Struct) -> bytes:
    return msgspec.json.encode(record) + b"\n"

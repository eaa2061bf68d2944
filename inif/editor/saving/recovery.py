"""Brings back the edits in journals that were left beside a file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from inif.editor.edits.edit import Edit
from inif.editor.errors import describe
from inif.editor.protocol.parts import KeptJournalPayload
from inif.editor.saving.journal import BaseFile, journals_beside, read_journal, rewrite_journal
from inif.editor.saving.unsaved import UnsavedWork
from inif.io.claims import claimed


class Recovery:
    """`replay` makes one edit and journals it, or raises. It is told whether to be strict."""

    def __init__(self, unsaved: UnsavedWork, replay: Callable[[Edit, bool], None]) -> None:
        self._unsaved = unsaved
        self._replay = replay
        self._made = {applied.edit.id for applied in unsaved.applied}
        """A crash while edits move from one journal to another leaves them in both."""

    def restore(self) -> list[KeptJournalPayload]:
        """Make the edits that were made on this very file and still fit. Returns what is left."""
        return list(filter(None, (self._take(journal, on_request=False) for journal in self._others())))

    def apply_anyway(self, name: str) -> KeptJournalPayload | None:
        """Make a kept journal's edits wherever their tokens are still there."""
        return self._take(self._named(name), on_request=True)

    def delete(self, name: str) -> None:
        with claimed(journal := self._named(name)):
            journal.unlink()

    def _others(self) -> Iterator[Path]:
        if own := self._unsaved.journal:
            yield from (journal for journal in journals_beside(own.beside) if journal != own.path)

    def _named(self, name: str) -> Path:
        for journal in self._others():
            if journal.name == name:
                return journal
        raise ValueError(f"{name} is no longer there")

    def _take(self, journal: Path, *, on_request: bool) -> KeptJournalPayload | None:
        try:
            with claimed(journal):
                base, edits = read_journal(journal)
                reason = None if on_request else self._other_base(base)
                left = edits
                if reason is None:
                    left, reason = self._replay_all(edits, strictly=not on_request)
                # Until the edits are safe in our own journal, they stay in this one.
                if (len(left) < len(edits) or not edits) and not self._unsaved.journal_error:
                    rewrite_journal(journal, base, left)
        except FileNotFoundError:
            return None
        except FileExistsError:
            return {"name": journal.name, "state": "open", "edits": 0, "reason": ""}
        except (OSError, ValueError) as error:
            return {"name": journal.name, "state": "unreadable", "edits": 0, "reason": describe(error)}
        if not left:
            return None
        return {"name": journal.name, "state": "unfit", "edits": len(left), "reason": reason or ""}

    def _other_base(self, base: BaseFile | None) -> str | None:
        own = self._unsaved.base
        if base == own:
            return None
        if base is None:
            return "the document had not been saved then"
        if own and own.name == base.name:
            return f"{base.name} has changed since"
        return f"they were made on {base.name}, and this document did not come from there"

    def _replay_all(self, edits: list[Edit], *, strictly: bool) -> tuple[list[Edit], str | None]:
        """Returns the edits that do not fit, and why the first of them does not."""
        left: list[Edit] = []
        reason = None
        for edit in edits:
            try:
                if edit.id not in self._made:
                    self._replay(edit, strictly)
                    self._made.add(edit.id)
            except Exception as error:
                left.append(edit)
                reason = reason or describe(error)
        return left, reason

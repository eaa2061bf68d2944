"""The parts of an explorer that Python publishes, and sends again whenever they change."""

from typing import Literal, TypedDict


class ListedEdit(TypedDict):
    id: str
    text: str


class Rename(TypedDict):
    name: str
    to: str
    sample: int | None


class History(TypedDict):
    skipped: int
    """How many older edits are not listed."""
    done: list[ListedEdit]
    undone: list[ListedEdit]
    renames: list[Rename]
    """The renamings among all that are done, so that a label can keep its key and colour."""
    unsaved: int


class KeptJournal(TypedDict):
    """A journal beside the file whose edits are not in this document."""

    name: str
    state: Literal["unfit", "unreadable", "open"]
    """`open` means that another editor is writing it."""
    edits: int
    reason: str


class SaveConflict(TypedDict):
    reason: str
    copyName: str


class Saving(TypedDict):
    name: str | None
    """Of the file that the document came from or goes to."""
    saved: bool | None
    """Whether that file holds the document as it is now. None if that is not known."""
    pythonChanged: bool
    restored: int
    journalError: str | None
    kept: list[KeptJournal]
    conflict: SaveConflict | None


class Progress(TypedDict):
    """How far a long job has come. With no total, that is unknown."""

    task: str
    done: int
    total: int

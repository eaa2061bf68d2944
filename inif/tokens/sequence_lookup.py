"""Where a list of tokens looks up the sequences that its refs name."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Generic, TypeVar

from inif.base.records import Metadata
from inif.tokens.columns import Columns
from inif.tokens.token import NamedRun

Run = TypeVar("Run", bound=NamedRun)


class Scope(Generic[Run]):
    """A document's own list of sequences, indexed by id.

    It remembers a sequence that leaves the list, so that refs to it keep their meaning.
    """

    def __init__(self, sequences: list[Run]) -> None:
        self.sequences = sequences
        self.members: Callable[[], Iterable[Any] | None] = tuple
        """The samples of the document, while it lives."""
        self.metadata: Metadata | None = None
        """The document's, so that a sample which is saved alone can name its model."""
        self.first_seen: dict[str, Columns] = {}
        """The tokens that each id stood for when it came, which is what the samples' texts spell."""
        self._known: dict[str, tuple[int, Run]] = {}
        self.reindex()

    def reindex(self) -> None:
        self._indexed = list(self.sequences)
        self._known.update({run.id: (index, run) for index, run in enumerate(self.sequences)})
        for run in self.sequences:
            self.first_seen.setdefault(run.id, run.tokens.columns(extras=False))

    def has_edits(self, names: Iterable[str] | None = None) -> bool:
        """Whether the tokens of some sequence, or of a named one, may have changed since it came."""
        runs = self.restricted([*self._known] if names is None else names)
        return any(self.first_seen.get(run.id) is not run.tokens.columns(extras=False) for run in runs)

    def get(self, name: str) -> Run | None:
        if listed := self.listed(name):
            return listed
        _, remembered = self._known.get(name, (0, None))
        return remembered if remembered and remembered.id == name else None

    def listed(self, name: str) -> Run | None:
        """The sequence of this id in the list as it is now."""
        if not self._is_current(name):
            # A name that was never known can only have come with a change to the list.
            if name in self._known or self._indexed != self.sequences:
                self.reindex()
            if not self._is_current(name):
                return None
        return self._known[name][1]

    def add(self, run: Run) -> None:
        self._known[run.id] = (len(self.sequences), run)
        self.first_seen.setdefault(run.id, run.tokens.columns(extras=False))
        self.sequences.append(run)
        self._indexed.append(run)

    def _is_current(self, name: str) -> bool:
        if name not in self._known:
            return False
        index, run = self._known[name]
        return index < len(self.sequences) and self.sequences[index] is run and run.id == name

    def name_for(self, run: Run) -> str:
        """The id under which this scope has the tokens of a run from elsewhere. It gains them if need be."""
        for number in count(1):
            name = run.id if number == 1 else f"{run.id}_{number}"
            if (own := self.get(name)) is None:
                self.add(run if name == run.id else run.model_copy(update={"id": name}, deep=True))
            if own is None or own is run or own.tokens == run.tokens:
                break
        return name

    def restricted(self, names: Iterable[str]) -> list[Run]:
        """The known sequences among `names`."""
        return [run for run in map(self.get, dict.fromkeys(names)) if run is not None]

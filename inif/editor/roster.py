"""The samples of a document as last seen, so that changes to them can be noticed cheaply."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from operator import is_
from typing import Any, ClassVar, Literal
from weakref import WeakValueDictionary

import numpy as np

from inif import Sample
from inif.editor.source import Source
from inif.tokens.columns import Columns
from inif.view.catalog import Name, catalog_payload, names_in
from inif.view.listing import SampleRow, row_of, table_payload
from inif.view.wire import Packet, encode

Aspect = Literal["tokens", "extras", "tags", "other"]
ASPECTS: tuple[Aspect, ...] = ("tokens", "extras", "tags", "other")


class Entry:
    """One sample. Ids may repeat or change, so the browser knows it by `key`."""

    __slots__ = ("_bare", "_columns", "_other", "_tags", "key", "row", "sample", "token_changes")

    def __init__(self, key: int, sample: Sample) -> None:
        self.key = key
        self.sample = sample
        self.token_changes = 0
        self._bare = sample.tokens.columns(extras=False)
        self._columns = sample.tokens.columns()
        self._tags, self._other = self._tags_now(), self._other_now()
        self.row: SampleRow = row_of(key, sample)

    def look(self, *, closely: bool, forced: bool = False) -> list[Aspect]:
        """What has changed. Extras on token objects that the user holds show only to a close look."""
        changed: list[Aspect] = []
        bare = self.sample.tokens.columns(extras=False)
        if closely or forced or bare is not self._bare:
            before, columns = self._columns, self.sample.tokens.columns()
            self._bare, self._columns = bare, columns
            if forced or not (columns.codes is before.codes or np.array_equal(columns.codes, before.codes)):
                changed.append("tokens")
            if forced or columns.extras != before.extras:
                changed.append("extras")
            self.token_changes += bool(changed)
        if (tags := self._tags_now()) != self._tags:
            self._tags = tags
            changed.append("tags")
        if (other := self._other_now()) != self._other:
            self._other = other
            changed.append("other")
        if "tokens" in changed or "other" in changed:
            self.row = row_of(self.key, self.sample)
        return changed

    def names(self) -> dict[Name, int]:
        tags = self.sample.annotations
        protected: dict[Any, int] = {
            ("protected", tag.name): 1 for tag in tags if tag.is_role or tag.is_padding
        }
        return names_in(self.sample, self._columns) | protected

    def _tags_now(self) -> list[Any]:
        return [(tag.name, tag.ranges[:], tag.metadata.get("source")) for tag in self.sample.annotations]

    def _other_now(self) -> tuple[Any, ...]:
        sample = self.sample
        scores = [(score.scorer, score.value, score.metadata.get("is_correct")) for score in sample.scores]
        return sample.id, sample.error, len(sample.spans), scores, [text.value for text in sample.texts]


class Roster:
    """Explorers of one document share a roster, so it is scanned once however many there are."""

    _shared: ClassVar["WeakValueDictionary[int, Roster]"] = WeakValueDictionary()

    def __init__(self, source: Source) -> None:
        self._source = source
        self._keys = count()
        self.entries: list[Entry] = []
        self._samples: list[Sample] = []
        self._by_identity: dict[int, Entry] = {}
        self._by_key: dict[int, Entry] = {}
        self._names: dict[int, dict[Name, int]] = {}
        self._holders: dict[Name, dict[int, int]] = {}
        self._sequences = self._sequences_now()
        self._table: Packet | None = None
        self._catalog: Packet | None = None
        self.versions: Counter[Aspect] = Counter()
        """How often each aspect of any sample has changed."""
        self.enrol()

    @classmethod
    def of(cls, source: Source) -> "Roster":
        if roster := cls._shared.get(id(source.root)):
            roster.scan(closely=True)
        else:
            roster = cls._shared[id(source.root)] = cls(source)
        return roster

    def get(self, key: int) -> Entry:
        if key not in self._by_key:
            raise ValueError("that sample is no longer in the document")
        return self._by_key[key]

    def extra_keys(self) -> list[str]:
        return [name for kind, name in self._holders if kind in ("scalar", "nested")]

    def protected(self) -> list[str]:
        return [name for kind, name in self._holders if str(kind) == "protected"]

    def find(self, sample: Sample) -> Entry | None:
        return self._by_identity.get(id(sample))

    def enrol(self) -> None:
        """Follow samples that have been added, removed or moved."""
        samples = self._source.samples
        if len(samples) == len(self._samples) and all(map(is_, samples, self._samples)):
            return
        self._samples = list(samples)
        before, self._by_identity = self._by_identity, {}
        for sample in self._samples:
            if id(sample) not in self._by_identity:
                entry = before.pop(id(sample), None)
                if entry is None:
                    entry = Entry(next(self._keys), sample)
                    self._index(entry.key, entry.names())
                self._by_identity[id(sample)] = entry
        for gone in before.values():
            self._index(gone.key, {})
        self.entries = [self._by_identity[id(sample)] for sample in self._samples]
        self._by_key = {entry.key: entry for entry in self.entries}
        self._table = None
        self.versions.update(ASPECTS)

    def scan(self, *, closely: bool) -> None:
        self.enrol()
        sequences = self._sequences_now()
        forced = sequences != self._sequences
        self._sequences = sequences
        if forced:
            self._catalog = None
        self.look_at(self.entries, closely=closely, forced=forced)

    def look_at(self, entries: Iterable[Entry], *, closely: bool = True, forced: bool = False) -> None:
        for entry in entries:
            row = entry.row
            if changed := entry.look(closely=closely, forced=forced):
                self.versions.update(changed)
                self._index(entry.key, entry.names())
                if entry.row != row:
                    self._table = None

    def table(self) -> Packet:
        if self._table is None:
            self._table = encode(table_payload([entry.row for entry in self.entries]))
        return self._table

    def catalog(self) -> Packet:
        if self._catalog is None:
            self._catalog = encode(
                catalog_payload(self._holders, self._sequences.values()) | {"protected": self.protected()}
            )
        return self._catalog

    def _index(self, key: int, names: dict[Name, int]) -> None:
        before = self._names.pop(key, {})
        if names:
            self._names[key] = names
        if names == before:
            return
        self._catalog = None
        for name in before.keys() - names.keys():
            del self._holders[name][key]
            if not self._holders[name]:
                del self._holders[name]
        for name, number in names.items():
            self._holders.setdefault(name, {})[key] = number

    def _sequences_now(self) -> dict[str, Columns]:
        root = self._source.root
        if isinstance(root, Sample):
            sequences = root.tokens.scope.sequences if root.tokens.scope else []
        else:
            sequences = root.sequences
        return {sequence.id: sequence.tokens.columns() for sequence in sequences}

"""The samples of an open document by key and by id, with the names that they use."""

from collections import Counter
from itertools import count

from msgspec import Struct

from inif import InifDocument, Sample, TokenAnnotation
from inif.samples.change_log import Changes
from inif.samples.digests import ASPECTS, Aspect
from inif.view.catalog import Name, catalog_payload, names_in
from inif.view.sample_list import SampleRow, row_of
from inif.view.wire import Packet, encode


def is_protected(tag: TokenAnnotation) -> bool:
    """Searches, comparisons and model runs rely on these, so no slip in the page may change them."""
    return tag.is_role or tag.is_padding


class SampleKey(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How an edit names its sample, so that another process finds it in the same document."""

    id: str
    index: int | None = None
    """Its place in the document, given only if the id repeats."""


class SampleEntry:
    """One sample. Ids may repeat or change, so the page knows it by `key`."""

    __slots__ = ("key", "names", "place", "protected", "row", "sample", "version")

    def __init__(self, key: int, sample: Sample) -> None:
        self.key = key
        self.sample = sample
        self.place = 0
        self.version = 0
        self.row: SampleRow = row_of(key, sample)
        self.names: dict[Name, int] = {}
        self.protected: tuple[str, ...] = ()


class SampleIndex:
    def __init__(self, root: InifDocument | Sample) -> None:
        self.root = root
        self.document = root if isinstance(root, InifDocument) else None
        self.entries: list[SampleEntry] = []
        self.versions: Counter[Aspect] = Counter()
        """How often each aspect of any sample has changed."""
        self.rows_version = 0
        self._keys = count()
        self._by_identity: dict[int, SampleEntry] = {}
        self._by_key: dict[int, SampleEntry] = {}
        self._by_id: dict[str, list[SampleEntry]] = {}
        self._holders: dict[Name, dict[int, int]] = {}
        self._protected: Counter[str] = Counter()
        self._catalog: Packet | None = None
        self._follow_list()

    @property
    def samples(self) -> list[Sample]:
        return self.root.samples if isinstance(self.root, InifDocument) else [self.root]

    def get(self, key: int) -> SampleEntry:
        if key not in self._by_key:
            raise ValueError("that sample is no longer in the document")
        return self._by_key[key]

    def has(self, key: int) -> bool:
        return key in self._by_key

    def find(self, sample: Sample) -> SampleEntry | None:
        return self._by_identity.get(id(sample))

    def with_id(self, sample_id: str) -> list[SampleEntry]:
        return self._by_id.get(sample_id, [])

    def stable_key(self, sample: Sample) -> SampleKey:
        entry = self.find(sample)
        return SampleKey(sample.id, entry.place if entry and len(self.with_id(sample.id)) > 1 else None)

    def scope_key(self, only: Sample | None) -> SampleKey | None:
        """For a call on one sample or on all. In a script, `doc` may have more than a lone sample."""
        sample = only or (None if self.document else self.samples[0])
        return self.stable_key(sample) if sample else None

    def with_stable_key(self, key: SampleKey) -> Sample:
        found = [entry for entry in self.with_id(key.id) if key.index in (None, entry.place)]
        if len(found) != 1:
            raise ValueError(f"sample {key.id!r} is {'there more than once' if found else 'not there'}")
        return found[0].sample

    def extra_keys(self) -> list[str]:
        return [name for kind, name in self._holders if kind in ("scalar", "nested")]

    def authors(self) -> list[str]:
        return [name for kind, name in self._holders if kind == "author"]

    def is_protected(self, name: str) -> bool:
        return self._protected[name] > 0

    def catalog(self) -> Packet:
        if self._catalog is None:
            scope = self.root.tokens.scope if isinstance(self.root, Sample) else self.root
            columns = [sequence.tokens.columns() for sequence in (scope.sequences if scope else ())]
            protected = sorted(+self._protected)
            self._catalog = encode(catalog_payload(self._holders, columns) | {"protected": protected})
        return self._catalog

    def follow(self, changes: Changes[Sample]) -> None:
        if changes.sample_list:
            self._follow_list()
        if changes.sequences:
            self._catalog = None
        is_renamed = False
        for sample, aspects in changes.samples:
            if entry := self.find(sample):
                entry.version += 1
                self.versions.update(aspects)
                self._index_names(entry)
                if aspects != ["tags"] and (row := row_of(entry.key, sample)) != entry.row:
                    is_renamed |= row.id != entry.row.id
                    entry.row = row
                    self.rows_version += 1
        if is_renamed:
            self._index_ids()

    def _follow_list(self) -> None:
        before, self._by_identity = self._by_identity, {}
        for place, sample in enumerate(self.samples):
            if id(sample) not in self._by_identity:
                entry = before.pop(id(sample), None)
                if entry is None:
                    entry = SampleEntry(next(self._keys), sample)
                    self._index_names(entry)
                entry.place = place
                self._by_identity[id(sample)] = entry
        for gone in before.values():
            self._set_names(gone, {}, ())
        self.entries = [self._by_identity[id(sample)] for sample in self.samples]
        self._by_key = {entry.key: entry for entry in self.entries}
        self._index_ids()
        self.rows_version += 1
        self.versions.update(ASPECTS)

    def _index_ids(self) -> None:
        self._by_id = {}
        for entry in self._by_key.values():
            self._by_id.setdefault(entry.row.id, []).append(entry)

    def _index_names(self, entry: SampleEntry) -> None:
        sample = entry.sample
        protected = tuple([tag.name for tag in sample.annotations if is_protected(tag)])
        self._set_names(entry, names_in(sample, sample.tokens.columns()), protected)

    def _set_names(self, entry: SampleEntry, names: dict[Name, int], protected: tuple[str, ...]) -> None:
        if protected != entry.protected:
            self._protected.subtract(entry.protected)
            self._protected.update(protected)
            entry.protected, self._catalog = protected, None
        if names != entry.names:
            for name in entry.names.keys() - names.keys():
                del self._holders[name][entry.key]
                if not self._holders[name]:
                    del self._holders[name]
            for name, number in names.items():
                self._holders.setdefault(name, {})[entry.key] = number
            entry.names, self._catalog = names, None

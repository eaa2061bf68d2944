"""Which samples of a document have changed, for readers that each poll with a cursor of their own.

A sample notes when it is written to, and when it hands out something that can be edited in place. A poll
compares only those samples with their last digests. It goes on comparing one for as long as any code
holds a part of it, so an edit through a reference from an earlier cell is noticed too.
"""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock, get_ident
from typing import Any, Generic, NamedTuple, TypeVar

from inif.base.references import parts_are_held
from inif.samples.digests import ASPECTS, Aspect, Digest, digest_of
from inif.samples.trace import Trace
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.watchers import Touches

S = TypeVar("S", bound=Trace)

_CHECKED_AT_ONCE = 64


class Changes(NamedTuple, Generic[S]):
    """What has changed since a cursor. A sample that is new to the list shows only in `sample_list`."""

    cursor: int
    samples: list[tuple[S, list[Aspect]]]
    sample_list: bool
    sequences: bool
    metadata: bool


class _Saved(NamedTuple):
    cursor: int
    order: list[int]
    digests: dict[int, Digest]
    sequences: dict[str, Columns]
    metadata: int


def log_of(root: Any) -> "ChangeLog[Any]":
    """The log that a document or a lone sample keeps in its slot `_change_log`."""
    if (log := getattr(root, "_change_log", None)) is None:
        object.__setattr__(root, "_change_log", log := ChangeLog(root))
    return log


class ChangeLog(Generic[S]):
    def __init__(self, root: Any) -> None:
        self._root = weakref.ref(root)
        self._lock = RLock()
        self._touches, self._held = Touches(), Touches()
        self._clock = 0
        self._listed: tuple[Any, int] | None = None
        self._order: list[int] = []
        self._samples: dict[int, S] = {}
        self._digests: dict[int, Digest] = {}
        self._changed: dict[int, dict[Aspect, int]] = {}
        """When each aspect of a sample last changed. The latest sample comes last."""
        self._sequences: dict[str, Columns] = {}
        self._metadata = 0
        self._list_changed = self._sequences_changed = self._metadata_changed = 0
        self._saved: dict[str, _Saved] = {}
        self._poll(held=False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """For code that changes nothing and keeps nothing: what this thread reads is not compared later."""
        self._touches.readers.append(get_ident())
        try:
            yield
        finally:
            self._touches.readers.remove(get_ident())

    def since(self, cursor: int, *, held: bool = True) -> Changes[S]:
        """Without `held`, it costs no more than the samples that were touched.

        Changes to sequences and metadata, and those through references from before the last poll, then wait.
        """
        with self._lock:
            self._poll(held=held)
            samples = [
                (self._samples[key], [it for it in ASPECTS if self._changed[key].get(it, 0) > cursor])
                for key in self._changed_since(cursor)
            ]
            times = self._list_changed, self._sequences_changed, self._metadata_changed
            return Changes(self._clock, samples[::-1], *(time > cursor for time in times))

    def mark_saved(self, path: str | os.PathLike[str]) -> None:
        """Note that the file at `path` holds the document as it is now."""
        with self._lock:
            self._poll(held=True)
            self._saved[_real(path)] = _Saved(
                self._clock, self._order, dict(self._digests), self._sequences, self._metadata
            )

    def differs_from(self, path: str | os.PathLike[str], *, held: bool = True) -> bool | None:
        """Whether the document differs from what was last marked as saved there, or None if nothing was."""
        with self._lock:
            if (saved := self._saved.get(_real(path))) is None:
                return None
            self._poll(held=held)
            if saved.metadata != self._metadata or saved.sequences != self._sequences:
                return True
            if self._list_changed > saved.cursor:
                before = [saved.digests[key] for key in saved.order]
                return before != [self._digests[key] for key in self._order]
            return any(self._digests[key] != saved.digests[key] for key in self._changed_since(saved.cursor))

    def _changed_since(self, cursor: int) -> Iterator[int]:
        for key in reversed(self._changed):
            if max(self._changed[key].values()) <= cursor:
                return
            yield key

    def _poll(self, *, held: bool) -> None:
        root: Any = self._root()
        self._clock += 1
        with self.reading():
            if isinstance(root, Trace):
                self._follow_list([root], 0)
                sequences = root.tokens.scope.sequences if root.tokens.scope else []
                metadata = None
            else:
                self._follow_list(root.samples, root.samples.edits)
                sequences, metadata = root.sequences, [root.metadata, root.model_extra]
            if held or self._clock in (1, self._list_changed):
                self._follow_header(sequences, metadata)
            for key in list(self._touches.records | self._held.records if held else self._touches.records):
                self._compare(key, tokens=False, may_release=held)
            for key in list(self._touches.tokens | self._held.tokens if held else self._touches.tokens):
                self._compare(key, tokens=True, may_release=held)

    def _follow_list(self, samples: list[Any], edits: int) -> None:
        if self._listed and self._listed[0] is samples and self._listed[1] == edits:
            return
        self._listed = samples, edits
        current = {id(sample): sample for sample in samples}
        new = [sample for key, sample in current.items() if key not in self._samples]
        self._watch(new)
        for key in self._samples.keys() - current.keys():
            tokens = self._samples.pop(key).tokens
            tokens.watchers = tuple(it for it in tokens.watchers if it is not self._touches)
            del self._digests[key]
            self._changed.pop(key, None)
        if (order := list(map(id, samples))) != self._order or new:
            self._order, self._list_changed = order, self._clock

    def _watch(self, samples: list[S]) -> None:
        own = (self._touches,)
        for start in range(0, len(samples), _CHECKED_AT_ONCE):
            batch = samples[start : start + _CHECKED_AT_ONCE]
            if parts_are_held(batch, ignoring=[TokenList, ChangeLog]):
                self._held.records.update(id(sample) for sample in batch if _records_are_held(sample))
            for sample in batch:
                key, tokens = id(sample), sample.tokens
                tokens.watchers += own
                tokens.repack()
                if tokens.are_held():
                    self._held.tokens.add(key)
                self._digests[key], self._samples[key] = Digest.of(sample), sample

    def _follow_header(self, sequences: list[Any], metadata: Any) -> None:
        if _runs_of(sequences) != self._sequences:
            for key, digest in self._digests.items():
                if self._clock > 1 and digest.columns.ref_slots:
                    self._record(key, ["tokens", "extras"])
                    self._samples[key].settle_texts()
                    self._touches.records.add(key)
            # Settling takes the ids off masked tokens, which is part of the same change.
            self._sequences, self._sequences_changed = _runs_of(sequences), self._clock
        described = digest_of([metadata, [(it.id, it.text, it.model_extra) for it in sequences]])
        if described != self._metadata:
            self._metadata, self._metadata_changed = described, self._clock

    def _compare(self, key: int, *, tokens: bool, may_release: bool) -> None:
        """Finding out whether a sample is held walks all its records, so a quick poll assumes that it is."""
        touched, held = (it.tokens if tokens else it.records for it in (self._touches, self._held))
        # In this order, neither another thread's edit nor an error in between can go unnoticed.
        held.add(key)
        touched.discard(key)
        is_held = False
        if (sample := self._samples.get(key)) is not None:
            if tokens and may_release:
                sample.tokens.repack()
            is_held = not may_release or (sample.tokens.are_held() if tokens else _records_are_held(sample))
            old = self._digests[key]
            new = Digest.of(sample, None if tokens else old.columns)
            self._digests[key] = new
            if aspects := new.differences(old):
                self._record(key, aspects)
        if not is_held:
            held.discard(key)

    def _record(self, key: int, aspects: list[Aspect]) -> None:
        self._changed[key] = self._changed.pop(key, {}) | dict.fromkeys(aspects, self._clock)


def _runs_of(sequences: list[Any]) -> dict[str, Any]:
    return {sequence.id: sequence.tokens.columns() for sequence in sequences}


def _records_are_held(sample: Trace) -> bool:
    return parts_are_held([sample], ignoring=[TokenList, ChangeLog])


def _real(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))

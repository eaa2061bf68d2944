"""Applies changes to live samples, and notes what they did as an edit."""

import weakref
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from inif import Sample
from inif.editor.edits.changes import Change
from inif.editor.edits.edit import Edit, Fingerprint, SampleEdit
from inif.editor.edits.sample_changes import InsertSample, RemoveSample
from inif.editor.sample_index import SampleIndex
from inif.tokens.table import TABLE, Codes, distinct

Assignment = list[tuple[Sample, Sequence[Change]]]
"""Each sample with the changes to make to it."""
EditPlan = tuple[Edit, Assignment]

_CONTEXT_TOKENS = 32


@dataclass(frozen=True)
class AppliedEdit:
    """An edit with the very samples that it changed, which Python may since have renamed or moved."""

    edit: Edit
    samples: list[Callable[[], Sample | None]]
    request: str = ""
    """The page names the edit by the request that made it, which it knows before any reply."""

    @property
    def name_in_page(self) -> str:
        return self.request or self.edit.id


class Applier:
    def __init__(self, index: SampleIndex) -> None:
        self._index = index
        self._checksums = np.zeros(0, np.uint32)
        """For each code of the token table, or zero until it is needed."""

    def apply(self, heading: Edit, assignment: Assignment, request: str = "") -> AppliedEdit:
        """Make every change or, if one fails, none."""
        samples = self._index.samples
        done: list[tuple[Sample, list[Change]]] = []
        keys = {id(sample): self._index.stable_key(sample) for sample, _ in assignment}
        try:
            for sample, changes in assignment:
                done.append((sample, made := []))
                for change in changes:
                    if effect := change.apply(sample, samples):
                        made.append(effect)
            changed = [(sample, made) for sample, made in done if made]
            parts = [SampleEdit(keys[id(it)], self._fingerprint(it, made), made) for it, made in changed]
        except BaseException:
            for sample, made in reversed(done):
                for inverse in _inverted(made):
                    inverse.apply(sample, samples)
            raise
        holders = [_holder(sample, made) for sample, made in changed]
        return AppliedEdit(replace(heading, samples=parts), holders, request)

    def reverse(self, applied: AppliedEdit) -> tuple[AppliedEdit, bool]:
        """Take an edit back, and say whether that reached all of its samples.

        A sample that has other tokens by now is left alone as a whole, as half a rename would lose the tag.
        """
        assignment: Assignment = []
        is_whole = True
        for part, holder in zip(applied.edit.samples, applied.samples, strict=True):
            sample = holder()
            if sample and self._fingerprint(sample, part.changes).touched == part.tokens.touched:
                assignment.append((sample, _inverted(part.changes)))
                is_whole &= bool(self._index.find(sample)) or isinstance(part.changes[0], RemoveSample)
            else:
                is_whole = False
        return self.apply(applied.edit, assignment, applied.request), is_whole

    def replay(self, edit: Edit, *, strictly: bool) -> AppliedEdit:
        """Make an edit from a journal, or raise ValueError if it does not fit the document.

        Its tokens must be there. With `strictly`, so must everything that it removes or replaces.
        """
        assignment: Assignment = []
        for part in edit.samples:
            sample = self._sample_for(part)
            for change in part.changes:
                sample.checked_ranges(change.covered(), expanded=True)
            if self._fingerprint(sample, part.changes) != part.tokens:
                raise ValueError(f"sample {sample.id!r} has other tokens")
            if strictly and not all(change.finds_its_object(sample) for change in part.changes):
                raise ValueError(f"sample {sample.id!r} lacks a tag, span or value that was edited")
            assignment.append((sample, part.changes))
        applied = self.apply(edit, assignment)
        if strictly and applied.edit.samples == edit.samples:
            return applied
        # On a document in another state, the same search might find other hits.
        return AppliedEdit(replace(applied.edit, calls=[]), applied.samples)

    def _sample_for(self, part: SampleEdit) -> Sample:
        if not (part.changes and isinstance(first := part.changes[0], InsertSample)):
            return self._index.with_stable_key(part.sample)
        if self._index.document is None or self._index.with_id(part.sample.id):
            raise ValueError(f"there is no room for a new sample {part.sample.id!r}")
        return first.new_sample()

    def _fingerprint(self, sample: Sample, changes: Sequence[Change]) -> Fingerprint:
        covered = [pair for change in changes for pair in change.covered()]
        start, end = (min(covered)[0], max(end for _, end in covered)) if covered else (0, 0)
        codes, first = sample.expanded_columns(extras=False).codes, max(0, start - _CONTEXT_TOKENS)
        checksums = self._checksums_of(codes[first : end + _CONTEXT_TOKENS])
        touched = checksums[start - first : end - first]
        return Fingerprint(zlib.crc32(touched.data), zlib.crc32(checksums.data, len(codes)))

    def _checksums_of(self, codes: Codes) -> Codes:
        if len(self._checksums) < len(TABLE):
            self._checksums = np.pad(self._checksums, (0, len(TABLE) - len(self._checksums)))
        if np.count_nonzero(checksums := self._checksums.take(codes)) < len(codes):
            new = distinct(codes[checksums == 0])
            pairs = zip(TABLE.strings(new), TABLE.ids(new).tolist(), strict=True)
            self._checksums[new] = [zlib.crc32(f"{number} {text}".encode()) or 1 for text, number in pairs]
            checksums = self._checksums.take(codes)
        return checksums.astype("<i4")


def _inverted(changes: Sequence[Change]) -> list[Change]:
    return [change.inverted() for change in reversed(changes)]


def _holder(sample: Sample, changes: list[Change]) -> Callable[[], Sample | None]:
    """The history must not keep a document alive, but nothing else keeps a sample that it has removed."""
    return (lambda: sample) if isinstance(changes[-1], RemoveSample) else weakref.ref(sample)

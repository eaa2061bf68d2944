"""The changes to a sample as a whole: its id, its metadata and its place in the document."""

from typing import Any, Self

from msgspec.structs import replace

from inif import Sample
from inif.base.values import same
from inif.editor.edits.base_change import BaseChange
from inif.editor.edits.literals import literal
from inif.editor.edits.values import from_text, to_text


def _place_of(sample: Sample, samples: list[Sample]) -> int | None:
    return next((index for index, it in enumerate(samples) if it is sample), None)


class _SampleChange(BaseChange, frozen=True):
    index: int
    fields: str = "{}"
    """The whole sample. Applying the change fills it in."""

    def _done(self, sample: Sample, index: int) -> Self:
        return replace(self, index=index, fields=sample.expanded().model_dump_json(exclude_defaults=True))


class InsertSample(_SampleChange, frozen=True):
    def new_sample(self) -> Sample:
        return Sample.model_validate(from_text(self.fields))

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if any(it is sample for it in samples):
            return None
        done = self._done(sample, self.index)
        samples.insert(self.index, sample)
        return done

    def inverted(self) -> "RemoveSample":
        return RemoveSample(self.index, self.fields)

    def code(self, sample: str) -> list[str]:
        fields: Any = from_text(self.fields)
        return ["from inif import Sample", f"doc.samples.insert({self.index}, Sample(**{literal(fields)}))"]


class RemoveSample(_SampleChange, frozen=True):
    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if (index := _place_of(sample, samples)) is None:
            return None
        done = self._done(sample, index)
        del samples[index]
        return done

    def inverted(self) -> InsertSample:
        return InsertSample(self.index, self.fields)

    def code(self, sample: str) -> list[str]:
        return [f"doc.samples.remove({sample})"]


class SetPlace(BaseChange, frozen=True):
    before: int
    after: int

    def apply(self, sample: Sample, samples: list[Sample]) -> "SetPlace | None":
        before, after = _place_of(sample, samples), min(self.after, len(samples) - 1)
        if before is None or before == after:
            return None
        samples.insert(after, samples.pop(before))
        return SetPlace(before, after)

    def inverted(self) -> "SetPlace":
        return SetPlace(self.after, self.before)

    def code(self, sample: str) -> list[str]:
        return [f"doc.samples.insert({self.after}, doc.samples.pop({self.before}))"]


class SetId(BaseChange, frozen=True):
    before: str
    after: str

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if sample.id != self.before:
            return None
        sample.id = self.after
        return self

    def inverted(self) -> "SetId":
        return SetId(self.after, self.before)

    def code(self, sample: str) -> list[str]:
        return [f"{sample}.id = {literal(self.after)}"]


class SetSampleMetadata(BaseChange, frozen=True):
    """One key of the metadata. The values are JSON text, in which null stands for no entry."""

    key: str
    before: str
    after: str

    @classmethod
    def of(cls, sample: Sample, key: str, value: Any) -> Self:
        return cls(key, to_text(sample.metadata.get(key)), to_text(value))

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        if not self._holds(sample, self.before) or self._holds(sample, self.after):
            return None
        # A new dict, because shallow copies of a sample share the old one.
        metadata = sample.metadata | {self.key: from_text(self.after)}
        if metadata[self.key] is None:
            del metadata[self.key]
        sample.metadata = metadata
        return self

    def inverted(self) -> "SetSampleMetadata":
        return SetSampleMetadata(self.key, self.after, self.before)

    def finds_its_object(self, sample: Sample) -> bool:
        return self._holds(sample, self.before) or self._holds(sample, self.after)

    def code(self, sample: str) -> list[str]:
        entry, value = f"{sample}.metadata[{literal(self.key)}]", from_text(self.after)
        return [f"del {entry}" if value is None else f"{entry} = {literal(value)}"]

    def _holds(self, sample: Sample, value: str) -> bool:
        return same(from_text(to_text(sample.metadata.get(self.key))), from_text(value))

"""The fields of a document, and the bond between its samples and its sequences."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import Field

from inif.base.completion import internal
from inif.base.model import InifModel, Verbatim, after, collection_paused, counted, set_given
from inif.base.records import Metadata
from inif.samples.change_log import ChangeLog, log_of
from inif.samples.sample import Sample
from inif.samples.sample_list import SampleList
from inif.samples.sequences import settle, used_names
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope

C = TypeVar("C", bound="Contents")


class Contents(InifModel):
    """What a file holds. Users meet it as `InifDocument`."""

    # Slots and not fields, so that they are neither saved, compared nor copied.
    __slots__ = ("_change_log", "_known_files", "_originals")

    metadata: Metadata
    sequences: list[Sequence] = Field(default_factory=list)
    samples: list[Sample] = Field(default_factory=list)

    def model_post_init(self, context: Any, /) -> None:
        samples = self.bound_samples()
        settle(samples, samples.scope)

    @internal
    def change_log(self) -> ChangeLog[Sample]:
        """The record of changes to this document. It begins with the first call."""
        return log_of(self)

    def _reading(self) -> AbstractContextManager[None]:
        """For a verb that changes nothing and hands out no record, so that no sample need be compared."""
        log = getattr(self, "_change_log", None)
        return log.reading() if log else nullcontext()

    @internal
    def bound_samples(self) -> SampleList:
        """The samples, each looking up its refs in this document."""
        samples = self.samples
        if isinstance(samples, SampleList) and samples.scope.sequences is self.sequences:
            samples.readopt()
        else:
            samples = self.__dict__["samples"] = SampleList(samples, Scope(self.sequences))
        samples.scope.metadata = self.metadata
        return samples

    @internal
    def settled_samples(self) -> SampleList:
        """The samples, with a sequence listed for each ref, and with texts that are true to their tokens."""
        samples = self.bound_samples()
        settle(samples, samples.scope)
        self._settle_texts(samples)
        return samples

    def _settle_texts(self, samples: SampleList) -> None:
        every = samples.scope.has_edits()
        for sample in samples:
            if every or sample.tokens.spellings is not None:
                sample.settle_texts()

    @internal
    def forget_removed_tokens(self) -> None:
        """Before the document leaves this process, drop what still spells tokens that it no longer has."""
        self._settle_texts(samples := self.bound_samples())
        if self.sequences:
            used = used_names(samples)
            samples.scope.reindex()
            self.sequences[:] = [it for it in self.sequences if it.id in used or not it.tokens.was_referenced]

    if not TYPE_CHECKING:
        model_dump = after("forget_removed_tokens", InifModel.model_dump)
        model_dump_json = after("forget_removed_tokens", InifModel.model_dump_json)
        __getstate__ = after("forget_removed_tokens", InifModel.__getstate__)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("samples", "sequences"):
            super().__setattr__(name, value)
            self.bound_samples()
        elif value is not getattr(self, name):
            scope = self.bound_samples().scope
            scope.reindex()
            super().__setattr__(name, value)
            scope.sequences = self.sequences
            if name == "samples":
                self.__dict__["samples"] = SampleList(self.samples, scope)

    def __copy__(self) -> Self:
        twin = self.replaced(sequences=list(self.sequences), samples=list(self.samples))
        set_given(twin, set(self.model_fields_set))
        twin.bound_samples()
        return twin

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        self._settle_texts(samples := self.bound_samples())
        return self._copy_of(self, samples.scope, memo)

    @staticmethod
    def _copy_of(contents: C, scope: Scope[Sequence], memo: dict[int, Any] | None = None) -> C:
        """A deep copy of contents whose samples are in `scope`, and have settled texts."""
        memo = {} if memo is None else memo
        memo[id(scope)] = scope  # This tells the samples that they need not look for edited sequences.
        with collection_paused():
            twin = InifModel.__deepcopy__(contents, memo)
            twin.bound_samples()
        return twin

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        self.bound_samples()

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        yield "model", self.metadata.model.name
        yield "samples", Verbatim(f"<{counted(len(self.samples), 'sample')}>")
        if self.sequences:
            yield "sequences", Verbatim(f"<{counted(len(self.sequences), 'sequence')}>")

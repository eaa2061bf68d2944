"""The fields of a document, and the bond between its samples and its sequences."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field

from inif.base.model import Model, Verbatim, collection_paused, counted, set_given
from inif.base.records import Metadata
from inif.samples.change_log import ChangeLog, log_of
from inif.samples.sample import Sample
from inif.samples.sample_list import SampleList
from inif.samples.sequences import settle
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope


class Contents(Model):
    """What a file holds. Users meet it as `InifDocument`."""

    # Slots and not fields, so that they are neither saved, compared nor copied.
    __slots__ = ("_change_log", "_known_files")

    metadata: Metadata
    sequences: list[Sequence] = Field(default_factory=list)
    samples: list[Sample] = Field(default_factory=list)

    def model_post_init(self, context: Any, /) -> None:
        self.settled_samples()

    def change_log(self) -> ChangeLog[Sample]:
        """The record of changes to this document. It begins with the first call."""
        return log_of(self)

    def bound_samples(self) -> SampleList:
        """The samples, each looking up its refs in this document."""
        samples = self.samples
        if isinstance(samples, SampleList) and samples.scope.sequences is self.sequences:
            samples.readopt()
        else:
            samples = self.__dict__["samples"] = SampleList(samples, Scope(self.sequences))
        samples.scope.metadata = self.metadata
        return samples

    def settled_samples(self) -> SampleList:
        """The samples, with a sequence listed for each of their refs."""
        samples = self.bound_samples()
        settle(samples, samples.scope)
        return samples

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
        with collection_paused():
            twin = super().__deepcopy__(memo)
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

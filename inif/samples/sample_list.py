"""`InifDocument.samples`: a list that gives its samples the document's sequences, and finds them by id."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any, Self, SupportsIndex, TypeVar

from inif.base.model import brief, counted
from inif.samples.sample import Sample
from inif.samples.sequences import adopt
from inif.samples.watched import IdIndex
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope

T = TypeVar("T")


def only_one(found: list[T], sample_id: str, source: str) -> T:
    """What a look-up by id has found, or an error if that is not exactly one sample."""
    if not found:
        raise KeyError(f"{source} has no sample with the id {sample_id!r}")
    if len(found) > 1:
        raise ValueError(
            f"{source} has {len(found)} samples with the id {sample_id!r}; pick one by its index"
        )
    return found[0]


def _editing(method: Callable[..., Any]) -> Any:
    def edit(self: "SampleList", *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        finally:
            self.edits += 1
            self._by_id = None

    return edit


class SampleList(list[Sample]):
    """A document's samples. Whatever is put in learns the document's sequences, and brings its own."""

    def __init__(self, samples: Iterable[Sample] = (), scope: Scope[Sequence] | None = None) -> None:
        super().__init__()
        self.scope = scope or Scope([])
        self.scope.members = weakref.ref(self)
        self.edits = 0
        """How often the list itself has changed."""
        self._by_id: IdIndex[Sample] | None = None
        self.extend(samples)

    def with_id(self, sample_id: Any) -> list[Sample]:
        """The samples that have this id."""
        if (by_id := self._by_id) is None:
            by_id = self._by_id = IdIndex(self)
        return by_id.get(sample_id)

    def _adopted(self, samples: Iterable[Any]) -> list[Sample]:
        valid = [
            sample if isinstance(sample, Sample) else Sample.model_validate(sample) for sample in samples
        ]
        for sample in valid:
            adopt(sample, self.scope)
        return valid

    def readopt(self) -> None:
        """Take back samples that another document has adopted since."""
        scope = self.scope
        self._adopted([sample for sample in self if sample.tokens.scope is not scope])

    def append(self, sample: Sample) -> None:
        self.extend([sample])

    def extend(self, samples: Iterable[Sample]) -> None:
        super().extend(adopted := self._adopted(samples))
        self.edits += 1
        if self._by_id is not None:
            self._by_id.add(adopted)

    __delitem__ = _editing(list.__delitem__)
    __imul__ = _editing(list.__imul__)
    clear = _editing(list.clear)
    pop = _editing(list.pop)
    remove = _editing(list.remove)
    reverse = _editing(list.reverse)
    sort = _editing(list.sort)

    @_editing
    def insert(self, index: SupportsIndex, sample: Sample) -> None:
        super().insert(index, *self._adopted([sample]))

    @_editing
    def __setitem__(self, where: Any, value: Any) -> None:
        super().__setitem__(
            where, self._adopted(value) if isinstance(where, slice) else self._adopted([value])[0]
        )

    def __iadd__(self, samples: Iterable[Sample]) -> Self:  # type: ignore[override,misc]
        self.extend(samples)
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def __repr__(self) -> str:
        if len(self) <= brief.maxlist:
            return super().__repr__()
        ids = [sample.id for sample in self[: brief.maxlist + 1]]
        return f"<{counted(len(self), 'sample')}: {brief.repr(ids)}>"

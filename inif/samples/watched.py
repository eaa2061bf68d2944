"""How a sample tells that it may have changed: to a change log, and to a document's index of ids."""

import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pydantic import ConfigDict

from inif.base.model import InifModel
from inif.tokens.list import TokenList

if TYPE_CHECKING:
    from pydantic.main import TupleGenerator


class Watched(InifModel):
    """Notes each assignment, and each time that it hands out a list or a dict that can be edited in place."""

    model_config = ConfigDict(defer_build=True)

    if TYPE_CHECKING:
        id: str
        tokens: TokenList

        def settle_texts(self) -> None: ...

    def _touch(self) -> None:
        for watcher in self.tokens.watchers:
            watcher.note(id(self), tokens=False)

    def __setattr__(self, name: str, value: Any) -> None:
        old_id = self.id
        super().__setattr__(name, value)
        self._touch()
        if self.id != old_id:
            for reference in self.tokens.id_indexes:
                if (index := reference()) is not None:
                    index.refile(self, old_id)

    def __delattr__(self, name: str) -> None:
        self._touch()
        super().__delattr__(name)

    def __iter__(self) -> "TupleGenerator":
        self._touch()
        return super().__iter__()

    def replaced(self, **fields: Any) -> Self:
        self._touch()
        return super().replaced(**fields)

    @property
    def model_extra(self) -> dict[str, Any] | None:
        """The keys that INIF does not define."""
        self._touch()
        return super().model_extra

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            value = super().__getattr__(name)
            self._touch()
            return value


class _WatchedField:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, sample: Watched | None, kind: type | None = None) -> Any:
        if sample is None:
            raise AttributeError(self._name)  # Or pydantic would take this for a subclass's default.
        fields = sample.__dict__
        tokens = fields["tokens"]
        for watcher in tokens.watchers:
            watcher.note(id(sample), tokens=False)
        if tokens.spellings is not None and self._name == "texts":
            sample.settle_texts()
        return fields[self._name]

    def __set__(self, sample: Watched, value: Any) -> None:
        sample.__dict__[self._name] = value


def watch_fields(kind: type[Watched], *names: str) -> None:
    """Have these fields, whose values can be edited in place, note each time that they are read."""
    for name in names:
        setattr(kind, name, _WatchedField(name))


S = TypeVar("S", bound=Watched)


class IdIndex(Generic[S]):
    """Samples by id. A sample that gets another id moves itself."""

    def __init__(self, samples: Iterable[S]) -> None:
        self._samples: dict[str, list[S]] = {}
        self.add(samples)

    def add(self, samples: Iterable[S]) -> None:
        own = (weakref.ref(self),)
        for sample in samples:
            self._samples.setdefault(sample.id, []).append(sample)
            tokens = sample.tokens
            others = [it for it in tokens.id_indexes if it() not in (None, self)]
            tokens.id_indexes = (*others, *own) if others else own

    def get(self, sample_id: Any) -> list[S]:
        return self._samples.get(sample_id, [])

    def refile(self, sample: S, old_id: str) -> None:
        namesakes = self._samples.pop(old_id, [])
        if others := [it for it in namesakes if it is not sample]:
            self._samples[old_id] = others
        self._samples.setdefault(sample.id, []).extend([sample] * (len(namesakes) - len(others)))

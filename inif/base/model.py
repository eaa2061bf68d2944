"""What all INIF models share: unknown keys survive, values stay savable, and copies are quick."""

import copy
import functools
import gc
import os
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import get_ident
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from inif.base.completion import Tidy, internal, offered
from inif.base.values import plain

T = TypeVar("T")

# Converted again on the way out, because a dict can be changed in place.
Savable = Annotated[T, BeforeValidator(plain), PlainSerializer(plain, return_type=Any, when_used="json")]

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = (list, dict)
_SPARE_KEYS = 30

brief = reprlib.Repr()
brief.maxstring = brief.maxother = 80
brief.maxlevel = 3

# pydantic's slots are set directly, since `model_construct` takes five times as long.
# tests/base/test_pydantic_slots.py fails if they change.
set_fields = BaseModel.__dict__["__dict__"].__set__
UNKNOWN_SLOT = BaseModel.__dict__["__pydantic_extra__"]
set_unknown = UNKNOWN_SLOT.__set__
set_given = BaseModel.__dict__["__pydantic_fields_set__"].__set__
set_private = BaseModel.__dict__["__pydantic_private__"].__set__


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass as _Tidy
else:

    class _Tidy(Tidy, type(BaseModel)):
        pass


class InifModel(BaseModel, metaclass=_Tidy):
    model_config = ConfigDict(
        extra="allow", validate_assignment=True, ser_json_inf_nan="constants", hide_input_in_errors=True
    )
    __pydantic_extra__: dict[str, Savable[Any]]

    @classmethod
    @internal
    def assemble(
        cls, fields: dict[str, Any], unknown: dict[str, Any] | None = None, given: set[str] | None = None
    ) -> Self:
        """Build a model from all of its fields, which are known to be valid."""
        model = object.__new__(cls)
        set_fields(model, fields)
        set_unknown(model, {} if unknown is None else unknown)
        set_given(model, _every_field(cls) if given is None else given)
        set_private(model, None)
        return model

    @internal
    def replaced(self, **fields: Any) -> Self:
        """A shallow copy with some fields swapped for values that are known to be valid."""
        return self.assemble(self.__dict__ | fields, dict(self.__pydantic_extra__))

    @internal
    def share_names(self) -> None:
        """Models share the names of all their fields and of the given ones, which are half of their size."""
        set_given(self, _shared_set(frozenset(self.__pydantic_fields_set__)))
        fields = _blank_fields(type(self)).copy()
        fields.update(self.__dict__)
        set_fields(self, fields)

    def __setattr__(self, name: str, value: Any) -> None:
        # pydantic adds the name to this set, which other models may share.
        if name not in (given := self.__pydantic_fields_set__):
            set_given(self, set(given))
        super().__setattr__(name, value)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        memo = {} if memo is None else memo
        unknown = self.__pydantic_extra__
        twin = self.assemble(
            _clone(self.__dict__, memo),
            _clone(unknown, memo) if unknown else None,
            self.__pydantic_fields_set__,
        )
        if self.__pydantic_private__:
            set_private(twin, copy.deepcopy(self.__pydantic_private__, memo))
        return twin

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy this, and check each updated value as an assignment would.

        Args:
            update: New values, by the name of the field.
            deep: Whether to copy the lists and dicts inside too.

        Returns:
            The copy.
        """
        # pydantic would store the updates unchecked, leaving a plain list where packed tokens belong.
        twin = super().model_copy(deep=deep)
        for name, value in (update or {}).items():
            setattr(twin, name, value)
        return twin

    def __eq__(self, other: object) -> bool:
        # To pydantic, a NaN in a score would make a document differ from the file that it was saved to.
        if not isinstance(other, InifModel):
            return NotImplemented
        return (
            type(self) is type(other)
            and _equal(self.__dict__, other.__dict__)
            and _equal(self.__pydantic_extra__, other.__pydantic_extra__)
            and self.__pydantic_private__ == other.__pydantic_private__
        )

    def __dir__(self) -> list[str]:
        return offered([*super().__dir__(), *self.__pydantic_extra__], type(self))

    def __str__(self) -> str:
        return repr(self)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        for name, field in type(self).model_fields.items():
            value = self.__dict__.get(name)
            if field.is_required() or value != field.get_default(call_default_factory=True):
                yield name, Verbatim(brief.repr(value))
        for name, value in self.__pydantic_extra__.items():
            yield name, Verbatim(brief.repr(value))


@functools.cache
def _every_field(kind: type[InifModel]) -> set[str]:
    return set(kind.model_fields)


@functools.cache
def _blank_fields(kind: type[InifModel]) -> dict[str, Any]:
    """A dict whose copies share its keys, as those of ordinary objects do (PEP 412)."""
    ordinary = type("Fields", (), {})
    # Python leaves room for further keys, but less of it with each object that it makes.
    for _ in range(_SPARE_KEYS):
        blank = ordinary()
        for name in kind.model_fields:
            setattr(blank, name, None)
    fields: dict[str, Any] = vars(blank)
    return fields


_shared_set: Callable[[frozenset[str]], set[str]] = functools.lru_cache(256)(set)


class Verbatim(str):
    """Text that shows in a repr without quotes."""

    __repr__ = str.__str__


def counted(number: int, noun: str) -> Verbatim:
    return Verbatim(f"{number:,} {noun}{'' if number == 1 else 's'}")


def _equal(left: Any, right: Any) -> bool:
    """Python's equality, except that NaN equals NaN."""
    if left is right or left == right:
        return True
    if isinstance(left, float) and isinstance(right, float):
        return left != left and right != right
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        # A list of models was compared above, by their own equality, which allows for NaN.
        return not isinstance(left[0], InifModel) and all(map(_equal, left, right))
    return False


def _clone(value: Any, memo: dict[int, Any]) -> Any:
    if type(value) is dict:
        twin = value.copy()
        for key, item in value.items():
            if (kind := type(item)) not in _IMMUTABLE:
                twin[key] = kind() if kind in _CONTAINERS and not item else _clone(item, memo)
        return twin
    if isinstance(value, list):
        return [item if type(item) in _IMMUTABLE else _clone(item, memo) for item in value]
    if type(value) is tuple and _IMMUTABLE.issuperset(map(type, value)):
        return value
    return copy.deepcopy(value, memo)


def after(preparation: str, method: Callable[..., T]) -> Callable[..., T]:
    """One of pydantic's methods with its own signature and help, which first calls a method of ours."""

    @functools.wraps(method)
    def prepared(self: InifModel, *args: Any, **kwargs: Any) -> T:
        getattr(self, preparation)()
        return method(self, *args, **kwargs)

    return prepared


@contextmanager
def collection_paused() -> Iterator[None]:
    """Hold off the cycle collector, which otherwise rescans the heap while many objects are made.

    With 20,000 samples, that would make loading, copying and deduplicating two to three times slower.
    """
    was_enabled = gc.isenabled()
    if was_enabled:
        _pausing.add(get_ident())
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
            _pausing.discard(get_ident())


def _end_pauses() -> None:
    """A forked child lacks the other threads, so nothing else would end their pauses."""
    if _pausing:
        _pausing.clear()
        gc.enable()


_pausing: set[int] = set()
if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_end_pauses)

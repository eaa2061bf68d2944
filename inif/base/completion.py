"""Keeping what users have no need of out of tab completion. It stays callable."""

from abc import ABCMeta
from collections.abc import Callable, Iterable
from types import FunctionType, MemberDescriptorType
from typing import Any, TypeVar

from pydantic import BaseModel

F = TypeVar("F", bound=Callable[..., Any])

_USEFUL = {
    "model_copy",
    "model_dump",
    "model_dump_json",
    "model_extra",
    "model_validate",
    "model_validate_json",
}
_PYDANTIC_CLUTTER = frozenset(name for name in dir(BaseModel) if not name.startswith("_")) - _USEFUL


def internal(method: F) -> F:
    """Mark a method that other parts of this package call, and that users should not be offered."""
    vars(method)["is_internal"] = True
    return method


def _is_internal(member: object) -> bool:
    if isinstance(member, property | classmethod):
        member = member.fget if isinstance(member, property) else member.__func__
    # A slot is state that a class keeps for itself.
    return isinstance(member, MemberDescriptorType) or (
        isinstance(member, FunctionType) and "is_internal" in vars(member)
    )


def offered(names: Iterable[str], kind: type) -> list[str]:
    """`names` without the internal methods of a class and of its bases, and without pydantic's clutter."""
    hidden = {name for base in kind.__mro__ for name, member in vars(base).items() if _is_internal(member)}
    if issubclass(kind, BaseModel):
        hidden |= _PYDANTIC_CLUTTER - kind.__pydantic_fields__.keys()
    return [name for name in names if name not in hidden or name.startswith("_")]


class Tidy(ABCMeta):
    """The metaclass of a class with internals, since IPython also offers the names of a class."""

    def __dir__(cls) -> list[str]:
        return offered(super().__dir__(), cls)

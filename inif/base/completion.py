"""Keeping what users have no need of out of tab completion. It stays callable."""

from collections.abc import Callable, Iterable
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


def offered(names: Iterable[str], kind: type) -> list[str]:
    """`names` without the internal methods of a class and of its bases, and without pydantic's clutter."""
    hidden = {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if callable(function := getattr(member, "fget", member)) or isinstance(member, classmethod)
        if getattr(getattr(function, "__func__", function), "is_internal", False)
    }
    if issubclass(kind, BaseModel):
        hidden |= _PYDANTIC_CLUTTER - kind.__pydantic_fields__.keys()
    return [name for name in names if name not in hidden]

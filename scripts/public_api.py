"""Everything that users can call: what docs/reference.md lists, and what must have a docstring."""

import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

MODULES = (
    "inif",
    "inif_widget",
    "inif.analysis",
    "inif.converters.text",
    "inif.converters.inspect_ai",
    "inif.converters.evaleval",
    "inif.converters.legacy",
    "inif.indexed",
)


class Entry(NamedTuple):
    module: str
    name: str
    """With its class in front, for a method or a property."""
    value: Any
    is_property: bool = False


def entries() -> Iterator[Entry]:
    """Each public function and class once, under its first module, and each class's members after it."""
    seen: set[int] = set()
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        for name in sorted(_names_of(module), key=str.lower):
            value = getattr(module, name)
            if _is_ours(value) and id(value) not in seen:
                seen.add(id(value))
                yield Entry(module_name, name, value)
                if inspect.isclass(value):
                    yield from _members(module_name, name, value)


def _names_of(module: Any) -> list[str]:
    defined = [name for name, it in vars(module).items() if getattr(it, "__module__", "") == module.__name__]
    return [name for name in getattr(module, "__all__", defined) if not name.startswith("_")]


def _is_ours(value: Any) -> bool:
    is_callable = inspect.isfunction(value) or inspect.isclass(value)
    return is_callable and value.__module__.startswith("inif")


def _members(module: str, owner: str, kind: type) -> Iterator[Entry]:
    inherited = {name for base in kind.__mro__ if not _is_ours(base) for name in vars(base)}
    for name in dir(kind):
        if name.startswith("_") or name in inherited:
            continue
        member = inspect.getattr_static(kind, name)
        is_property = isinstance(member, property | cached_property)
        function = (
            getattr(member, "fget", None)
            or getattr(member, "func", None)
            or getattr(member, "__func__", member)
        )
        if (
            inspect.isfunction(function)
            and _is_ours(function)
            and not getattr(function, "is_internal", False)
        ):
            yield Entry(module, f"{owner}.{name}", function, is_property)


def parameters(entry: Entry) -> list[inspect.Parameter]:
    found = inspect.signature(entry.value).parameters.values()
    return [parameter for parameter in found if parameter.name not in ("self", "cls")]

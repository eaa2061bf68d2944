"""Telling one score function from another, also after its cell has been run again."""

import dis
import re
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

_PLAIN = str | bytes | int | float | None
_FILLING = {"setdefault", "update"}


def outline(value: Any, path: tuple[int, ...] = ()) -> Any:
    """A function's code, with the plain values, the helpers and the settings that it names.

    Anything else, such as a judge's client or a cache that it fills, changes while the function stays the
    same, so only its type counts.
    """
    if isinstance(value, _PLAIN):
        return value
    if id(value) in path:
        return None
    inner = partial(outline, path=(*path, id(value)))
    match value:
        case re.Pattern():
            return value.pattern, value.flags
        case list() | tuple():
            return list(map(inner, value))
        case dict() if type(value) is dict:
            return [(inner(key), inner(it)) for key, it in value.items()]
        case set() | frozenset():
            return sorted(repr(inner(it)) for it in value)
        case CodeType():
            return value.co_code, value.co_names, inner(value.co_consts)
        case FunctionType():
            return inner(value.__code__), [inner(it) for it in _read_by(value)]
        case partial():
            return inner([value.func, value.args, sorted(value.keywords.items())])
        case MethodType():
            return inner(value.__func__), _attributes(value.__self__)
    if callable(value) and isinstance(call := type(value).__call__, FunctionType):
        return inner(call), _attributes(value)
    return type(value).__name__, getattr(value, "__qualname__", None)


def _read_by(function: FunctionType) -> list[Any]:
    steps = _instructions(function.__code__)
    named = (function.__globals__.get(it.argval) for it in steps if it.opname == "LOAD_GLOBAL")
    # A library's functions have caches and counters, so their names stand for them.
    own = [it for it in named if not isinstance(it, FunctionType) or it.__globals__ is function.__globals__]
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return [_as_read(it, steps) for it in (*defaults, *cells, *own)]


def _as_read(value: Any, steps: list[dis.Instruction]) -> Any:
    """A value with the attributes that a function only reads, or None for a dict that it may fill."""
    loaded, stored = (
        {it.argval for it in steps if it.opname in opnames}
        for opnames in (("LOAD_ATTR", "LOAD_METHOD"), ("STORE_ATTR",))
    )
    if type(value) is dict and (loaded & _FILLING or any(it.opname == "STORE_SUBSCR" for it in steps)):
        return None
    return value, [(name, it) for name, it in _attributes(value) if name in loaded - stored]


def _instructions(code: CodeType) -> list[dis.Instruction]:
    nested = (it for it in code.co_consts if isinstance(it, CodeType))
    return [*dis.get_instructions(code), *(step for it in nested for step in _instructions(it))]


def _attributes(holder: object) -> list[tuple[str, Any]]:
    own = getattr(holder, "__dict__", {})
    return sorted((name, it) for name, it in own.items() if isinstance(it, _PLAIN) and name[0] != "_")

"""Telling one score function from another, also after its cell has been run again."""

import dis
import re
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

_PLAIN = str | bytes | int | float | None


def outline(value: Any, path: tuple[int, ...] = ()) -> Any:
    """A function's code, with the plain values and the helpers that it names.

    Anything else, such as a judge's client or a dict of its answers, changes while the function stays the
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
    named = (function.__globals__.get(name) for name in _globals_in(function.__code__))
    # A library's functions have caches and counters, so their names stand for them.
    own = [it for it in named if not isinstance(it, FunctionType) or it.__globals__ is function.__globals__]
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    return [function.__defaults__, sorted((function.__kwdefaults__ or {}).items()), *cells, *own]


def _globals_in(code: CodeType) -> list[str]:
    own = [it.argval for it in dis.get_instructions(code) if it.opname == "LOAD_GLOBAL"]
    nested = (it for it in code.co_consts if isinstance(it, CodeType))
    return [*own, *(name for it in nested for name in _globals_in(it))]


def _attributes(holder: object) -> list[tuple[str, Any]]:
    own = getattr(holder, "__dict__", {})
    return sorted((name, it) for name, it in own.items() if isinstance(it, _PLAIN) and name[0] != "_")

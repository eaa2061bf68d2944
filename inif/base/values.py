"""The values that INIF can store: JSON, plus NaN and the infinities."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import msgspec
from pydantic import BaseModel
from pydantic_core import from_json, to_json, to_jsonable_python

from inif.base.brackets import brackets
from inif.base.limits import MAX_NESTING

TOO_DEEP = f"a value may nest at most {MAX_NESTING} levels deep, and may not contain itself"

# JSON parsers stop at 4,300 digits.
_MAX_INTEGER_BITS = 14_000
_WRITTEN_AS_STRINGS = (date, time, timedelta, Decimal, UUID)


def plain(value: Any) -> Any:
    """Return `value` as it will come back from a file, or raise ValueError if it cannot be saved."""
    return _plain(value, MAX_NESTING)


def _plain(value: Any, levels: int) -> Any:
    kind = type(value)
    if kind is float or kind is bool or value is None:
        return value
    if kind is str:
        return value if value.isascii() else valid_text(value)
    if kind is int:
        if value.bit_length() > _MAX_INTEGER_BITS:
            raise ValueError("an integer of over 4,000 digits cannot be saved")
        return value
    if levels < 0 or (levels == 0 and isinstance(value, list | tuple | dict)):
        raise ValueError(TOO_DEEP)
    if isinstance(value, list | tuple):
        return [_plain(item, levels - 1) for item in value]
    if isinstance(value, dict):
        converted = {_plain_key(key): _plain(item, levels - 1) for key, item in value.items()}
        if len(converted) < len(value):
            raise ValueError("two keys of a dict would be saved as the same string")
        return converted
    return _plain(_builtin(value), levels)


def _builtin(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    # numpy scalars and arrays, and tensors. A long double answers with itself.
    if hasattr(type(value), "tolist") and type(listed := value.tolist()) is not type(value):
        return listed
    for base in (str, int, float):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, _WRITTEN_AS_STRINGS):
        with suppress(TypeError):  # pandas has a missing time that only poses as a date.
            return to_jsonable_python(value)
    raise ValueError(
        f"a {type(value).__name__} cannot be saved in INIF: use numbers, text, booleans, None, lists or dicts"
    )


def _plain_key(key: Any) -> str:
    converted = plain(key)
    if isinstance(converted, list | dict):
        raise ValueError(f"a dict with a {type(key).__name__} as a key cannot be saved")
    return converted if type(converted) is str else dumps(converted).decode()


def valid_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"text with the lone surrogate {text[error.start]!r} cannot be saved") from None
    return text


def same(left: Any, right: Any) -> bool:
    """Equality of stored values: 1, 1.0 and True differ, and NaN equals NaN."""
    kind = type(left)
    if kind is not type(right):
        return False
    if kind is list:
        return len(left) == len(right) and all(map(same, left, right))
    if kind is dict:
        return bool(left.keys() == right.keys()) and all(same(item, right[key]) for key, item in left.items())
    return bool(left == right or (left != left and right != right))


def dumps(value: Any) -> bytes:
    """Compact JSON of a plain value."""
    # msgspec is the faster encoder, but it writes NaN and the infinities as null.
    encoded = msgspec.json.encode(value)
    return to_json(value, inf_nan_mode="constants") if b"null" in encoded else encoded


def loads(encoded: bytes) -> Any:
    try:
        return msgspec.json.decode(encoded)
    except (ValueError, RecursionError):
        # This parser reads NaN, and gives the line and column of a real mistake.
        return from_json(encoded)


def check_nesting(encoded: bytes) -> None:
    """Refuse JSON text that nests too deeply, without building its values."""
    if len(encoded) > MAX_NESTING and any(it.max(initial=0) > MAX_NESTING for _, it in brackets(encoded)):
        raise ValueError(TOO_DEEP)

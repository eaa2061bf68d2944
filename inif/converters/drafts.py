"""A sample as a source gives it, before it has tokens."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from inif.base.ranges import Range
from inif.base.values import plain
from inif.chat.messages import Chat
from inif.converters.logprobs import ProviderStep
from inif.tokens.tokenizing import first_line

T = TypeVar("T")

ODD_INPUT = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)
"""What reading a record of an unexpected shape can raise."""

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Unreadable:
    """Stands for a record that could not be read, so that it keeps its place."""

    cause: str
    source: Any = None


@dataclass(slots=True)
class TokenRow:
    """Ids that are taken as they are."""

    ids: list[int]
    padding: list[Range]
    prompt_length: int | None


@dataclass(slots=True)
class Draft:
    id: str
    body: str | Chat | TokenRow | Unreadable
    fields: dict[str, Any] = field(default_factory=dict)
    """The sample's other fields."""
    epoch: Any = None
    generated: int | None = None
    """The number of the message that the model wrote last."""
    predictions: dict[int, list[ProviderStep]] = field(default_factory=dict)
    """By the number of their message."""
    mended: bool = False


def drafted(name: str, record: T | Unreadable, read: Callable[[T], Draft]) -> Draft:
    """Read one record. An odd one becomes a draft called `name` that says what is wrong."""
    if isinstance(record, Unreadable):
        return Draft(name, record)
    try:
        record, mended = savable(record)
        draft = read(record)
    except ODD_INPUT as error:
        return Draft(name, Unreadable(cause_of(error), record))
    draft.mended = mended
    return draft


def savable(value: Any) -> tuple[Any, bool]:
    """The value as a file can hold it, and whether something in it had to be changed for that."""
    try:
        return plain(value), False
    except ValueError:
        return _mended(value), True


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {_mended(str(key)): _mended(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mended(item) for item in value]
    try:
        return plain(value)
    except ValueError:
        return to_jsonable_python(value, fallback=repr, bytes_mode="base64")


def cause_of(error: BaseException) -> str:
    """One line for any error."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        # pydantic also lists its own validators, as in "function-wrap[...]".
        place = ".".join(str(step) for step in first["loc"] if not str(step).startswith("function-"))
        message = first["msg"].removeprefix("Value error, ")
        return f"{place}: {message}" if place else message
    return f"it has no {error}" if isinstance(error, KeyError) else first_line(error)


def last_answer(chat: Chat) -> int | None:
    numbers = [number for number, message in enumerate(chat.messages) if message.speaker == "assistant"]
    return numbers[-1] if numbers else None


def filled(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without the entries that say nothing. Zero and false stay."""
    return {key: value for key, value in fields.items() if value or isinstance(value, int | float)}


def with_own_keys(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """Add our keys to a source's metadata. An entry that is in the way gets the prefix `source_`."""
    return {f"source_{key}" if key in ours else key: value for key, value in theirs.items()} | dict(ours)

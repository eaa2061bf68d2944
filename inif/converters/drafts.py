"""A sample as a source gives it, before it has tokens."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from inif.base.ranges import Range
from inif.base.values import plain
from inif.chat.messages import Chat
from inif.converters.steps import ProviderStep
from inif.io.tables import Unreadable
from inif.tokens.tokenizing import first_line

T = TypeVar("T")

ODD_INPUT = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)
"""What reading a record of an unexpected shape can raise."""

PROMPT = -1
"""In place of a message's number, for steps that spell the whole prompt."""
MENDED = "{} had values that cannot be saved, such as broken characters, which were replaced"

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Options:
    deduplicate: bool = True
    min_sequence_length: int = 5
    include_messages: bool = True
    tag_chat_roles: bool = True
    tag_generated: bool = True
    tag_reasoning: bool = True
    template_options: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.min_sequence_length < 1:
            raise ValueError(f"min_sequence_length must be at least 1, not {self.min_sequence_length}")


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
    exact_ids: tuple[list[int], list[int]] | None = None
    """Those of the prompt and of the answer, where a server lists both."""
    is_exact: bool = False
    """Whether the tokens are known to be those ids."""
    model: str | None = None
    """The model that the record itself names."""
    doubts: list[str] = field(default_factory=list)
    """Why the tokens may not be what the model saw."""
    problems: list[str] = field(default_factory=list)
    """What to count in the warning, as sentences with a gap for the count."""
    unplaced: dict[str, str] = field(default_factory=dict)
    """Texts that get no tokens, by name."""


def drafted(
    name: str, record: T | Unreadable, read: Callable[[T], list[Draft]], *, is_parsed: bool = False
) -> list[Draft]:
    """Read one record. An odd one becomes a draft called `name` that says what is wrong."""
    if isinstance(record, Unreadable):
        return [Draft(name, record)]
    try:
        record, mended = savable(record, is_parsed=is_parsed)
        drafts = read(record)
    except ODD_INPUT as error:
        return [Draft(name, Unreadable(cause_of(error), record))]
    for draft in drafts if mended else ():
        draft.problems.append(MENDED)
    return drafts


def savable(value: Any, *, is_parsed: bool = False) -> tuple[Any, bool]:
    """The value as a file can hold it, and whether something in it had to be changed for that.

    A value that `is_parsed` from a text file has plain types only, so only its characters need checking.
    """
    if type(value) is str and value.isascii():
        return value, False
    # What comes back equal from JSON is plain already, and that is far quicker to find out.
    with suppress(TypeError, ValueError, OverflowError, RecursionError):
        encoded = msgspec.json.encode(value)
        if is_parsed:
            return value, False
        if (copy := msgspec.json.decode(encoded)) == value:
            return copy, False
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


def filled(fields: Mapping[T, Any]) -> dict[T, Any]:
    """Without the entries that say nothing. Zero and false stay."""
    return {key: value for key, value in fields.items() if value or isinstance(value, int | float)}


def with_own_keys(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """Add our keys to a source's metadata. An entry that is in the way gets the prefix `source_`."""
    return {f"source_{key}" if key in ours else key: value for key, value in theirs.items()} | dict(ours)

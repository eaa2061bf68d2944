"""The fields of a record, under the names that a user gives them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from inif.converters.drafts import savable
from inif.io.tables import Unreadable

PROMPT_KEYS = ("prompt", "question", "query", "instruction", "input")
RESPONSE_KEYS = ("response", "completion")
_TEXT_KEYS = (*PROMPT_KEYS, *RESPONSE_KEYS, "output", "system", "text", "id", "target")


@dataclass(frozen=True)
class FieldNames:
    text: str | None = None
    messages: str | None = None
    prompt: str | None = None
    response: str | None = None
    id: str | None = None
    target: str | None = None

    def __post_init__(self) -> None:
        if (self.text and (self.messages or self.prompt or self.response)) or (self.messages and self.prompt):
            raise ValueError("name only one of text, messages and prompt; response goes with the last two")

    @property
    def names_the_text(self) -> bool:
        return bool(self.text or self.messages or self.prompt or self.response)

    def may_be_text(self, column: str) -> bool:
        return column.lower() in _TEXT_KEYS or column in asdict(self).values()

    def check(self, records: list[Any]) -> None:
        """A name that no record has is a slip, which must not pass for a field that is merely empty."""
        readable = [record for record in records if not isinstance(record, Unreadable)]
        for option, name in asdict(self).items():
            if name and readable and not any(_has(savable(record)[0], name) for record in readable):
                keys = {key: None for record in readable if isinstance(record, Mapping) for key in record}
                raise ValueError(
                    f"no record has the field {name!r}, given as {option}; their keys are {list(keys)}"
                )


def _has(record: Any, name: str) -> bool:
    return isinstance(record, dict) and (name in record or take(dict(record), name) is not None)


def key_in(record: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    """The first of the keys that the record has. A spreadsheet's column names are often capitalized."""
    present = {key.lower(): key for key in record}
    return next((key if key in record else present[key] for key in keys if key in present), None)


def take(record: dict[str, Any], name: str) -> Any:
    """Remove and return a field, or None. Dots lead into dicts and lists, as in `turns.0.text`."""
    if name in record or "." not in name:
        return record.pop(name, None)
    head, _, path = name.partition(".")
    inner = record.get(head)
    if isinstance(inner, dict):
        record[head] = inner = dict(inner)
        return take(inner, path)
    with suppress(TypeError):
        return take({str(number): item for number, item in enumerate(inner)}, path)  # type: ignore[arg-type]
    return None


def as_text(value: Any) -> str:
    """A table gives a number for an answer such as 42."""
    if isinstance(value, list | dict):
        raise ValueError(f"a {type(value).__name__} stands where text is expected: {value!r:.60}")
    return str(value)

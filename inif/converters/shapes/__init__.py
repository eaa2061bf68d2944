"""The shapes that records come in. Each is a small reader that takes its keys out of a record.

What it leaves becomes the sample's metadata.
"""

from collections.abc import Iterable
from typing import Any

from inif.chat.messages import Chat
from inif.chat.reading import is_chat, role_of
from inif.converters import report
from inif.converters.credentials import without_credentials
from inif.converters.drafts import Draft, filled, with_own_keys
from inif.converters.shapes import chats, lm_eval, responses
from inif.converters.shapes.fields import RESPONSE_KEYS, FieldNames, key_in, take

_SHAPES = (
    responses.read,
    chats.read_alpaca,
    chats.read_conversation,
    chats.read_text,
    lm_eval.read,
    chats.read_pair,
)
_ANSWER_KEYS = (*RESPONSE_KEYS, "output", "chosen", "responses", "completions", "generation", "generations")
_HOW_TO_NAME = (
    'name its fields with text="KEY", messages="KEY", or prompt="KEY" and response="KEY" '
    "(on the command line --text, --messages, --prompt and --response)"
)


def drafts_of(record: Any, name: str, names: FieldNames, *, renamable: bool = True) -> list[Draft]:
    """One draft, or one for each answer of a record that has several."""
    if isinstance(record, str):
        return [Draft(name, record)]
    if not isinstance(record, list | dict):
        raise ValueError(f"it must be a string, a list of messages or a dict, not {record!r}")
    given = {"messages": record} if isinstance(record, list) else record
    # A table's rows have every column, with None or NaN where there is no value.
    rest = {key: value for key, value in given.items() if value is not None and value == value}
    own = _spelled(take(rest, names.id or key_in(rest, ("id",)) or "id")) if renamable else ""
    target = take(rest, names.target) if names.target else None
    drafts = chats.read_named(rest, names) if names.names_the_text else _by_shape(rest, given)
    # A shape may have replaced the usual field, as by the text of the choice that it names.
    fields = _targets(target if names.target else take(rest, key_in(rest, ("target",)) or "target"), rest)
    metadata = without_credentials(rest, is_data=True)
    for number, draft in enumerate(drafts, 1):
        stem = (renamable and (own or draft.id)) or name
        draft.id = f"{stem}_choice{number}" if len(drafts) > 1 else stem
        draft.fields |= fields | {"metadata": with_own_keys(metadata, draft.fields.get("metadata", {}))}
    return drafts


def _by_shape(rest: dict[str, Any], given: dict[str, Any]) -> list[Draft]:
    for shape in _SHAPES:
        if drafts := shape(rest):
            for draft in drafts:
                if key := _left_out(draft, rest):
                    draft.problems.append(report.LEFT_OUT.format(key=key))
            return drafts
    empty = [key for key in given if key not in rest and key.lower() not in ("id", "target")]
    # A prompt whose answer is still missing.
    if unanswered := {key: "" for key in empty if key.lower() in (*RESPONSE_KEYS, "output")}:
        rest |= unanswered
        return _by_shape(rest, given)
    if role_of(rest):
        raise ValueError("it is one message; a chat is a list of them, so for one chat pass [messages]")
    blank = f", and {empty} have no value" if empty else ""
    raise ValueError(f"its shape is not known: its keys are {list(given)}{blank}; {_HOW_TO_NAME}")


def _left_out(draft: Draft, rest: dict[str, Any]) -> str | None:
    """A field that no shape took, though its name says that the model may have read or written it."""
    body = draft.body
    keys: tuple[str, ...]
    if isinstance(body, Chat):
        last = body.messages[-1] if body.messages else None
        is_answered = last is not None and last.speaker == "assistant"
        keys = ("reasoning", "reasoning_content", "context", "input") if is_answered else _ANSWER_KEYS
    else:
        keys = RESPONSE_KEYS
    for key in filter(rest.get, keys):
        value, texts = rest[key], body.parts().values() if isinstance(body, Chat) else [str(body)]
        if isinstance(value, str):
            if not any(value.strip() in text for text in texts):
                return key
        elif key in _ANSWER_KEYS and isinstance(value, list | dict):
            return key
    return None


def _spelled(value: Any) -> str:
    """A table with gaps in a column of integers writes them as 7.0."""
    return (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    )


def _targets(target: Any, rest: dict[str, Any]) -> dict[str, Any]:
    if isinstance(target, list) and not any(isinstance(item, list | dict) for item in target):
        references = list(map(str, target))
        return {"references": references, "target": references[0] if len(references) == 1 else None}
    if isinstance(target, list | dict):
        rest["target"] = target
        return {}
    return filled({"target": _spelled(target)})


def is_one_chat(records: list[Any]) -> bool:
    """Whether the records of a file are the messages of one chat. Anthropic's responses have a role too."""
    return is_chat(records) and all(
        role_of(record) and not responses.is_response(record) for record in records
    )


def holds_chat(record: Any) -> bool:
    """Whether JSON in a file of any name is meant as a record, and not as text to tokenize."""
    values: Iterable[Any] = record.values() if isinstance(record, dict) else [record]
    return any(map(is_chat, values)) or responses.is_response(record)

"""Hermes' tool datasets, which write definitions, calls and results as tagged text in their turns."""

import re
from dataclasses import replace
from typing import Any

from inif.chat.blocks import read_call
from inif.chat.messages import Chat, Message
from inif.chat.reading import decoded

_CALL, _RESULT = (
    re.compile(rf"<{tag}>(.*?)(?:</{tag}>|\Z)", re.DOTALL) for tag in ("tool_call", "tool_response")
)


def untagged(chat: Chat, record: dict[str, Any]) -> Chat:
    """The chat with calls and results of its own, or else a template would write their tags a second time."""
    first = chat.messages[0] if chat.messages else None
    if first is None or first.speaker != "system" or "<tools>" not in first.content:
        return chat
    names = [tool.get("function", tool).get("name") for tool in chat.tools or ()]
    if names and all(isinstance(name, str) and name in first.content for name in names):
        record["tools"], chat.tools = chat.tools, None
    chat.messages = [read for message in chat.messages for read in _read(message)]
    return chat


def _read(message: Message) -> list[Message]:
    """A turn with text between or after its tags, or with a call that does not parse, stays as it is."""
    before, *pieces = (_RESULT if message.speaker == "tool" else _CALL).split(message.content)
    inner = [piece.strip() for piece in pieces[::2]]
    if not inner or "".join(pieces[1::2]).strip():
        return [message]
    if message.speaker == "tool" and not before.strip():
        return [replace(message, content=text) for text in inner]
    if message.speaker != "assistant":
        return [message]
    try:
        calls = [read_call(decoded(text)) for text in inner]
    except ValueError:
        return [message]
    return [replace(message, content=before.rstrip(), calls=[*calls, *message.calls])]

"""Reading the message dicts of Hugging Face, the model APIs and chat datasets as one form of chat."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from inif.base.errors import naming
from inif.base.values import plain
from inif.chat.blocks import REASONING_KEYS, as_list, read_call, read_content
from inif.chat.messages import Chat, Message
from inif.chat.raw_output import split_raw_output

_CONTENT_KEYS = ("content", "value", "parts", "text")
_CALL_ROLES = ("function_call", "tool_call")
_KEYS_WITHOUT_TEXT = ("name", "id", "tool_call_id", "type", "status")


def read_chat(messages: Any, tools: Any = None) -> Chat:
    """Raise ValueError, naming the message, for what is not a chat."""
    messages = decoded(plain(messages))
    if not isinstance(messages, list):
        raise ValueError("a chat is a list of messages, each with a role and content")
    read: list[Message] = []
    follows_item = False
    for number, given in enumerate(messages):
        with naming(f"message {number}"):
            first, *others = read_messages(given)
        # OpenAI's Responses API lists the reasoning, the text and each call of one answer as items.
        is_item = role_of(given) is None
        if (is_item or follows_item) and read and _continues(read[-1], first):
            read[-1].content += first.content
            read[-1].calls += first.calls
        else:
            read.append(first)
        read += others
        follows_item = is_item
    return Chat(read, read_tools(plain(tools)))


def _continues(before: Message, item: Message) -> bool:
    is_in_order = not (item.reasoning or item.notes or (item.content and (before.content or before.calls)))
    return before.speaker == item.speaker == "assistant" and is_in_order


def decoded(value: Any) -> Any:
    """A list that a table holds as text: as JSON, or as Python prints it. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                return plain(parse(value.strip()))
    return value


def read_tools(given: Any, *, wrap: bool = False) -> list[Any] | None:
    """Tool definitions as templates take them. With `wrap`, a bare function gets its wrapper too."""
    tools = as_list(decoded(given)) if given else []
    if not all(isinstance(tool, dict) for tool in tools):
        raise ValueError(f"tools must be a list of tool definitions, or that as JSON, not {given!r:.60}")
    return [_tool(tool, wrap or isinstance(given, str)) for tool in tools] or None


def _tool(tool: dict[str, Any], wrap: bool) -> dict[str, Any]:
    if "name" not in tool or not (wrap or "input_schema" in tool or tool.get("type") == "function"):
        return tool
    function = {
        "parameters" if key == "input_schema" else key: value
        for key, value in tool.items()
        if key not in ("type", "cache_control")
    }
    return {"type": "function", "function": function}


def role_of(given: Any) -> str | None:
    """The role of a message dict. ShareGPT has `from` and `value` in place of `role` and `content`."""
    role = (
        given.get("role") or ("value" in given and given.get("from")) if isinstance(given, Mapping) else None
    )
    return role.strip().lower() if isinstance(role, str) else None


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and role_of(value[0]) is not None


def read_messages(given: Any) -> list[Message]:
    """One message, or several if it holds the results of tools, as Anthropic's do."""
    role = role_of(given)
    if role is None:
        kind = str(given.get("type")) if isinstance(given, Mapping) else ""
        if kind != "reasoning" and not kind.endswith(("_call", "_call_output")):
            raise ValueError('it must be a dict with a role, such as {"role": "user", "content": "Hi"}')
        return read_content(Message("assistant"), [given])
    keys = {key: value for key, value in given.items() if value is not None and key not in ("role", "from")}
    message = Message(role, other_keys=keys)
    for key in ("tool_calls", "function_call"):
        message.calls += map(read_call, as_list(decoded(keys.pop(key, None) or [])))
    thoughts = [keys.pop(key) for key in REASONING_KEYS if isinstance(keys.get(key), str)]
    message.reasoning = "\n".join(filter(None, dict.fromkeys(thoughts)))
    present = [key for key in _CONTENT_KEYS if key in keys]
    blocks = as_list(keys.pop(next((key for key in present if keys[key]), present[0])) if present else [])
    if refusal := keys.pop("refusal", None):
        blocks = [*filter(None, blocks), refusal]
    if isinstance(keys.get("audio"), Mapping):
        blocks = [*filter(None, blocks), keys.pop("audio").get("transcript") or {"type": "audio"}]
    if not blocks and message.is_empty and "content" not in given and set(keys) - {*_KEYS_WITHOUT_TEXT}:
        raise ValueError(f"it has no content; its keys are {list(given)}")
    if role in _CALL_ROLES:
        message.role = "assistant"
        return [_with_written_calls(*read_content(message, blocks))]
    messages = read_content(message, blocks)
    for read in messages:
        if read.speaker == "assistant" and not read.reasoning:
            split_raw_output(read)
    return messages


def _with_written_calls(message: Message) -> Message:
    """ShareGPT has a turn's calls as JSON text. What does not parse is still what the model wrote."""
    split_raw_output(message)
    text = message.content.strip().removeprefix("<tool_call>").removesuffix("</tool_call>")
    with suppress(ValueError):
        message.calls += [read_call(call) for call in as_list(decoded(text))]
        message.content = ""
    return message


def said(role: str, text: str) -> Message:
    """A message of plain text. An answer's reasoning is split from it."""
    [message] = read_messages({"role": role, "content": text})
    return message

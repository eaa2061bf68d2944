"""The typed blocks that a message's content is made of, in the spellings of the APIs and datasets."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from inif.chat.messages import Message, ToolCall

REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")

_TEXT_KEYS = ("text", "value", "content", "refusal")
_MEDIA = ("image", "audio", "video", "document", "file")
# Gemini and Bedrock name a block by its only key.
_KEYED_KINDS = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), "tool_call"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
    **dict.fromkeys(("inlineData", "inline_data", "fileData", "file_data"), "file"),
    **{medium: medium for medium in _MEDIA},
}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first(block: Mapping[str, Any], *keys: str) -> Any:
    return next((block[key] for key in keys if block.get(key) is not None), None)


def read_call(given: Any) -> ToolCall:
    inner = _first(given, "function", "custom") if isinstance(given, Mapping) else None
    function = inner if isinstance(inner, Mapping) else given
    name = _first(function, "name", "function", "toolName") if isinstance(function, Mapping) else None
    if not isinstance(name, str):
        raise ValueError('a tool call needs a name, as in {"function": {"name": "add", "arguments": {}}}')
    arguments = _first(function, "arguments", "input", "args", "parameters")
    return ToolCall(name, {} if arguments is None else arguments, _first(given, "call_id", "id"))


def read_content(message: Message, blocks: list[Any]) -> list[Message]:
    """Add blocks to a message. A tool's result among them is a message of its own, and divides this one."""
    messages = [message]
    current: Message | None = message
    # An answer with citations is cut into blocks in the middle of its sentences.
    between = (
        ""
        if any(isinstance(block, Mapping) and block.get("citations") for block in blocks)
        and message.speaker == "assistant"
        else "\n"
    )
    for given in blocks:
        kind, block = _typed(given)
        if kind.endswith(("tool_result", "_call_output", "_call_response")):
            messages += _result(block)
            current = None
            continue
        if current is None:
            messages.append(current := Message(message.role))
        _add_block(current, kind, block, between)
        # Inspect keeps the result of a provider's own tool in the call's block.
        if kind == "tool_use" and block.get("result"):
            messages += _result(block)
            current = None
    if len(messages) > 1 and message.is_empty and not message.notes:
        del messages[0]
        messages[0].other_keys = message.other_keys | messages[0].other_keys
    return messages


def _typed(block: Any) -> tuple[str, Mapping[str, Any]]:
    if not isinstance(block, Mapping):
        return "text", {"text": "" if block is None else str(block)}
    if isinstance(block.get("type"), str):
        return block["type"].replace("-", "_"), block
    for key, kind in _KEYED_KINDS.items():
        if isinstance(block.get(key), Mapping):
            return kind, block[key]
    if isinstance(block.get("text"), str):
        return "reasoning" if block.get("thought") else "text", block
    # No block at all, but content that is an object, as a tool may return.
    return "text", {"text": json.dumps(block, ensure_ascii=False)}


def _add_block(message: Message, kind: str, block: Mapping[str, Any], between: str) -> None:
    text = _first(block, *_TEXT_KEYS)
    medium = next((name for name in _MEDIA if name in kind.split("_")), None)
    if kind in (*REASONING_KEYS, "redacted_thinking"):
        message.reasoning = _joined(message.reasoning, _readable_reasoning(block, kind, message.notes))
    elif kind.endswith(("tool_use", "tool_call", "function_call")) and (call := _call_in(block)):
        message.calls.append(call)
    elif medium and not kind.endswith("_call") and not isinstance(block.get("text"), str):
        source = block.get("source")
        if isinstance(source, Mapping) and source.get("type") == "text":
            message.content = _joined(message.content, source["data"])
        else:
            message.content = _joined(message.content, f"[{medium}]")
            message.media.append(medium)
    elif isinstance(text, str | list):
        message.content = _joined(message.content, _text_of(text), between)
    else:
        message.notes.setdefault("blocks", []).append(block)


def _joined(text: str, more: str, between: str = "\n") -> str:
    return text + between + more if text and more else text or more


def _text_of(value: Any) -> str:
    """Text, or the text of a list of blocks."""
    texts = (item.get("text") if isinstance(item, Mapping) else item for item in as_list(value))
    return "\n".join(text for text in texts if isinstance(text, str))


def _call_in(block: Mapping[str, Any]) -> ToolCall | None:
    with suppress(ValueError):
        value = block.get("value", block)
        return read_call(json.loads(value) if isinstance(value, str) else value)
    return None


def _result(block: Mapping[str, Any]) -> list[Message]:
    keys = {"tool_call_id": _first(block, "tool_use_id", "call_id", "id"), "name": block.get("name")}
    result = Message("tool", other_keys={key: value for key, value in keys.items() if value is not None})
    content = _first(block, "content", "output", "response", "result", "value")
    messages = read_content(result, as_list(content))
    if block.get("is_error"):
        result.notes["error"] = result.content or "the call failed"
    return messages


def _readable_reasoning(block: Mapping[str, Any], kind: str, notes: dict[str, Any]) -> str:
    if block.get("redacted") or kind == "redacted_thinking":
        notes["reasoning_redacted"] = True
    elif text := _text_of(block.get(kind) or _first(block, *_TEXT_KEYS)):
        return text
    elif block.get("encrypted_content"):
        notes["reasoning_redacted"] = True
    if summary := _text_of(block.get("summary")):
        notes["reasoning_is_summary"] = True
    return summary

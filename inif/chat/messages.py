"""Chats in one shape, read from the message dicts that Hugging Face and the model APIs use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inif.base.errors import naming
from inif.base.values import plain

REASONING, CONTENT, CALL = "reasoning", "content", "tool_call"
REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")

_ROLE_SYNONYMS = {
    "developer": "system",
    "human": "user",
    "model": "assistant",
    "function": "tool",
    "ipython": "tool",
}
_THINK, _END_THINK = "<think>", "</think>"
_MEDIA = ("image", "audio", "video", "document", "file")


class Part(NamedTuple):
    """The address of a piece of a chat: a message's reasoning, its content, or one of its calls."""

    message: int
    kind: str
    call: int = 0


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: Any
    id: str | None = None


@dataclass(slots=True)
class Message:
    role: str
    content: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    think_tags: tuple[str, str] | None = None
    """What stood around the reasoning, if that came inside the content."""
    other_keys: dict[str, Any] = field(default_factory=dict)
    """Passed on to the template, such as `tool_call_id`."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Kept with the message's text, and never rendered."""

    @property
    def speaker(self) -> str:
        """The role under its usual name."""
        return _ROLE_SYNONYMS.get(self.role, self.role)


@dataclass(slots=True)
class Chat:
    messages: list[Message]
    tools: list[Any] | None = None
    verbatim: bool = False
    """A base model's prompt and completion, to be joined with nothing between them."""

    def parts(self) -> dict[Part, str]:
        """The text of each part, in order. A call is represented by its function's name."""
        parts = {}
        for number, message in enumerate(self.messages):
            if message.reasoning.strip():
                parts[Part(number, REASONING)] = message.reasoning
            # Even empty content has a place, which shows where its turn is.
            if message.content.strip() or not message.calls:
                parts[Part(number, CONTENT)] = message.content
            for index, call in enumerate(message.calls):
                parts[Part(number, CALL, index)] = call.name
        return parts


def read_chat(messages: Any, tools: Any = None) -> Chat:
    """Raise ValueError, naming the message, for what is not a chat."""
    messages, tools = plain(messages), plain(tools)
    if not isinstance(messages, list):
        raise ValueError("a chat is a list of messages, each with a role and content")
    if not isinstance(tools, list | None):
        raise ValueError("tools must be a list of tool definitions")
    read = []
    for number, message in enumerate(messages):
        with naming(f"message {number}"):
            read.append(read_message(message))
    return Chat(read, tools or None)


def read_message(given: Any) -> Message:
    if not isinstance(given, Mapping) or not isinstance(given.get("role"), str):
        raise ValueError('it must be a dict with a role, such as {"role": "user", "content": "Hi"}')
    keys = {key: value for key, value in given.items() if value is not None}
    message = Message(keys.pop("role").strip().lower(), other_keys=keys)
    message.calls = [_read_call(call) for call in _as_list(keys.pop("tool_calls", []))]
    thoughts = [keys.pop(key) for key in REASONING_KEYS if isinstance(keys.get(key), str)]
    _read_content(message, keys.pop("content", ""), list(dict.fromkeys(thoughts)))
    if message.speaker == "assistant" and not message.reasoning:
        _split_inline_reasoning(message)
    return message


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read_call(given: Any) -> ToolCall:
    function = given.get("function", given) if isinstance(given, Mapping) else None
    if not isinstance(function, Mapping) or not isinstance(function.get("name"), str):
        raise ValueError('a tool call needs a name, as in {"function": {"name": "add", "arguments": {}}}')
    arguments = function.get("arguments")
    return ToolCall(function["name"], {} if arguments is None else arguments, given.get("id"))


def _read_content(message: Message, content: Any, thoughts: list[str]) -> None:
    """Content is text or a list of typed blocks. A block that is not text leaves a placeholder."""
    texts = []
    for block in _as_list(content):
        if not isinstance(block, Mapping):
            texts.append(str(block))
        elif isinstance(block.get("text"), str) and block.get("type") not in REASONING_KEYS:
            texts.append(block["text"])
        elif (kind := str(block.get("type", "data"))) in (*REASONING_KEYS, "redacted_thinking"):
            thoughts.append(_readable_reasoning(block, kind, message.notes))
        elif medium := next((name for name in _MEDIA if name in kind), None):
            texts.append(f"[{medium}]")
        else:
            texts.append(f"[{kind}]")
            message.notes.setdefault("blocks", []).append(block)
    message.content = "\n".join(texts)
    message.reasoning = "\n".join(filter(None, thoughts))


def _readable_reasoning(block: Mapping[str, Any], kind: str, notes: dict[str, Any]) -> str:
    if block.get("redacted") or kind == "redacted_thinking":
        notes["reasoning_redacted"] = True
    elif text := block.get(kind) or block.get("text"):
        return str(text)
    if summary := block.get("summary"):
        notes["reasoning_is_summary"] = True
    return str(summary or "")


def _split_inline_reasoning(message: Message) -> None:
    """The opening tag may have been part of the prompt, and the closing one may have been cut off."""
    text = message.content
    head, closed, tail = text.partition(_END_THINK)
    opened = head.lstrip().startswith(_THINK)
    if not opened and (not closed or _THINK in head):
        return
    thought = (head.partition(_THINK)[2] if opened else head).lstrip()
    start = len(head) - len(thought)
    message.reasoning, message.content = thought.rstrip(), tail.lstrip()
    message.think_tags = text[:start], text[start + len(message.reasoning) : len(text) - len(message.content)]

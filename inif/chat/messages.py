"""The one form of a chat, which every reader yields and every layout starts from."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

REASONING, CONTENT, CALL = "reasoning", "content", "tool_call"

_ROLE_SYNONYMS = {
    "developer": "system",
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(("model", "gpt", "chatgpt", "bard", "bing", "ai", "bot"), "assistant"),
    **dict.fromkeys(("function", "ipython", "observation", "function_response", "tool_response"), "tool"),
}


class Part(NamedTuple):
    """The address of a piece of a chat: a message's reasoning, its content, or one of its calls."""

    message: int
    kind: str
    call: int = 0


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: Any
    """As the source gives them, which may be JSON text."""
    id: str | None = None

    @property
    def parsed_arguments(self) -> Any:
        """Text that is no JSON object stays text: it is what the model wrote."""
        if isinstance(self.arguments, str):
            with suppress(ValueError):
                if isinstance(parsed := json.loads(self.arguments or "{}"), dict):
                    return parsed
        return self.arguments


@dataclass(slots=True)
class Message:
    role: str
    content: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    think_tags: tuple[str, str] | None = None
    """What stood around the reasoning, if that came inside the content."""
    channels: list[tuple[str, str | None]] | None = None
    """Raw output with gpt-oss's markers, as pieces of text with their kinds of part."""
    prefix: str = ""
    """In a verbatim chat, the layout's text before this message."""
    other_keys: dict[str, Any] = field(default_factory=dict)
    """Passed on to the template, such as `tool_call_id`."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Kept with the message's text, and never rendered."""
    media: list[str] = field(default_factory=list)
    """The kinds of content, such as "image", that left only their name."""

    @property
    def speaker(self) -> str:
        """The role under its usual name."""
        return _ROLE_SYNONYMS.get(self.role, self.role)

    @property
    def is_empty(self) -> bool:
        return not (self.content or self.reasoning or self.calls)


@dataclass(slots=True)
class Chat:
    messages: list[Message]
    tools: list[Any] | None = None
    verbatim: bool = False
    """The text as it was sent and written, to which no layout may be added."""
    suffix: str = ""
    """In a verbatim chat, the text after the last message."""
    is_pair: bool = False
    """A bare prompt and its answer, which are verbatim for a model that has no chat template."""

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

"""Inspect's messages as a chat, in the way that each of its providers sends them."""

from dataclasses import dataclass, replace
from typing import Any

from inif.chat.layout import as_lines
from inif.chat.messages import Chat, Message
from inif.chat.reading import read_messages
from inif.converters.drafts import filled


@dataclass(frozen=True)
class Provider:
    name: str
    has_template: bool = True
    """False where the `hf` or `vllm` provider wrote a line for each message."""

    def chat(self, messages: list[Message], tools: list[Any], generated: int | None) -> Chat:
        if self.name.endswith("-completions"):
            return Chat(messages, verbatim=True)
        wrapped = tools if self.name == "hf" else [{"type": "function", "function": tool} for tool in tools]
        chat = Chat(messages, wrapped or None)
        if self.has_template:
            return chat
        chat = as_lines(chat)
        if generated is not None:
            # The model goes on after the last line, with no role before its answer.
            chat.messages[generated].prefix = "\n" * bool(generated)
        return replace(chat, suffix="") if generated == len(messages) - 1 else chat

    def messages(self, given: dict[str, Any]) -> list[Message]:
        """More than one, if the provider ran a tool of its own in the middle of an answer."""
        calls, error, content = given.get("tool_calls", []), given.get("error"), given["content"]
        is_result = given["role"] == "tool"
        notes = {"error": error, "metadata": given.get("metadata")}
        # Only `hf` sends the output of a call that failed. The others send its error instead.
        if error and self.name != "hf":
            notes["unsent_output"] = content
            content = error["message"] if self.name == "anthropic" else f"Error: {error['message']}"
        messages = read_messages(
            {
                "role": given["role"],
                "content": content,
                "tool_call_id": given.get("tool_call_id") if is_result else None,
                "name": given.get("function") if is_result else None,
            }
        )
        if calls:
            [calling] = read_messages({"role": given["role"], "tool_calls": calls})
            if messages[-1].speaker != calling.speaker:
                messages.append(Message(given["role"]))
            messages[-1].calls += calling.calls
        notes["parse_errors"] = {call["id"]: call["parse_error"] for call in calls if "parse_error" in call}
        messages[-1].notes |= filled(notes)
        return messages

"""Ways to hand the same chat to a template, since each insists on its own."""

import json
from collections.abc import Collection
from itertools import count
from typing import Any, NamedTuple

from inif.chat.calls import PROBE_ARGUMENTS
from inif.chat.layout import CALL_TAGS, call_as_json
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Message, Part
from inif.chat.raw_output import END_THINK, USUAL_TAGS

_MISTRAL_ID_LENGTH = 9


class Dialect(NamedTuple):
    text_arguments: bool = False
    """Arguments as JSON text, as DeepSeek wants them."""
    null_content: bool = False
    """None for the empty content beside a call, without which DeepSeek-R1 leaves the call out."""
    complete: bool = False
    """An id of nine characters for every call, as Mistral wants, and a description for every tool."""
    content_blocks: bool = False
    """Content as a list of blocks, as vision models want it."""
    inline_calls: bool = False
    """Calls as part of the content, for a template that has no place for them."""
    inline_reasoning: bool = False
    """The same for reasoning."""
    as_given: bool = False
    """Roles and arguments as the source has them, which is how another program handed them over."""
    no_developer: bool = False
    """`system` for the role `developer`."""

    def improvises(self, chat: Chat) -> bool:
        """Whether some of the chat is written in tags of our own choosing."""
        return self.inline_calls or (
            self.inline_reasoning
            and any(message.reasoning and not message.think_tags for message in chat.messages)
        )


def tools_in(dialect: Dialect, chat: Chat) -> list[Any] | None:
    if not (dialect.complete and chat.tools):
        return chat.tools
    return [
        tool | {"function": {"description": ""} | tool["function"]} if "function" in tool else tool
        for tool in chat.tools
    ]


def messages_in(
    dialect: Dialect, chat: Chat, values: dict[Part, str], probed: Collection[Part]
) -> list[dict[str, Any]]:
    """The messages as dicts, with other text for the parts in `values` and other arguments for `probed`."""
    dicts = []
    call_numbers, result_numbers = count(1), count(1)
    for number, message in enumerate(chat.messages):
        entry = _entry(dialect, message, number, values)
        for index, call in enumerate(message.calls):
            part = Part(number, CALL, index)
            name = values.get(part, call.name)
            parsed = PROBE_ARGUMENTS if part in probed else call.parsed_arguments
            if dialect.inline_calls:
                entry["content"] += call_as_json(name, parsed).join(CALL_TAGS)
                continue
            arguments = parsed
            if isinstance(call.arguments, str) and (dialect.as_given or dialect.text_arguments):
                arguments = json.dumps(parsed) if part in probed else call.arguments
            elif dialect.text_arguments:
                arguments = json.dumps(parsed, ensure_ascii=False)
            call_id = _short(call.id or next(call_numbers)) if dialect.complete else call.id
            identity = {} if call_id is None else {"id": call_id}
            function = {"name": name, "arguments": arguments}
            entry.setdefault("tool_calls", []).append({**identity, "type": "function", "function": function})
        if dialect.complete and message.speaker == "tool":
            entry["tool_call_id"] = _short(entry.get("tool_call_id") or next(result_numbers))
        if dialect.null_content and "tool_calls" in entry and not entry["content"].strip():
            entry["content"] = None
        elif dialect.content_blocks:
            entry["content"] = [{"type": "text", "text": entry["content"]}]
        dicts.append(entry)
    return dicts


def _entry(dialect: Dialect, message: Message, number: int, values: dict[Part, str]) -> dict[str, Any]:
    content = values.get(Part(number, CONTENT), message.content)
    reasoning = values.get(Part(number, REASONING), message.reasoning)
    keeps_role = dialect.as_given or (message.role == "developer" and not dialect.no_developer)
    entry = {
        **message.other_keys,
        "role": message.role if keeps_role else message.speaker,
        "content": content,
    }
    if message.think_tags or (reasoning and dialect.inline_reasoning):
        entry["content"] = reasoning.join(message.think_tags or USUAL_TAGS) + content
    elif reasoning:
        entry["reasoning_content"] = entry["thinking"] = reasoning
    elif END_THINK in content and not dialect.as_given:
        # Or the template would take what stands before a mention of the tag for reasoning.
        entry["reasoning_content"] = ""
    return entry


def _short(call_id: object) -> str:
    return str(call_id).zfill(_MISTRAL_ID_LENGTH)[-_MISTRAL_ID_LENGTH:]

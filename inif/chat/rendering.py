"""A chat as text: through its tokenizer's template, or in a plain layout where that cannot be done."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from inif.chat import turns
from inif.chat.calls import PROBE_ARGUMENTS
from inif.chat.markers import Places, locate
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Part
from inif.tokens.tokenizing import first_line

NO_TEMPLATE = "the tokenizer has no chat template"
_MISTRAL_ID_LENGTH = 9
_PLAIN_TAGS = {
    REASONING: ("<think>", "</think>"),
    CONTENT: ("", ""),
    CALL: ("<tool_call>", "</tool_call>"),
}
_LINE_END = re.compile("\n")


@dataclass(slots=True)
class Rendering:
    text: str
    places: Places
    end_of_turn: re.Pattern[str]
    templated: bool
    """A template writes its own specials, so the tokenizer must add none."""
    plain_because: str | None = None


class _Dialect(NamedTuple):
    """Ways to hand over the same chat, for templates that refuse it as it was given."""

    other_arguments: bool = False
    """Arguments as JSON text in place of a dict, as DeepSeek wants them, or the reverse."""
    short_ids: bool = False
    """Call ids of nine characters, as Mistral wants them."""
    content_blocks: bool = False
    """Content as a list of blocks, as vision models want it."""


_DIALECTS = [_Dialect(), _Dialect(content_blocks=True)]
_CALL_DIALECTS = [_Dialect(*choices[::-1]) for choices in product((False, True), repeat=3)]


class Renderer:
    def __init__(self, tokenizer: Any, template_options: dict[str, Any] | None = None) -> None:
        self._tokenizer = tokenizer
        self._options = {"preserve_thinking": True, **(template_options or {}), "tokenize": False}
        self._end_of_turn = turns.end_of_turn_pattern(self._last_words())

    def render(self, chat: Chat) -> Rendering:
        if chat.verbatim or not chat.messages:
            return _laid_out(chat, None)
        if not self._tokenizer.chat_template:
            return _laid_out(chat, NO_TEMPLATE)
        refusals = []
        for dialect in _CALL_DIALECTS if any(message.calls for message in chat.messages) else _DIALECTS:
            try:
                text = self._apply(_as_dicts(chat, dialect, {}, ()), chat.tools)
            except Exception as error:  # A template is a program, and can fail in any way.
                refusals.append(first_line(error))
                continue
            places = self._locate(text, chat, dialect)
            if places.ranges:
                return Rendering(text, places, self._end_of_turn, templated=True)
            refusals.append("it left out every message")
        return _laid_out(chat, f"the chat template failed: {refusals[0]}")

    def _apply(self, messages: list[dict[str, Any]], tools: list[Any] | None = None) -> str:
        text: str = self._tokenizer.apply_chat_template(messages, tools=tools, **self._options)
        return text

    def _locate(self, text: str, chat: Chat, dialect: _Dialect) -> Places:
        def render(values: dict[Part, str], probed: Collection[Part]) -> str | None:
            with suppress(Exception):
                return self._apply(_as_dicts(chat, dialect, values, probed), chat.tools)
            return None

        places = locate(text, chat.parts(), render)
        # A template that drops a message's calls may still write its turn, which the empty content finds.
        placed = {part.message for part in places.ranges}
        if blanks := {
            Part(number, CONTENT): message.content
            for number, message in enumerate(chat.messages)
            if message.calls and not message.content.strip() and number not in placed
        }:
            places.ranges |= locate(text, blanks, render).ranges
        return places

    def _last_words(self) -> str:
        """What the template writes after an answer."""
        with suppress(Exception):
            text = self._apply([{"role": "user", "content": "?"}, {"role": "assistant", "content": "\ue000"}])
            return text.partition("\ue000")[2]
        return ""


def _as_dicts(
    chat: Chat, dialect: _Dialect, values: dict[Part, str], probed: Collection[Part]
) -> list[dict[str, Any]]:
    """The messages as they were given, but for the parts in `values` and the arguments of `probed`."""
    dicts = []
    for number, message in enumerate(chat.messages):
        content = values.get(Part(number, CONTENT), message.content)
        reasoning = values.get(Part(number, REASONING), message.reasoning)
        entry = {"role": message.role, "content": content, **message.other_keys}
        if message.think_tags:
            entry["content"] = reasoning.join(message.think_tags) + content
        elif reasoning:
            entry["reasoning_content"] = entry["thinking"] = reasoning
        if dialect.content_blocks:
            entry["content"] = [{"type": "text", "text": entry["content"]}]
        for index, call in enumerate(message.calls):
            part = Part(number, CALL, index)
            arguments = call.arguments
            if part in probed:
                arguments = json.dumps(PROBE_ARGUMENTS) if isinstance(arguments, str) else PROBE_ARGUMENTS
            function = {
                "name": values.get(part, call.name),
                "arguments": _other_form(arguments) if dialect.other_arguments else arguments,
            }
            identity = {} if call.id is None else {"id": _spelled(call.id, dialect)}
            entry.setdefault("tool_calls", []).append({**identity, "type": "function", "function": function})
        if "tool_call_id" in entry:
            entry["tool_call_id"] = _spelled(entry["tool_call_id"], dialect)
        dicts.append(entry)
    return dicts


def _other_form(arguments: Any) -> Any:
    return json.loads(arguments) if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _spelled(call_id: Any, dialect: _Dialect) -> Any:
    return str(call_id).zfill(_MISTRAL_ID_LENGTH)[-_MISTRAL_ID_LENGTH:] if dialect.short_ids else call_id


def _laid_out(chat: Chat, because: str | None) -> Rendering:
    """One `role: content` line for each message, or for a verbatim chat only what they say."""
    pieces: list[str] = []
    places = Places()
    length = 0
    speaking = None
    for part, value in chat.parts().items():
        message = chat.messages[part.message]
        opening, closing = _PLAIN_TAGS[part.kind]
        if part.kind == CALL:
            call = {"name": value, "arguments": message.calls[part.call].arguments}
            value = json.dumps(call, ensure_ascii=False)
        elif message.think_tags and part.kind == REASONING:
            opening, closing = message.think_tags
        elif message.think_tags and not message.reasoning:
            opening = "".join(message.think_tags)
        if part.message != speaking and not chat.verbatim:
            opening = ("\n" if pieces else "") + f"{message.role}: {opening}"
        speaking = part.message
        start = length + len(opening)
        places.ranges[part] = (start, start + len(value))
        pieces.append(opening + value + closing)
        length += len(pieces[-1])
    if pieces and not chat.verbatim:
        pieces.append("\n")
    return Rendering("".join(pieces), places, _LINE_END, templated=False, plain_because=because)

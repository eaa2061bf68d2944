"""A tokenizer's chat template: what it can write, and where it puts each part of a chat."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any

from inif.chat import turns
from inif.chat.calls import PROBE_ARGUMENTS
from inif.chat.layout import Rendering
from inif.chat.markers import Places, locate
from inif.chat.messages import CONTENT, Chat, Message, Part, ToolCall
from inif.chat.template_inputs import Dialect, messages_in, tools_in
from inif.tokens.tokenizing import first_line

QUESTION = Message("user", "?")
# transformers takes keys that are None out of the messages, so the template itself has to put this one back.
_NULL_CONTENT = (
    "{% set filled = namespace(messages=[]) %}{% for message in messages %}"
    "{% set filled.messages = filled.messages + [dict({'content': none}, **message)] %}"
    "{% endfor %}{% set messages = filled.messages %}"
)
_SIGN = "\ue000"


class TemplateRefusal(Exception):
    """The template raised, or left out every message, in whichever way it was given the chat."""


class Template:
    def __init__(
        self, tokenizer: Any, options: dict[str, Any] | None = None, *, as_given: bool = False
    ) -> None:
        self._tokenizer = tokenizer
        self.options = {"preserve_thinking": True, **(options or {}), "tokenize": False}
        self.source = str(self.options.get("chat_template") or tokenizer.chat_template or "")
        self._as_given = as_given

    def render(self, chat: Chat, *, prompted: bool = False, located: bool = True) -> Rendering:
        """With `prompted`, the text ends in the generation prompt. Without `located`, it has no places."""
        refusals = []
        for dialect in self._dialects(chat):
            try:
                text = self._apply(chat, dialect, prompted)
            except Exception as error:  # A template is a program, and can fail in any way.
                refusals.append(first_line(error))
                continue
            places = self._locate(text, chat, dialect, prompted) if located else Places()
            if places.ranges or not located:
                return Rendering(
                    text, places, self._end_of_turn, True, is_improvised=dialect.improvises(chat)
                )
            refusals.append("it left out every message")
        raise TemplateRefusal(refusals[0])

    @cached_property
    def after_answer(self) -> str:
        """What the template writes to close an answer."""
        return self._tried(Chat([QUESTION, Message("assistant", _SIGN)]), self._usual).partition(_SIGN)[2]

    @cached_property
    def _end_of_turn(self) -> Any:
        return turns.end_of_turn_pattern(self.after_answer)

    @cached_property
    def _usual(self) -> Dialect:
        takes_text = _SIGN in self._tried(Chat([Message("user", _SIGN)]), Dialect())
        has_reasoning = self._as_given or re.search("think|reason|thought", self.source, re.I)
        dialect = Dialect(
            content_blocks=not takes_text, inline_reasoning=not has_reasoning, as_given=self._as_given
        )
        instructed = self._tried(Chat([Message("developer", _SIGN), QUESTION]), dialect)
        return dialect._replace(no_developer=_SIGN not in instructed)

    @cached_property
    def _for_calls(self) -> Dialect:
        """The first dialect in which the template writes a call's arguments."""
        call = ToolCall("probe", PROBE_ARGUMENTS, "123456789")
        chat = Chat([QUESTION, Message("assistant", calls=[call])])
        for null_content, text_arguments in product((False, True), repeat=2):
            dialect = self._usual._replace(null_content=null_content, text_arguments=text_arguments)
            text = self._tried(chat, dialect)
            # Where text is expected, a dict is written as Python prints it.
            if PROBE_ARGUMENTS["key"] in text and str(PROBE_ARGUMENTS) not in text:
                return dialect
        return self._usual._replace(inline_calls=True)

    @property
    def writes_calls(self) -> bool:
        return not self._for_calls.inline_calls

    def _dialects(self, chat: Chat) -> Iterator[Dialect]:
        has_calls = any(message.calls for message in chat.messages)
        if self._as_given:
            yield self._usual
        dialect = self._for_calls if has_calls else self._usual
        yield dialect
        if has_calls or chat.tools:
            yield dialect._replace(complete=True)
        yield dialect._replace(content_blocks=not dialect.content_blocks)
        if has_calls and not dialect.inline_calls:
            yield self._usual._replace(inline_calls=True, complete=True)

    def _apply(
        self,
        chat: Chat,
        dialect: Dialect,
        prompted: bool = False,
        values: dict[Part, str] | None = None,
        probed: Collection[Part] = (),
    ) -> str:
        options = self.options | {"add_generation_prompt": True} if prompted else self.options
        if dialect.null_content:
            source = self._tokenizer.get_chat_template(options.get("chat_template"), chat.tools)
            options = options | {"chat_template": _NULL_CONTENT + source}
        messages = messages_in(dialect, chat, values or {}, probed)
        text: str = self._tokenizer.apply_chat_template(messages, tools=tools_in(dialect, chat), **options)
        return text

    def _tried(self, chat: Chat, dialect: Dialect) -> str:
        with suppress(Exception):
            return self._apply(chat, dialect)
        return ""

    def _locate(self, text: str, chat: Chat, dialect: Dialect, prompted: bool) -> Places:
        def render(values: dict[Part, str], probed: Collection[Part]) -> str | None:
            with suppress(Exception):
                return self._apply(chat, dialect, prompted, values, probed)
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

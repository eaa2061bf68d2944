"""A chat as text with the places of its parts, and the layouts that need no template."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from inif.chat.markers import Places
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Message, Part
from inif.chat.raw_output import END_THINK, THINK
from inif.chat.turns import END_MARKER

Piece = tuple[str, Part | None]
"""Some text, and the part that it is. None is the layout's own text."""

CALL_TAGS = ("<tool_call>", "</tool_call>")
_VERBATIM_END = re.compile(f"{END_MARKER.pattern}|\n", re.I)


@dataclass(slots=True)
class Rendering:
    text: str
    places: Places
    end_of_turn: re.Pattern[str]
    templated: bool
    """A template writes its own specials, so the tokenizer must add none."""
    plain_because: str | None = None
    is_improvised: bool = False
    """Whether reasoning or calls are written in a form that the template does not have."""

    def missing(self, chat: Chat) -> list[Part]:
        """The parts that are left out, wholly or in part."""
        return [
            part
            for part, value in chat.parts().items()
            if part in self.places.cut_short or (part not in self.places.ranges and value.strip())
        ]

    def followed_by(self, pieces: Iterable[Piece]) -> "Rendering":
        texts, ranges, length = [self.text], dict(self.places.ranges), len(self.text)
        for text, part in pieces:
            if part:
                ranges[part] = (length, length + len(text))
            texts.append(text)
            length += len(text)
        return replace(self, text="".join(texts), places=Places(ranges, self.places.cut_short))


def call_as_json(name: str, arguments: Any) -> str:
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


def text_pieces(message: Message, number: int, tags: tuple[str, str]) -> Iterator[Piece]:
    """A message's reasoning and content. `tags` go around reasoning that did not come with its own."""
    if message.think_tags or message.reasoning.strip():
        opening, closing = message.think_tags or tags
        yield opening, None
        yield message.reasoning, Part(number, REASONING) if message.reasoning.strip() else None
        yield closing, None
    if message.content.strip() or not message.calls:
        yield message.content, Part(number, CONTENT)


def call_pieces(message: Message, number: int) -> Iterator[Piece]:
    for index, call in enumerate(message.calls):
        yield CALL_TAGS[0], None
        yield call_as_json(call.name, call.parsed_arguments), Part(number, CALL, index)
        yield CALL_TAGS[1], None


def channel_pieces(message: Message, number: int) -> list[Piece]:
    return [(text, Part(number, kind) if kind else None) for text, kind in message.channels or ()]


def as_lines(chat: Chat) -> Chat:
    """The verbatim chat that has a `role: content` line for each message."""
    messages = [
        replace(message, prefix="\n" * bool(number) + f"{message.role}: ")
        for number, message in enumerate(chat.messages)
    ]
    return Chat(messages, chat.tools, verbatim=True, suffix="\n" * bool(messages))


def laid_out(chat: Chat, plain_because: str | None = None) -> Rendering:
    """Only what the messages say, with their prefixes."""
    pieces: list[Piece] = []
    for number, message in enumerate(chat.messages):
        pieces.append((message.prefix, None))
        pieces += channel_pieces(message, number) or [
            *text_pieces(message, number, (THINK, END_THINK)),
            *call_pieces(message, number),
        ]
    blank = Rendering("", Places(), _VERBATIM_END, templated=False, plain_because=plain_because)
    return blank.followed_by([*pieces, (chat.suffix, None)])

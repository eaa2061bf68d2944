"""A sample's messages as blocks, and which annotations those blocks already show."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from inif.base.ranges import Range, fuse, intersect, subtract
from inif.base.records import ROLES, Text, TokenAnnotation
from inif.chat.structure import Ruler
from inif.chat.turns import END_MARKER, turn_end
from inif.samples.sample import Sample
from inif.tokens.positions import PositionMap
from inif.tokens.table import TABLE, Codes
from inif.view.dropped import dropped_summary
from inif.view.inspector import shortened

_FOLDS = ("reasoning", "tool_call")
_NOTE_CHARS = 200
_SYSTEM_HEADER = re.compile("system", re.I)
_NUMBERED = re.compile(r"_\d+$")


@dataclass
class Fold:
    start: int
    end: int
    label: str
    kind: str


@dataclass
class MessageBlock:
    start: int
    end: int
    label: str
    generated: bool = False
    folds: list[Fold] = field(default_factory=list)
    note: str = ""
    failure: str = ""
    dropped: str = ""
    text: int = 0
    """Its place in `sample.texts`, by which the front end asks for what was dropped."""


Block = TypeVar("Block", Fold, MessageBlock)


def is_structural(annotation: TokenAnnotation) -> bool:
    """Whether an annotation looks like one that converters add to every chat."""
    if annotation.name in _FOLDS:
        return "source" in annotation.metadata
    return annotation.is_role or annotation.name == "generated"


class MessageBlocks:
    """`ranges` has each annotation of the sample in expanded positions."""

    def __init__(self, sample: Sample, positions: PositionMap, ranges: Mapping[str, list[Range]]) -> None:
        self._positions = positions
        self._ranges = ranges
        self._roles = {annotation.name for annotation in sample.annotations if annotation.is_role}
        self._sample = sample
        self.messages = self._from_texts(sample.texts) or self._from_roles()
        if self.messages and self._roles:
            self.messages[:1] = self._with_default_prompt(self.messages[0])
        for message in self.messages:
            message.generated = self._is_generated(message)

    def shows(self, name: str) -> bool:
        """Whether the blocks say all that an annotation does. If not, it is drawn as a tag."""
        if name == "template":
            return name in self._roles
        if name == "generated":
            blocks = [(message.start, message.end) for message in self.messages if message.generated]
        elif name in _FOLDS:
            folds = (fold for message in self.messages for fold in message.folds)
            blocks = [(fold.start, fold.end) for fold in folds if fold.kind == name]
        elif name in ROLES:
            blocks = [(message.start, message.end) for message in self.messages if message.label == name]
        else:
            return False
        return not subtract(self._ranges[name], fuse(blocks))

    def _extent(self, text: Text) -> Range:
        stored = (min(edge or 0, self._positions.stored_length) for edge in (text.start, text.end))
        start, end = map(self._positions.expand, stored)
        return start, end

    def _from_texts(self, texts: list[Text]) -> list[MessageBlock]:
        placed: list[MessageBlock] = []
        left_out = []
        for index, text in enumerate(texts):
            message = _message_of(text, index, self._extent(text))
            if text.start is not None:
                message.folds = _disjoint(self._folds_of(text), message.start, message.end)
                placed.append(message)
            elif message.dropped and message.label in ROLES:
                message.start = message.end = placed[-1].end if placed else 0
                left_out.append(message)
        messages = _disjoint(placed, 0, self._positions.expanded_length)
        # A heading over the one text of a plain sample would say nothing.
        is_plain = all(message.label.startswith("text_") and not message.folds for message in messages)
        if not messages or (is_plain and (len(messages) == 1 or self._padding)):
            return []
        return sorted(messages + left_out, key=attrgetter("start", "end"))

    def _folds_of(self, text: Text) -> Iterable[Fold]:
        for child in text.children:
            if child.name == "reasoning":
                yield Fold(*self._extent(child), "reasoning", "reasoning")
            elif child.name == "tool_calls":
                names = ", ".join(dict.fromkeys(call.name for call in child.children))
                yield Fold(*self._extent(child), f"tool call {names}".strip(), "tool_call")

    @cached_property
    def _codes(self) -> Codes:
        return self._sample.expanded_columns(extras=False).codes

    @cached_property
    def _padding(self) -> list[Range]:
        tags = (tag for tag in self._sample.annotations if tag.is_padding)
        return fuse(pair for tag in tags for pair in self._ranges[tag.name])

    def _spelled(self, start: int, end: int) -> tuple[str, Ruler]:
        """The text of some tokens, and a ruler that counts from `start`."""
        strings = TABLE.strings(self._codes[start:end])
        return "".join(strings), Ruler(strings, slice(0, len(strings)))

    def _from_roles(self) -> list[MessageBlock]:
        """Without texts, a message runs from the end of the one before to its own end marker."""
        runs = sorted((pair, role) for role in self._roles - {"template"} for pair in self._ranges[role])
        real = subtract([(0, self._positions.expanded_length)], self._padding)
        if not runs or not real:
            return []
        messages: list[MessageBlock] = []
        for ((_, end), role), ((following, _), next_role) in pairwise([*runs, ((real[-1][1], 0), "")]):
            gap, ruler = self._spelled(end, following)
            if role == next_role and self._continues(end, following, gap):
                continue
            start = messages[-1].end if messages else real[0][0]
            end = (
                end + ruler.after(turn_end(gap, 0, len(gap), END_MARKER))
                if next_role
                else max(end, following)
            )
            if end > start:
                folds = (
                    Fold(*pair, kind.replace("_", " "), kind)
                    for kind in _FOLDS
                    for pair in intersect(self._ranges.get(kind, []), [(start, end)])
                )
                messages.append(MessageBlock(start, end, role, folds=_disjoint(folds, start, end)))
        return messages

    def _continues(self, end: int, following: int, gap: str) -> bool:
        """Whether two runs of one role are parts of one message, as reasoning and its answer are."""
        reasoned = intersect(self._ranges.get("reasoning", []), [(end - 1, end)])
        calls = intersect(self._ranges.get("tool_call", []), [(following, following + 1)])
        return bool(reasoned or (calls and not END_MARKER.search(gap)))

    def _with_default_prompt(self, first: MessageBlock) -> list[MessageBlock]:
        """A system prompt that the template wrote lies before the first message, and gets its own block."""
        templated = intersect(self._ranges.get("template", []), [(first.start, first.end)])
        if not templated or templated[0][0] != first.start:
            return [first]
        head, ruler = self._spelled(*templated[0])
        opened = _SYSTEM_HEADER.search(head)
        closed = opened and END_MARKER.search(head, opened.end())
        if not closed or not head[closed.end() :].strip():
            return [first]
        cut = first.start + ruler.after(closed.end())
        return [MessageBlock(first.start, cut, "system", note="from the template"), replace(first, start=cut)]

    def _is_generated(self, message: MessageBlock) -> bool:
        if message.label != "assistant" or "generated" not in self._ranges:
            return False
        content = intersect(self._ranges.get("assistant", []), [(message.start, message.end)])
        return bool(content) and not subtract(content, self._ranges["generated"])


def _message_of(text: Text, index: int, extent: Range) -> MessageBlock:
    role, metadata = _NUMBERED.sub("", text.name), text.metadata
    message = MessageBlock(
        *extent, role if role in ROLES else text.name, dropped=dropped_summary(text), text=index
    )
    if metadata.get("reasoning_redacted"):
        message.note = "reasoning redacted"
    elif role == "tool" and metadata.get("name"):
        message.note = shortened(str(metadata["name"]), _NOTE_CHARS)
    if error := metadata.get("error"):
        reason = error.get("message") or error if isinstance(error, dict) else error
        message.failure = shortened(str(reason), _NOTE_CHARS)
    return message


def _disjoint(blocks: Iterable[Block], start: int, end: int) -> list[Block]:
    """The blocks that can be drawn one after another inside `[start, end)`."""
    kept = []
    for block in sorted(blocks, key=attrgetter("start")):
        if start <= block.start < block.end <= end:
            kept.append(block)
            start = block.end
    return kept

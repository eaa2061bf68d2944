"""A rendered chat in token positions: its roles, and a text for each message."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from typing import Any

from inif.base.ranges import Range, fuse, subtract
from inif.base.records import Text
from inif.chat.layout import Rendering
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Message, Part, ToolCall
from inif.chat.turns import turn_end


class Ruler:
    """From characters to tokens. The strings of `body` spell the text, and the others lie outside it."""

    def __init__(self, strings: list[str], body: slice) -> None:
        self.length = len(strings)
        self._first: int = body.start
        self._ends = list(accumulate(map(len, strings[body])))

    def after(self, offset: int) -> int:
        """The position after the tokens that spell the text up to `offset`, a split character's included."""
        last = bisect_left(self._ends, offset)
        if last == len(self._ends):
            return self._first + last
        return self._first + (bisect_right(self._ends, self._ends[last]) if offset else 0)

    def covering(self, start: int, end: int) -> Range:
        """The tokens that share a character with a range."""
        stop = self.after(end)
        return (self._first + bisect_right(self._ends, start) if start < end else stop), stop

    def exactly(self, start: int, end: int) -> Range | None:
        """The tokens of a range, if it begins and ends on their edges."""
        first, stop = bisect_right(self._ends, start), bisect_right(self._ends, end)
        begins = self._ends[first - 1] if first else 0
        fits = first < stop and begins == start and self._ends[stop - 1] == end
        return (self._first + first, self._first + stop) if fits else None


class Structure:
    def __init__(self, chat: Chat, rendering: Rendering, ruler: Ruler) -> None:
        self.chat = chat
        self.rendering = rendering
        self.ruler = ruler
        in_order = sorted(rendering.places.ranges.items(), key=lambda item: item[1])
        self.ranges = {part: ruler.covering(*characters) for part, characters in in_order}
        # A token that two parts share goes to the later, as the space before an answer does.
        limit = ruler.length
        for part, (start, end) in reversed(self.ranges.items()):
            self.ranges[part] = (min(start, limit), min(end, limit))
            limit = min(start, limit) if start < end else limit
        self.parts_of: dict[int, list[Part]] = {}
        for part in self.ranges:
            self.parts_of.setdefault(part.message, []).append(part)
        turns: Counter[str] = Counter()
        self._names = []
        for message in chat.messages:
            self._names.append(f"{message.speaker}_{turns[message.speaker]}")
            turns[message.speaker] += 1

    def roles(self) -> dict[str, list[Range]]:
        """One role for every token."""
        roles = defaultdict(list)
        for part, pair in self.ranges.items():
            roles[self.chat.messages[part.message].speaker].append(pair)
        roles["template"] += subtract([(0, self.ruler.length)], fuse(self.ranges.values()))
        return {role: fused for role, pairs in roles.items() if (fused := fuse(pairs))}

    def of_kind(self, kind: str) -> list[Range]:
        return fuse(pair for part, pair in self.ranges.items() if part.kind == kind)

    def of_message(self, number: int) -> list[Range]:
        return fuse(self.ranges[part] for part in self.parts_of.get(number, ()))

    def dropped(self) -> list[str]:
        """The names of the texts that are missing from the render, wholly or in part."""
        unread = [
            f"{name}/blocks"
            for name, message in zip(self._names, self.chat.messages, strict=True)
            if "blocks" in message.notes
        ]
        return [*map(self._path, self.rendering.missing(self.chat)), *unread]

    def _path(self, part: Part) -> str:
        name, message = self._names[part.message], self.chat.messages[part.message]
        if part.kind == CALL:
            return f"{name}/tool_calls/{message.calls[part.call].name}"
        return f"{name}/{part.kind}" if _has_children(message) else name

    def texts(self) -> list[Text]:
        """A text for each message. Those that were rendered tile the tokens."""
        turns = self._turns()
        texts = []
        for number, (name, message) in enumerate(zip(self._names, self.chat.messages, strict=True)):
            children = self._children(number, message) if _has_children(message) else []
            # Blocks of a kind that we cannot read are kept, without tokens.
            children += [
                _text("blocks", json.dumps(block, ensure_ascii=False), None)
                for block in message.notes.get("blocks", ())
            ]
            value = "" if children else message.content
            texts.append(_text(name, value, turns.get(number), children, message.other_keys | message.notes))
        return texts

    def _turns(self) -> dict[int, Range]:
        places, text = self.rendering.places.ranges, self.rendering.text
        cuts = [0]
        for parts, following in pairwise(self.parts_of.values()):
            end = turn_end(text, places[parts[-1]][1], places[following[0]][0], self.rendering.end_of_turn)
            cuts.append(max(cuts[-1], min(self.ruler.after(end), self.ranges[following[0]][0])))
        cuts.append(self.ruler.length)
        # Turns overlap only where a template puts one message in the middle of another.
        return {
            number: (
                min(start, *(self.ranges[part][0] for part in parts)),
                max(end, *(self.ranges[part][1] for part in parts)),
            )
            for (number, parts), (start, end) in zip(self.parts_of.items(), pairwise(cuts), strict=False)
        }

    def _children(self, number: int, message: Message) -> list[Text]:
        children = [
            _text(kind, value, self.ranges.get(Part(number, kind)))
            for kind, value in ((REASONING, message.reasoning), (CONTENT, message.content))
            if value.strip()
        ]
        pairs = [self.ranges.get(Part(number, CALL, index)) for index in range(len(message.calls))]
        if calls := list(map(_call_text, message.calls, pairs)):
            edges = [edge for pair in pairs if pair for edge in pair]
            children.append(_text("tool_calls", "", (min(edges), max(edges)) if edges else None, calls))
        return children


def _has_children(message: Message) -> bool:
    return bool(message.calls or message.reasoning.strip() or "blocks" in message.notes)


def _call_text(call: ToolCall, pair: Range | None) -> Text:
    arguments = call.arguments
    value = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    payload = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
    return _text(call.name, value, pair, metadata=payload)


def _text(
    name: str,
    value: str,
    pair: Range | None,
    children: list[Text] | None = None,
    metadata: dict[str, Any] | None = None,
) -> Text:
    start, end = pair or (None, None)
    return Text(
        name=name, value=value, start=start, end=end, children=children or [], metadata=metadata or {}
    )

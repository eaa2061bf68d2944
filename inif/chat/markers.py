"""Finding a chat's parts in its render, by rendering it again with numbered markers around them.

Searching for a part would find its twins in the template, and rendering growing prefixes fails on
templates that rewrite earlier turns.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from inif.base.ranges import Range
from inif.chat import calls
from inif.chat.affixes import common_prefix, common_suffix
from inif.chat.messages import CALL, Part

Render = Callable[[dict[Part, str], Collection[Part]], str | None]
"""Renders with new text for some parts and probe arguments for some calls; None if the template raises."""

_PRIVATE_USE = range(0xE000, 0xF900)
_ELEMENT = re.compile(r"(<\w+>)(.*)(</\w+>)", re.DOTALL)


@dataclass(slots=True)
class Places:
    """Where parts lie, in characters. Of those `cut_short`, the template left something out."""

    ranges: dict[Part, Range] = field(default_factory=dict)
    cut_short: set[Part] = field(default_factory=set)


@dataclass(slots=True)
class _Marked:
    """A marked render: marker i lies between gaps i and i + 1. Part n has the numbers 2n and 2n + 1."""

    gaps: list[str]
    numbers: list[int]

    def step_over(self, tags: list[str]) -> None:
        """Move each marker outwards, over the tag of its number."""
        for index, number in enumerate(self.numbers):
            tag, (left, right) = tags[number], self.gaps[index : index + 2]
            if number % 2 == 0 and left.endswith(tag):
                self.gaps[index : index + 2] = left.removesuffix(tag), tag + right
            elif number % 2 == 1 and right.startswith(tag):
                self.gaps[index : index + 2] = left + tag, right.removeprefix(tag)


def locate(text: str, parts: dict[Part, str], render: Render) -> Places:
    """Where each part is in `text`, the plain render. Parts that the template dropped have no range."""
    locator = _Locator(text, parts, render)
    locator.place(list(parts))
    return locator.places


class _Locator:
    def __init__(self, text: str, parts: dict[Part, str], render: Render) -> None:
        self.places = Places()
        self._text = text
        self._parts = parts
        self._render = render
        # A template that writes ASCII JSON or a Python repr spells the character as an escape.
        spellings = ((chr(code), f"\\u{code:04x}") for code in _PRIVATE_USE)
        self._sign, escape = next(
            (pair for pair in spellings if pair[0] not in text and pair[1] not in text), ("\uffff", "\\uffff")
        )
        either = f"(?:{self._sign}|{re.escape(escape)})"
        self._marker = re.compile(f"{either}([0-9]+){either}")

    def place(self, group: list[Part]) -> None:
        """Markers can change what a template does. Then the group is halved, to find the part at fault."""
        if self._place_by_markers(group):
            return
        if len(group) > 1:
            self.place(group[: len(group) // 2])
            self.place(group[len(group) // 2 :])
        elif not (core := self._parts[group[0]].strip()):
            self._place_by_markers(group, stripped=True)
        elif self._text.count(core) == 1:
            start = self._text.index(core)
            self.places.ranges[group[0]] = (start, start + len(core))

    def _marked(
        self, group: list[Part], *, stripped: bool = False, probed: Collection[Part] = ()
    ) -> _Marked | None:
        values = {}
        tags: list[str] = []
        for number, part in enumerate(group):
            value = self._parts[part].strip() if stripped else self._parts[part]
            # Inside outer whitespace, which templates trim, and outer tags, which some test for.
            before, core, after = value.partition(value.strip()) if value.strip() else ("", value, "")
            head, core, tail = found.groups() if (found := _ELEMENT.fullmatch(core)) else ("", core, "")
            opening, closing = (f"{self._sign}{2 * number + side}{self._sign}" for side in (0, 1))
            values[part] = before + head + opening + core + closing + tail + after
            tags += (head, tail)
        if (rendered := self._render(values, probed)) is None:
            return None
        pieces = self._marker.split(rendered)
        marked = _Marked(pieces[::2], list(map(int, pieces[1::2])))
        marked.step_over(tags)
        return marked

    def _place_by_markers(self, group: list[Part], *, stripped: bool = False) -> bool:
        marked = self._marked(group, stripped=stripped)
        if marked is None or "".join(marked.gaps) != self._text:
            return False
        offsets = list(accumulate(map(len, marked.gaps)))
        for index, step in self._whitespace_steps(group, marked):
            offsets[index] += step
        # A part that is rendered twice counts where it comes first.
        first = dict(zip(reversed(marked.numbers), reversed(offsets[:-1]), strict=True))
        for number, part in enumerate(group):
            self._record(part, first.get(2 * number), first.get(2 * number + 1))
        self.places.ranges |= self._whole_calls(group, marked)
        return True

    def _record(self, part: Part, start: int | None, end: int | None) -> None:
        if start is not None and end is not None:
            self.places.ranges[part] = (start, max(start, end))
        elif start is not None or end is not None:
            # One marker was cut away. What is left of the part reaches to the template's own text at most.
            before, _, after = (self._render({part: self._sign}, ()) or "").partition(self._sign)
            core, text = self._parts[part].strip(), self._text
            if start is not None:
                limit = len(text) - len(after) if text.endswith(after) else len(text)
                self.places.ranges[part] = (start, start + common_prefix(core, text[start:limit]))
            elif end is not None:
                limit = len(before) if text.startswith(before) else 0
                self.places.ranges[part] = (end - common_suffix(core, text[limit:end]), end)
            self.places.cut_short.add(part)

    def _whitespace_steps(self, group: list[Part], marked: _Marked) -> Iterator[tuple[int, int]]:
        """How far markers must move to take in outer whitespace: what a render without it lacks."""
        values = [self._parts[part] for part in group]
        if all(value.strip() in (value, "") for value in values):
            return
        bare = self._marked(group, stripped=True)
        if bare is None or bare.numbers != marked.numbers:
            return
        for index, (gap, bare_gap) in enumerate(zip(marked.gaps, bare.gaps, strict=True)):
            closes = index > 0 and marked.numbers[index - 1] % 2 == 1
            opens = index < len(marked.numbers) and marked.numbers[index] % 2 == 0
            value = values[marked.numbers[index - 1] // 2] if closes else ""
            trailing = value[len(value.rstrip()) :]
            kept = len(trailing) if gap.startswith(trailing + bare_gap) else gap.find(bare_gap)
            if kept > 0 and closes:
                yield index - 1, kept
            if kept >= 0 and opens:
                yield index, kept + len(bare_gap) - len(gap)

    def _whole_calls(self, group: list[Part], marked: _Marked) -> dict[Part, Range]:
        """Grow the range of each function's name to its whole call."""
        probed = {part for part in group if part.kind == CALL}
        probe = self._marked(group, probed=probed) if probed else None
        if probe is None or probe.numbers != marked.numbers:
            return {}
        offsets = list(accumulate(map(len, marked.gaps)))
        ranges: dict[Part, Range] = {}
        for index, (number, following) in enumerate(pairwise(marked.numbers)):
            part = group[number // 2]
            is_name = part in probed and number % 2 == 0 and following == number + 1
            if is_name and (found := calls.surroundings(probe.gaps[index], probe.gaps[index + 2])):
                start = offsets[index] - common_suffix(marked.gaps[index], found[0])
                end = offsets[index + 2] - common_suffix(marked.gaps[index + 2], found[1])
                ranges.setdefault(part, (start, end))
        return ranges

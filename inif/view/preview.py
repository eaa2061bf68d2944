"""Samples as HTML without scripts, for places where a widget cannot run. Its size does not grow with theirs.

Sanitisers drop styles and all but a few tags, so lines, roles and tags read right with bare markup.
"""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from inif.base.model import counted
from inif.base.ranges import Range, fuse
from inif.samples.sample import Sample
from inif.tokens.table import TABLE
from inif.view.annotations import Annotations
from inif.view.inspector import shortened
from inif.view.tokens import Spell

OPENING_TOKENS = 400
# A preview stays in the page behind its live explorer, and each range takes two elements.
_OPENING_RANGES = 50
_EXCERPTS = 12
_EXCERPT_TOKENS = 40
_CONTEXT_TOKENS = 8
_NAMES_ON_A_TOKEN = 8
_MAX_CHARS = 100
_BOX = "border:1px solid rgba(124,138,168,0.4);border-radius:8px;padding:10px 14px;line-height:1.7"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;background-color:transparent;color:inherit;padding:0"
_TAGGED = "font-weight:normal;background-color:rgba(59,118,246,0.13);border-bottom:2px solid #3b76f6"
_LABEL = "font-style:normal;font-size:smaller;color:#3b76f6"
_QUIET = "color:#7c8598;font-size:smaller"

IsShown = Callable[[str, str | None], bool]
"""Takes the name of a tag or a span, and its author."""


class _Named(NamedTuple):
    """One range of a tag or a span."""

    start: int
    end: int
    name: str


def preview_html(sample: Sample | None, total: int, hint: str, spell: Spell = TABLE.strings) -> str:
    """The opening of one sample."""
    if sample is None:
        return boxed(["This document has no samples."])
    return boxed(
        [caption(sample, total, hint), *Passages(sample, Annotations(sample), spell).html(later=False)]
    )


def boxed(parts: Iterable[str], classes: str = "") -> str:
    # These classes keep MathJax from reading dollar signs in the text as formulas.
    return f'<div class="{classes}tex2jax_ignore mathjax_ignore" style="{_BOX}">{"".join(parts)}</div>'


def unseen(html: str) -> str:
    """nbconvert's sanitiser turns scripts and styles into text, but keeps these classes, which hide it."""
    return f'<div hidden class="lm-Widget lm-mod-hidden hidden">{html}</div>'


def caption(sample: Sample, total: int, hint: str) -> str:
    size = f"{counted(sample.position_map().expanded_length, 'token')}, of {counted(total, 'sample')}"
    return remark(f"{shortened(sample.id, _MAX_CHARS)}: {size}. {hint}")


def remark(text: str) -> str:
    return f'<div style="{_QUIET}">{escape(text)}</div>'


def heading(name: str) -> str:
    return f'<div style="{_QUIET};margin-top:6px"><b>{_as_html(name)}</b></div>'


def _as_html(name: str) -> str:
    return escape(shortened(name, _MAX_CHARS))


class Passages:
    """A sample's opening, and the text around some of its later tags and spans."""

    def __init__(
        self, sample: Sample, annotations: Annotations, spell: Spell, is_shown: IsShown = lambda *_: True
    ) -> None:
        self._codes, self._spell = sample.expanded_columns(extras=False).codes, spell
        self._messages = annotations.structure.messages
        tags = [
            it.name for it in sample.annotations if annotations.is_underlined(it) and is_shown(it.name, None)
        ]
        self._tags: Mapping[str, list[Range]] = {name: annotations.ranges[name] for name in tags}
        rows = annotations.span_rows
        self._spans = [
            it for it in rows if "status" not in it and it["ranges"] and is_shown(it["name"], it.get("by"))
        ]
        self._starts, self._ends = (np.array([it["ranges"][side] for it in self._spans]) for side in (0, -1))

    def html(self, opening: int = OPENING_TOKENS, *, later: bool = True) -> Iterator[str]:
        length = len(self._codes)
        if later and len(starts := sorted(it.start for it in self._named(0, opening))) > _OPENING_RANGES:
            opening = max(starts[_OPENING_RANGES], _EXCERPT_TOKENS)
        passages = fuse([(0, min(opening, length)), *(self._excerpts(opening) if later else ())])
        for start, end in passages:
            if start > 0:
                yield remark(f"From token {start:,}:")
            yield from self._passage(start, end)
        if later and (more := self._count_from(passages[-1][1] if passages else 0)):
            yield remark(f"Further on: {counted(more, 'more tagged range')}.")

    def _excerpts(self, opening: int) -> Iterator[Range]:
        """Each name gets one before any gets a second, so that a rare one is seen. Spans are the newest."""
        by_name: dict[str, list[Range]] = defaultdict(list)
        for name, ranges in self._tags.items():
            by_name[name] += ranges[(first := _first_ending_after(ranges, opening)) : first + _EXCERPTS]
        for at in (self._ends > opening).nonzero()[0][-_EXCERPTS:].tolist():
            by_name[self._spans[at]["name"]].append(tuple(self._spans[at]["ranges"][:2]))
        ranked = (pair for ranges in by_name.values() for pair in enumerate(ranges))
        for _, (start, end) in heapq.nsmallest(_EXCERPTS, ranked):
            last = min(end, start + _EXCERPT_TOKENS) + _CONTEXT_TOKENS
            yield max(0, start - _CONTEXT_TOKENS), min(last, len(self._codes))

    def _count_from(self, position: int) -> int:
        tags = sum(len(it) - bisect_right(it, position - 1, key=itemgetter(0)) for it in self._tags.values())
        return tags + int((self._starts >= position).sum())

    def _named(self, start: int, end: int) -> Iterator[_Named]:
        for name, ranges in self._tags.items():
            first = _first_ending_after(ranges, start)
            yield from (_Named(*it, name) for it in ranges[first : first + end - start] if it[0] < end)
        near = (self._spans[at] for at in ((self._starts < end) & (self._ends > start)).nonzero()[0].tolist())
        pieces = {
            _Named(first, last, span["name"])
            for span in near
            for first, last in zip(span["ranges"][::2], span["ranges"][1::2], strict=True)
        }
        yield from sorted(it for it in pieces if it.start < end and it.end > start)

    def _passage(self, start: int, end: int) -> Iterator[str]:
        strings = [shortened(string, _MAX_CHARS) for string in self._spell(self._codes[start:end])]
        strings[-1] += "…" * (end < len(self._codes))
        named: list[list[_Named]] = [[] for _ in strings]
        for it in self._named(start, end):
            for here in named[max(0, it.start - start) : it.end - start]:
                here += [it] * (len(here) < _NAMES_ON_A_TOKEN)
        roles = {it.start - start: it.label for it in self._messages if start <= it.start < min(it.end, end)}
        for first, last in pairwise(sorted({0, *roles, len(strings)})):
            if first in roles:
                yield heading(roles[first])
            for line in _lines(strings[first:last], named[first:last]):
                yield f'<div><code style="{_TEXT}">{line or "&nbsp;"}</code></div>'


def _first_ending_after(ranges: list[Range], position: int) -> int:
    return bisect_right(ranges, position, key=itemgetter(1))


def _lines(strings: list[str], named: list[list[_Named]]) -> list[str]:
    lines = [""]
    for over, run in groupby(zip(strings, named, strict=True), itemgetter(1)):
        for number, text in enumerate("".join(string for string, _ in run).split("\n")):
            lines += [""] * bool(number)
            lines[-1] += f'<b style="{_TAGGED}">{escape(text)}</b>' if over and text else escape(text)
        if over:
            names = ", ".join(dict.fromkeys(it.name for it in over))
            lines[-1] += f'<i style="{_LABEL}">[{_as_html(names)}]</i>'
    # A template's line break between two messages would be a gap under the role.
    return lines[not lines[0] : len(lines) - (not lines[-1])]

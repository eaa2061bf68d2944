"""Hits as they are shown: a line for each, with the text around it."""

import html
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

import numpy as np

from inif.base.model import counted
from inif.base.ranges import Ints

_SHOWN_HITS = 20
_SHOWN_CHARS = 120
_TEXT_CELL = "white-space:pre;font-family:monospace"
_HTML_ROW = (
    '<tr><td style="text-align:left"><bdi>{}</bdi></td><td>{}</td>'
    f'<td style="{_TEXT_CELL};text-align:right;padding-right:0"><bdi>{{}}</bdi></td>'
    f'<td style="{_TEXT_CELL};text-align:left;padding-left:0">'
    "<mark><bdi>{}</bdi></mark><bdi>{}</bdi></td></tr>"
)


class Listable(Protocol):
    """What is read of `Hits`."""

    numbers: Ints
    starts: Ints
    ends: Ints
    notes: tuple[str, ...]

    @property
    def samples(self) -> Sequence[Any]: ...

    def __getitem__(self, which: slice) -> Self: ...

    def contexts(self) -> list[tuple[str, str, str]]: ...


def as_text(hits: Listable) -> str:
    lines = [f"  {name} {place}  {before}[{hit}]{after}" for name, place, before, hit, after in _rows(hits)]
    more = ["  ..."] * (len(hits.numbers) > _SHOWN_HITS)
    return "\n".join([f"<{_summary(hits)}>", *hits.notes, *lines, *more])


def as_html(hits: Listable) -> str:
    rows = "".join(_HTML_ROW.format(*map(html.escape, row)) for row in _rows(hits))
    more = f", the first {_SHOWN_HITS} shown" if len(hits.numbers) > _SHOWN_HITS else ""
    notes = "".join(f"<br>{html.escape(note)}" for note in hits.notes)
    # The classes keep MathJax from reading dollar signs in the text as formulas.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        '<caption style="text-align:left;white-space:nowrap">'
        f"{_summary(hits)}{more}{notes}</caption>{rows}</table>"
    )


def _summary(hits: Listable) -> str:
    return f"{counted(len(hits.numbers), 'hit')} in {counted(len(np.unique(hits.numbers)), 'sample')}"


def _rows(hits: Listable) -> Iterator[tuple[str, ...]]:
    shown = hits[:_SHOWN_HITS]
    for number, start, end, context in zip(
        shown.numbers, shown.starts, shown.ends, shown.contexts(), strict=True
    ):
        texts = (text[:_SHOWN_CHARS].replace("\n", "↵") for text in context)
        yield shown.samples[number].id, f"{start}:{end}", *texts

"""The start of a sample as HTML without scripts, for places where a widget cannot run."""

from html import escape
from itertools import groupby

from inif.base import counted
from inif.sample import Sample
from inif.tokens.table import TABLE
from inif.view.marks import Marks
from inif.view.tokens import Spell

_TOKENS = 400
_MAX_TOKEN_CHARS = 100
_BOX = "border:1px solid #8885;border-radius:8px;padding:10px 14px"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;font-family:monospace;line-height:1.7;margin-top:6px"
_QUIET = "opacity:.7;font-size:smaller"


def preview_html(
    sample: Sample | None,
    total: int,
    hint: str = "Run this cell to explore and tag.",
    spell: Spell = TABLE.strings,
) -> str:
    if sample is None:
        return f'<div style="{_BOX}">This document has no samples.</div>'
    codes = sample.expanded_columns(extras=False).codes
    strings = spell(codes[:_TOKENS])
    marks = Marks(sample)
    names: list[list[str]] = [[] for _ in strings]
    for name, ranges in marks.ranges.items():
        for start, end in [] if marks.structure.shows(name) else ranges[:_TOKENS]:
            for names_here in names[start:end]:
                names_here.append(name)
    roles = {
        message.start: message.label for message in marks.structure.messages if message.end > message.start
    }

    pieces = []
    for tags, run in groupby(range(len(strings)), names.__getitem__):
        text = "".join(
            (f'<div style="{_QUIET}"><b>{escape(roles[position])}</b></div>' if position in roles else "")
            + escape(strings[position][:_MAX_TOKEN_CHARS])
            for position in run
        )
        pieces.append(f"<u>{text}</u><sub><bdi>{escape(', '.join(tags))}</bdi></sub>" if tags else text)
    caption = f"<bdi>{escape(sample.id)}</bdi>, {counted(len(codes), 'token')}, of {counted(total, 'sample')}"
    # The classes keep MathJax from reading dollar signs in the text as formulas.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_BOX}">'
        f'<div style="{_QUIET}">{caption}. {hint}</div>'
        f'<div style="{_TEXT}">{"".join(pieces)}{"…" * (len(codes) > _TOKENS)}</div></div>'
    )

"""The start of a sample as HTML without scripts, for places where a widget cannot run.

Sanitisers drop styles and all but a few tags, so lines, roles and tags read right with bare markup.
"""

from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise

from inif.base.model import counted
from inif.samples.sample import Sample
from inif.tokens.table import TABLE
from inif.view.annotations import Annotations
from inif.view.inspector import shortened
from inif.view.tokens import Spell

_TOKENS = 400
_MAX_CHARS = 100
_BOX = "border:1px solid rgba(124,138,168,0.4);border-radius:8px;padding:10px 14px;line-height:1.7"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;background-color:transparent;color:inherit;padding:0"
_TAGGED = "font-weight:normal;background-color:rgba(59,118,246,0.13);border-bottom:2px solid #3b76f6"
_LABEL = "font-style:normal;font-size:smaller;color:#3b76f6"
_QUIET = "color:#7c8598;font-size:smaller"


def preview_html(
    sample: Sample | None,
    total: int,
    hint: str = "Run this cell to explore and tag.",
    spell: Spell = TABLE.strings,
) -> str:
    if sample is None:
        return f'<div style="{_BOX}">This document has no samples.</div>'
    codes = sample.expanded_columns(extras=False).codes
    strings = [shortened(string, _MAX_CHARS) for string in spell(codes[:_TOKENS])]
    if len(codes) > _TOKENS:
        strings[-1] += "…"
    caption = f"{_as_html(sample.id)}: {counted(len(codes), 'token')}, of {counted(total, 'sample')}. {hint}"
    # The classes keep MathJax from reading dollar signs in the text as formulas.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_BOX}"><div style="{_QUIET}">{caption}</div>'
        f"{''.join(_messages(strings, sample))}</div>"
    )


def _as_html(name: str) -> str:
    return escape(shortened(name, _MAX_CHARS))


def _messages(strings: list[str], sample: Sample) -> Iterator[str]:
    annotations = Annotations(sample)
    names: list[list[str]] = [[] for _ in strings]
    for tag in filter(annotations.is_underlined, sample.annotations):
        for start, end in annotations.ranges[tag.name][:_TOKENS]:
            for names_here in names[start:end]:
                names_here.append(tag.name)
    roles = {
        it.start: it.label for it in annotations.structure.messages if it.start < min(it.end, len(strings))
    }
    edges = sorted({0, *roles, len(strings)})
    for start, end in pairwise(edges):
        if start in roles:
            yield f'<div style="{_QUIET};margin-top:6px"><b>{_as_html(roles[start])}</b></div>'
        for line in _lines(strings[start:end], names[start:end]):
            yield f'<div><code style="{_TEXT}">{line or "&nbsp;"}</code></div>'


def _lines(strings: list[str], names: list[list[str]]) -> list[str]:
    lines = [""]
    for tags, run in groupby(zip(strings, names, strict=True), lambda pair: pair[1]):
        for number, text in enumerate("".join(string for string, _ in run).split("\n")):
            lines += [""] * bool(number)
            lines[-1] += f'<b style="{_TAGGED}">{escape(text)}</b>' if tags and text else escape(text)
        if tags:
            lines[-1] += f'<i style="{_LABEL}">[{_as_html(", ".join(tags))}]</i>'
    # A template's line break between two messages would be a gap under the role.
    return lines[not lines[0] : len(lines) - (not lines[-1])]

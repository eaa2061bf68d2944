"""What an import of spans did with each row, or why it was refused."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from inif.base.model import counted
from inif.base.ranges import Range
from inif.io.spans.rows import SpanRow

_SHOWN_ROWS = 10
_SHOWN_ROWS_IN_HTML = 50
_SHOWN_CHARS = 70

Entry = dict[str, Any]


def entry_for(row: SpanRow, reason: str, places: list[Range]) -> Entry:
    given = {str(key).strip().lower(): value for key, value in row.given.items()}
    return {
        "row": row.number,
        "sample_id": row.sample_id,
        "name": row.names[0] if len(row.names) == 1 else list(row.names),
        "quote": given.get("quote") or given.get("text"),
        "reason": reason,
        "places": places,
        "given": row.given,
    }


def shortened(text: object) -> str:
    line = str(text or "").replace("\n", "↵")
    return line if len(line) <= _SHOWN_CHARS else line[: _SHOWN_CHARS - 1] + "…"


class SpanImportError(ValueError):
    """Some rows are bad, or belong to another document, and so none was imported.

    Attributes:
        problems: What is wrong with each such row, by the row's number. The first row is number 1.
    """

    problems: Mapping[int, str]

    @classmethod
    def _of(cls, problems: Mapping[int, str], summary: str) -> "SpanImportError":
        by_reason: dict[str, list[int]] = {}
        for number, reason in sorted(problems.items()):
            by_reason.setdefault(reason, []).append(number)
        lines = [
            f"  row {first}{f' and {len(others):,} more' * bool(others)}: {reason}"
            for reason, (first, *others) in list(by_reason.items())[:_SHOWN_ROWS]
        ]
        more = ["  ..."] * (len(by_reason) > _SHOWN_ROWS)
        error = cls("\n".join([f"nothing was imported, because {summary}:", *lines, *more]))
        error.problems = dict(sorted(problems.items()))
        return error


@dataclass(repr=False)
class ImportReport:
    """What `import_spans` did. Every row is counted or listed here.

    Each list has a dict for each row, with its number from 1 as `row`, its `sample_id`, `name` and `quote`,
    the `reason`, the row itself as `given`, and `places`: the characters of up to 20 places for it.

    Attributes:
        added: How many spans were added.
        present: How many were there already, or came twice.
        finished: How many times a sample was newly marked as finished by an author.
        unmatched: The rows whose quote was not found.
        ambiguous: The rows whose quote stands in several places, between which their order does not decide.
        differing: The rows whose span was there already with another status or other details, and stays so.
        notes: Sentences about anything else that was taken or left out.
    """

    added: int = 0
    present: int = 0
    finished: int = 0
    unmatched: list[Entry] = field(default_factory=list)
    ambiguous: list[Entry] = field(default_factory=list)
    differing: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def _lists(self) -> Iterator[tuple[str, list[Entry]]]:
        named = ("unmatched", self.unmatched), ("ambiguous", self.ambiguous), ("differing", self.differing)
        return ((kind, entries) for kind, entries in named if entries)

    def _summary(self) -> str:
        counts = [f"{self.present:,} there already"] * bool(self.present)
        counts += [f"{counted(self.finished, 'sample')} marked as finished"] * bool(self.finished)
        counts += (f"{len(entries):,} {kind}" for kind, entries in self._lists())
        return ", ".join([f"Added {counted(self.added, 'span')}", *counts]) + "."

    def __repr__(self) -> str:
        lines = [self._summary(), *self.notes]
        for kind, entries in self._lists():
            lines += (
                f"  {kind}: row {it['row']}, sample {it['sample_id']!r}, "
                f"{shortened(it['quote'])!r}: {it['reason']}"
                for it in entries[:_SHOWN_ROWS]
            )
            if len(entries) > _SHOWN_ROWS:
                lines.append(f"  {kind}: {len(entries) - _SHOWN_ROWS:,} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        tables = "".join(_section(kind, entries) for kind, entries in self._lists())
        # The classes keep MathJax from reading dollar signs in the quotes as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self._summary()}</b></p>{notes}{tables}</div>'
        )


def _section(kind: str, entries: list[Entry]) -> str:
    columns = ("row", "sample_id", "name", "quote", "reason")
    shown = entries[:_SHOWN_ROWS_IN_HTML]
    rows = [columns, *([shortened(it[key]) for key in columns[:-1]] + [it["reason"]] for it in shown)]
    cells = (
        "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
        for row, tag in zip(rows, ["th", *["td"] * len(shown)], strict=True)
    )
    title = f"{len(entries):,} {kind}" + f", of which these are the first {len(shown)}" * (shown != entries)
    return (
        f"<details{' open' * (len(entries) <= _SHOWN_ROWS)}><summary>{title}</summary>"
        f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table></details>"
    )

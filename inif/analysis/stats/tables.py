"""Results as rows of dicts that show as a table."""

import html
from collections.abc import Mapping
from typing import Any, Self, SupportsIndex, TypeVar, overload

import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens, names_of
from inif.analysis.model.interventions.outdated import outdated, outdated_note
from inif.base.span_details import Authors, StatusChoice
from inif.search.bare_names import value_expression
from inif.search.corpus import batches
from inif.search.expression import Expression
from inif.search.functions import NAMES
from inif.search.stored import Store, checked_store

R = TypeVar("R", bound=Mapping[str, Any])

_SHOWN_ROWS = 200
_SHOWN_CHARS = 80


class RowTable(list[R]):
    """A list of dicts that shows as a table and fits `pandas.DataFrame`.

    Attributes:
        notes: Sentences that say why a name found nothing. They are shown with the table.
    """

    _EMPTY = "No tokens were chosen."
    notes: tuple[str, ...] = ()

    @overload
    def __getitem__(self, which: SupportsIndex) -> R: ...
    @overload
    def __getitem__(self, which: slice) -> Self: ...
    def __getitem__(self, which: Any) -> R | Self:
        row: R | Self = self._part(which) if isinstance(which, slice) else super().__getitem__(which)
        return row

    def _part(self, which: slice) -> Self:
        part = type(self)(super().__getitem__(which))
        part.notes = self.notes
        return part

    def _names(self) -> list[str]:
        """A column of layers is shown only if some row has one."""
        return [name for name in self[0] if name != "layer" or any(row[name] is not None for row in self)]

    def _cells(self) -> list[list[str]]:
        names = self._names()
        return [names, *([_shown(row.get(name)) for name in names] for row in self[:_SHOWN_ROWS])]

    def __repr__(self) -> str:
        if not self:
            return "\n".join([self._EMPTY, *self.notes])
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([*lines, *["..."] * (len(self) > _SHOWN_ROWS), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        table = self._table() if self else self._EMPTY
        # The classes keep MathJax from reading dollar signs in the text as formulas.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'

    def _table(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for number, row in enumerate(self._cells())
            for tag in ["td" if number else "th"]
        )
        more = f"<caption>The first {_SHOWN_ROWS} of {len(self)} rows</caption>" * (len(self) > _SHOWN_ROWS)
        return f"<table>{more}<tr>{'</tr><tr>'.join(rows)}</tr></table>"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        # Ranks and their means run to six digits, and are hard to read with an exponent.
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
    return "" if value is None else str(value)[:_SHOWN_CHARS].replace("\n", "↵")


def tabulate(
    source: Source,
    *values: str,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    store: Store | None = None,
) -> RowTable[dict[str, Any]]:
    """Make a table with a row for each chosen token.

    Args:
        source: A document, a sample, a list of samples, or hits.
        *values: For each further column, the name of an extra or any expression, such as `prev(lens.depth)`.
        within: Use only the tokens of this tag, or of the spans of this name.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        store: An `AnalysisStore`, whose columns and lens the values may then use.

    Returns:
        Rows with `sample_id`, `position`, `token` and each of `values`, which is None where it is unknown.

    Raises:
        QueryError: A value has a mistake, or a name is a slip away from one that the document has.

    Example:
        >>> from inif.analysis import tabulate
        >>> rows = tabulate(inif.example().find(" Paris", within="generated"), "logprob > -20")
        >>> rows[0]["token"], rows[0]["logprob > -20"]
        (' Paris', True)
    """
    if not all(isinstance(value, str) for value in values):
        raise ValueError("give each value as a string of its own, as in tabulate(hits, 'id', 'logprob')")
    names = names_of(source, by, status)
    chosen = chosen_tokens(source, within, names)
    samples = [sample for sample, _ in chosen]
    if store is not None and samples:
        checked_store(store).check(samples)
    expressions = {
        value: (Expression if value in NAMES else value_expression)(value, names, store)
        for value in ("position", "token", *values)
    }
    table: RowTable[dict[str, Any]] = RowTable()
    for corpus in batches(samples):
        own = chosen[corpus.first : corpus.first + len(corpus.sources)]
        wanted = np.concatenate([np.zeros(0, np.bool_), *(mask for _, mask in own)])
        places = wanted.nonzero()[0]
        columns = {"sample_id": [own[number][0].id for number in corpus.owners[places].tolist()]}
        for value, expression in expressions.items():
            columns[value] = expression.evaluate(expression.setting(corpus, wanted)).at(places).to_list()
        table.extend(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    for expression in expressions.values():
        expression.finish()
        for key in sorted(expression.reads.asked.get("extra", ())):
            if old := outdated(samples, key):
                names.note(outdated_note(old, key))
    names.check_narrowing()
    table.notes = names.notes
    return table

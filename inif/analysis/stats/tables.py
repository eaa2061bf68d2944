"""Results as rows of dicts that show as a table."""

import html
from collections.abc import Mapping
from typing import Any, Self, SupportsIndex, TypeVar, overload

import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens
from inif.samples.tagging import extra_keys, with_their_documents
from inif.search.corpus import batches
from inif.search.stored import Store, checked_store
from inif.search.where import Expression

R = TypeVar("R", bound=Mapping[str, Any])

_SHOWN_ROWS = 200
_SHOWN_CHARS = 80


class RowTable(list[R]):
    """Rows as dicts, so `pandas.DataFrame(table)` works."""

    _EMPTY = "No tokens were chosen; check the names of the tags."

    @overload
    def __getitem__(self, which: SupportsIndex) -> R: ...
    @overload
    def __getitem__(self, which: slice) -> Self: ...
    def __getitem__(self, which: Any) -> R | Self:
        found = super().__getitem__(which)
        return type(self)(found) if isinstance(found, list) else found

    def _names(self) -> list[str]:
        return list(self[0])

    def _cells(self) -> list[list[str]]:
        names = self._names()
        return [names, *([_shown(row.get(name)) for name in names] for row in self[:_SHOWN_ROWS])]

    def __repr__(self) -> str:
        if not self:
            return self._EMPTY
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(lines + ["..."] * (len(self) > _SHOWN_ROWS))

    def _repr_html_(self) -> str:
        if not self:
            return self._EMPTY
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for number, row in enumerate(self._cells())
            for tag in ["td" if number else "th"]
        )
        more = f"<caption>The first {_SHOWN_ROWS} of {len(self)} rows</caption>" * (len(self) > _SHOWN_ROWS)
        return f'<table class="tex2jax_ignore mathjax_ignore">{more}<tr>{"</tr><tr>".join(rows)}</tr></table>'


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)[:_SHOWN_CHARS].replace("\n", "↵")


def tabulate(
    source: Source, *values: str, within: str | None = None, store: Store | None = None
) -> RowTable[dict[str, Any]]:
    """A row for each chosen token: `sample_id`, `position`, `token`, and each of `values`.

    A value is any `where` expression, such as `logprob` or `prev(lens.depth)`, and is None where unknown.
    """
    if not all(isinstance(value, str) for value in values):
        raise ValueError("give each value as a string of its own, as in tabulate(hits, 'id', 'logprob')")
    chosen = chosen_tokens(source, within)
    samples = [sample for sample, _ in chosen]
    table: RowTable[dict[str, Any]] = RowTable()
    if not samples:
        return table
    if store is not None:
        checked_store(store).check(samples)
    expressions = {
        value: Expression(value, lambda: extra_keys(with_their_documents(samples)), store)
        for value in ("position", "token", *values)
    }
    for corpus in batches(samples):
        own = chosen[corpus.first : corpus.first + len(corpus.sources)]
        places = np.concatenate([mask for _, mask in own]).nonzero()[0]
        columns = {"sample_id": [own[number][0].id for number in corpus.owners[places].tolist()]}
        columns |= {value: expression.values(corpus, places) for value, expression in expressions.items()}
        table.extend(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return table

"""A signed number for each cell of a grid, as text, in a notebook and as a figure."""

import html
import textwrap
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.analysis.stats.plotting import as_text, axes_for
from inif.analysis.stats.tables import RowTable

_SHOWN_ROWS = 60
_LABELLED_TICKS = 48
_TITLE_WIDTH = 56
_NEGATIVE, _POSITIVE = "#2f79b5", "#d6453d"


class HeatMap:
    """The base of a result that has a number for each token and layer, or for each layer and head.

    Attributes:
        values: The numbers. NaN stands where there is none.
        notes: Sentences on how to read them.
    """

    def __init__(
        self,
        values: NDArray[np.float32],
        axes: tuple[str, str],
        labels: tuple[Sequence[str], Sequence[str]],
        title: str,
        notes: Sequence[str],
    ) -> None:
        self.values, self.notes = values, tuple(notes)
        self._axes, self._labels, self._title = axes, labels, title

    def table(self) -> RowTable[dict[str, Any]]:
        """Make a table with a row for each number.

        Returns:
            A list of dicts that shows as a table and fits `pandas.DataFrame`.
        """
        raise NotImplementedError

    def top(self, n: int = 10) -> RowTable[dict[str, Any]]:
        """Find the largest numbers, whatever their sign.

        Args:
            n: How many to keep.

        Returns:
            Rows of `table`, the largest first.
        """
        if index(n) < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        return RowTable(sorted(self._ranked(), key=lambda row: -abs(row["value"]))[:n])

    def _ranked(self) -> list[dict[str, Any]]:
        return self.table()

    def _drawn(self) -> NDArray[np.float32]:
        return self.values

    def plot(self, ax: Any = None) -> Any:
        """Draw the numbers with matplotlib, red for positive and blue for negative.

        Args:
            ax: The axes to draw on. By default, those of a new figure.

        Returns:
            The axes. `ax.figure.savefig("figure.pdf")` saves the figure.
        """
        drawn, is_new, ax = self._drawn(), ax is None, axes_for(ax)
        if is_new:
            height, width = (min(9.0, 0.3 * count) for count in drawn.shape)
            labels_width = min(2.0, 0.07 * max(map(len, self._labels[0])))
            ax.figure.set_size_inches(max(5, width + 1.7) + labels_width, height + 1.4)
        limit = _largest(drawn)
        image = ax.imshow(drawn, "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
        # It shows through where there is no number.
        ax.set_facecolor("0.85")
        for axis, name, labels in zip((ax.yaxis, ax.xaxis), self._axes, self._labels, strict=True):
            room = _LABELLED_TICKS // (1 if axis is ax.yaxis else 2)
            # The last is always labelled, since it is the token that is measured.
            ticks = range(len(labels))[:: -1 - (len(labels) - 1) // room][::-1]
            axis.set_ticks(ticks, [as_text(_visible(labels[at])) for at in ticks])
            axis.set_label_text(name)
        ax.tick_params(length=0, labelsize="small")
        ax.set_title("\n".join(map(as_text, textwrap.wrap(self._title, _TITLE_WIDTH))), fontsize="medium")
        ax.figure.colorbar(image, ax=ax).outline.set_visible(False)
        return ax

    def _shown(self) -> tuple[list[tuple[str, NDArray[np.float32]]], list[str]]:
        """The rows and the notes. Of many rows, those with the largest numbers are kept."""
        drawn = self._drawn()
        kept = np.sort(np.argsort(-np.abs(np.nan_to_num(drawn)).max(axis=1), kind="stable")[:_SHOWN_ROWS])
        is_cut = len(kept) < len(drawn)
        rows = [(f"{at} " * is_cut + _visible(self._labels[0][at]), drawn[at]) for at in kept.tolist()]
        cut = f"These are the {len(kept)} of {len(drawn):,} rows with the largest numbers."
        return rows, [*self.notes, *[cut] * is_cut]

    def __repr__(self) -> str:
        rows, notes = self._shown()
        cells = [
            [" \\ ".join(self._axes), *self._labels[1]],
            *([name, *map(_number, own)] for name, own in rows),
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join([self._title, *(" ".join(map(str.rjust, row, widths)) for row in cells), *notes])

    def _repr_html_(self) -> str:
        (rows, notes), limit = self._shown(), _largest(self._drawn())
        style = "padding:2px 6px;text-align:right;white-space:pre;font-variant-numeric:tabular-nums"

        def heading(text: str) -> str:
            return f'<th style="{style}">{html.escape(text)}</th>'

        def cell(value: float) -> str:
            # A see-through colour suits both themes, and the small numbers recede.
            share = np.nan_to_num(abs(value) / limit)
            colour = f"{_NEGATIVE if value < 0 else _POSITIVE}{round(190 * share):02x}"
            faint = ";opacity:.45" * bool(share < 0.05)
            return f'<td style="{style};background:{colour}{faint}">{_number(value)}</td>'

        head = "".join(map(heading, [" \\ ".join(self._axes), *self._labels[1]]))
        lines = [head, *(heading(name) + "".join(map(cell, own)) for name, own in rows)]
        table = "".join(f'<tr style="background:none">{line}</tr>' for line in lines)
        title, *after = (f"<p>{html.escape(text)}</p>" for text in [f"{self._title}.", *notes])
        # The classes keep MathJax from reading dollar signs in the text as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{title}'
            f'<table style="margin-left:0;table-layout:auto">{table}</table>{"".join(after)}</div>'
        )


def numbered(count: int) -> list[str]:
    return list(map(str, range(count)))


def _largest(values: NDArray[np.float32]) -> float:
    return float(np.abs(np.nan_to_num(values)).max()) or 1.0


def _number(value: float) -> str:
    return "" if np.isnan(value) else f"{value:z.2f}"


def _visible(token: str) -> str:
    return token.replace("\n", "\\n").replace("\t", "\\t") if token.strip(" ") else repr(token)

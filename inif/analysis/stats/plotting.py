"""Drawing results with matplotlib, which is optional."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from inif.base.optional import require

_MAX_DOTTED = 16


def axes_for(ax: Any) -> Any:
    """The given axes, or those of a new figure."""
    if ax is not None:
        return ax
    return require("matplotlib.pyplot", extra="plot").subplots(layout="constrained")[1]


def as_text(label: object) -> str:
    """A user's words as a label. Matplotlib takes dollar signs for formulas, and has no control signs."""
    visible = "".join(it if it.isprintable() else repr(it)[1:-1] for it in str(label))
    return visible.replace("$", r"\$")


def plot_means(rows: Sequence[Mapping[str, Any]], sample_sets: Sequence[int], ax: Any) -> None:
    """A line and a band for each group, or a point and a bar where there are no layers."""
    groups = list(dict.fromkeys(row["group"] for row in rows))
    layers = list(dict.fromkeys(row["layer"] for row in rows))
    is_numbered = all(isinstance(layer, int) for layer in layers)
    layers = sorted(layers) if is_numbered else layers
    handles, labels = [], []
    for place, group in enumerate(groups):
        own = {it[0]["layer"]: it for it in zip(rows, sample_sets, strict=True) if it[0]["group"] == group}
        # None, and a layer that the group lacks, become NaN, which leaves a gap.
        mean, low, high = (
            np.array([own[layer][0][field] if layer in own else None for layer in layers], np.float64)
            for field in ("mean", "low", "high")
        )
        counts = sorted({row["n_samples"] for row, _ in own.values()})
        count = f"n={counts[0]:,}" + f"\N{EN DASH}{counts[-1]:,}" * (len(counts) > 1)
        if layers == [None]:
            ax.errorbar([place], mean, [(mean - low).clip(0), (high - mean).clip(0)], fmt="o", capsize=4)
            labels.append(f"{as_text(group)}\n{count}")
            continue
        xs = np.array(layers if is_numbered else range(len(layers)))
        sets = np.array([own[layer][1] if layer in own else -1 for layer in layers])
        handles.append(_line(ax, xs, mean, low, high, sets))
        labels.append(f"{as_text(group)} ({count})")

    if layers == [None]:
        ax.set_xticks(range(len(groups)), labels)
        ax.set_xlim(-0.5, len(groups) - 0.5)
        return
    ax.set_xlabel("layer")
    if is_numbered:
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    else:
        ax.set_xticks(range(len(layers)), list(map(as_text, layers)))
    # Labels are handed over, as matplotlib leaves out a line's own if it starts with an underscore.
    earlier, earlier_labels = ax.get_legend_handles_labels()
    for handle, label in zip(handles, labels, strict=True):
        handle.set_label(label)
    ax.legend([*earlier, *handles], [*earlier_labels, *labels], frameon=False)


def _line(ax: Any, xs: Any, mean: Any, low: Any, high: Any, sets: Any) -> Any:
    """It is dotted between points that rest on different samples, whose means cannot be compared."""
    color = handle = None
    for run in np.split(np.arange(len(xs)), np.diff(sets).nonzero()[0] + 1):
        marker = "o" if len(xs) <= _MAX_DOTTED or len(run) == 1 else None
        [handle] = ax.plot(xs[run], mean[run], color=color, marker=marker, markersize=3)
        color = handle.get_color()
        if len(run) > 1:
            ax.fill_between(xs[run], low[run], high[run], color=color, alpha=0.18, linewidth=0)
        else:
            ax.vlines(xs[run], low[run], high[run], color=color, alpha=0.3, linewidth=4)
        if start := run[0]:
            ax.plot(xs[start - 1 : start + 1], mean[start - 1 : start + 1], color=color, linestyle=":")
    return handle

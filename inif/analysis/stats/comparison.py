"""Comparing a value between groups of tokens or of samples."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from inif.analysis.chosen_tokens import Source, chosen_tokens, names_of
from inif.analysis.stats import sample_groups
from inif.analysis.stats.intervals import interval
from inif.analysis.stats.sample_means import SampleMeans
from inif.analysis.stats.tables import RowTable
from inif.base.records import PADDING
from inif.base.span_details import Authors, StatusChoice
from inif.search.bare_names import value_expression
from inif.search.stored import Pick, Store, checked_store


class GroupRow(TypedDict):
    """One group at one layer. `Comparison` explains the fields."""

    group: str
    layer: int | str | None
    mean: float
    low: float | None
    high: float | None
    n_samples: int
    n_tokens: int


class Comparison(RowTable[GroupRow]):
    """What `compare` returns: a list of dicts that shows as a table and fits `pandas.DataFrame`.

    Each row has `group`, `layer`, `mean`, `low`, `high`, `n_samples` and `n_tokens`. `mean` is the mean of
    each sample's mean. `low` and `high` bound its 95% confidence interval, which takes samples, not tokens,
    to be independent. They are None with one sample, or if all samples have the same number.

    Attributes:
        notes: Sentences on what was absent, left out or mixed.
        sample_sets: A number for each row. Rows with the same number rest on the same samples.
    """

    _EMPTY = "No token of these groups has a number for this value."
    sample_sets: tuple[int, ...] = ()

    def _names(self) -> list[str]:
        has_layers = any(row["layer"] is not None for row in self)
        return [name for name in super()._names() if has_layers or name != "layer"]

    def _part(self, which: slice) -> Self:
        part = super()._part(which)
        part.sample_sets = self.sample_sets[which]
        return part


def compare(
    source: Source,
    value: str,
    *,
    tags: Iterable[str] | None = None,
    score: str | None = None,
    verdict: bool = False,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    predicting: bool = False,
    store: Store | None = None,
) -> Comparison:
    """Give the mean of a value, with its 95% interval, for each group and layer.

    The groups of `tags`, `score` and `verdict` can be crossed. If several models made the value, each gets
    its own groups.

    Args:
        source: A document, a sample, a list of samples, or hits.
        value: The name of an extra, or any expression that gives numbers or a yes or no, such as
            `abs(logprob)` or `tag.any("hedge")`. A lens value or a stored column with no brackets, such as
            `lens.entropy`, is compared at every layer.
        tags: Make a group of the tokens of each of these names, of tags or of spans.
        score: Make a group of the samples with each value of this scorer.
        verdict: Make a group of the samples that pass, and one of those that fail.
        within: Use only the tokens of this tag, or of the spans of this name.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        predicting: Read the value one token earlier. A lens describes the next token, so this asks how the
            chosen tokens themselves were predicted.
        store: An `AnalysisStore`, whose columns and lens the value may then use.

    Returns:
        A row for each group and layer that has any numbers.

    Raises:
        QueryError: The value has a mistake, or a name is a slip away from one that the document has.

    Example:
        >>> from inif.analysis import compare
        >>> rows = compare(inif.example(), "logprob", within="generated", verdict=True)
        >>> [row["group"] for row in rows]
        ['fail', 'pass']
    """
    names = names_of(source, by, status)
    chosen = chosen_tokens(source, within, names)
    samples = [sample for sample, _ in chosen]
    if store is not None and samples:
        checked_store(store).check(samples)
    groups = None if tags is None else list(dict.fromkeys([tags] if isinstance(tags, str) else tags))
    parts = None if groups is None else [names.label(name) for name in groups]
    expression = value_expression(value, names, store)
    expression.check()
    names.check_narrowing()
    asked = expression.reads.asked
    labels = [] if score is None else [sample_groups.by_score(samples, score, names)]
    labels += [sample_groups.by_verdict(samples, names)] if verdict else []
    labels += sample_groups.by_model(samples, sorted(asked.get("extra", ())), names)

    means = SampleMeans(expression, parts, predicting=predicting)
    # A tag that the document lacks would give a table of zeros, which looks like a finding.
    if set(asked) != {"tag", "span"} or any(names.in_document("tag or span", it) for it in asked["tag"]):
        means.read(chosen, with_padding=PADDING in (within, *(groups or ())))
    kinds = [tuple(part[number] for part in labels) for number in range(len(samples))]
    found = list(_rows(means, groups, kinds))
    comparison = Comparison(row for row, _ in found)
    numbers: dict[bytes, int] = {}
    comparison.sample_sets = tuple(numbers.setdefault(members, len(numbers)) for _, members in found)
    comparison.notes = names.notes
    return comparison


def _rows(
    means: SampleMeans, tags: list[str] | None, kinds: list[tuple[str | None, ...]]
) -> Iterator[tuple[GroupRow, bytes]]:
    """Each row, with the samples that it rests on. `kinds` has each sample's part of its groups' names."""
    names = [None if None in kind else ", ".join(filter(None, kind)) for kind in kinds]
    order = sorted({name for name in names if name is not None})
    numbers = np.array([-1 if name is None else order.index(name) for name in names])
    joined: dict[tuple[int, Pick | None], list[NDArray[Any]]] = {
        key: [np.concatenate(pieces) for pieces in (found.samples, found.means, found.counts)]
        for key, found in means.found.items()
        if found.samples
    }
    layers: list[Pick | None] = sorted(
        dict.fromkeys(layer for _, layer in joined), key=lambda layer: layer if isinstance(layer, int) else 0
    )
    for place, tag in enumerate([""] if tags is None else tags):
        for number, name in enumerate(order):
            for layer in (layer for layer in layers if (place, layer) in joined):
                own = numbers[joined[place, layer][0]] == number
                samples, values, counts = (array[own] for array in joined[place, layer])
                if not len(samples):
                    continue
                low, high = interval(values, means.bounds, is_yes_or_no=means.is_yes_or_no) or (None, None)
                row = GroupRow(
                    group=", ".join(filter(None, (tag, name))) or "all",
                    layer=layer,
                    mean=float(values.mean()),
                    low=low,
                    high=high,
                    n_samples=len(samples),
                    n_tokens=int(counts.sum()),
                )
                yield row, samples.tobytes()

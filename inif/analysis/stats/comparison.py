"""Comparing a value between groups of tokens or of samples."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.analysis.chosen_tokens import Source, chosen_tokens, names_of
from inif.analysis.stats import sample_groups
from inif.analysis.stats.comparison_table import Comparison, GroupRow
from inif.analysis.stats.differences import Group
from inif.analysis.stats.intervals import interval
from inif.analysis.stats.sample_means import SampleMeans
from inif.base.ranges import Ints
from inif.base.records import PADDING
from inif.base.span_details import Authors, StatusChoice
from inif.samples.hits import Hits
from inif.search.bare_names import value_expression
from inif.search.coverage import raters
from inif.search.stored import Pick, Store, checked_store


def compare(
    source: Source,
    value: str,
    *,
    tags: Iterable[str] | None = None,
    score: str | None = None,
    verdict: bool = False,
    metadata: str | None = None,
    authors: bool = False,
    within: str | None = None,
    by: Authors = None,
    status: StatusChoice = "labelled",
    predicting: bool = False,
    store: Store | None = None,
) -> Comparison:
    """Give the mean of a value, with its 95% interval, for each group and layer.

    All kinds of groups can be crossed. If several models made the value, each gets its own groups.

    Args:
        source: A document, a sample, a list of samples, or hits.
        value: The name of an extra, or any expression that gives numbers or a yes or no, such as
            `abs(logprob)` or `tag.any("hedge")`. A lens value or a stored column with no brackets, such as
            `lens.entropy`, is compared at every layer. `lens.prob(target)` and its like are read at the last
            token of each prompt, unless hits, `tags` or `within` choose tokens.
        tags: Make a group of the tokens of each of these names, of tags or of spans.
        score: Make a group of the samples with each value of this scorer.
        verdict: Make a group of the samples that pass, and one of those that fail.
        metadata: Make a group of the samples with each value of this key in their metadata.
        authors: Make a group for each author, from their own spans in the samples that they have labelled or
            finished.
        within: Use only the tokens of this tag, or of the spans of this name.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        predicting: Read the value one token earlier. A lens describes the next token, so this asks how the
            chosen tokens themselves were predicted.
        store: An `AnalysisStore`, whose columns and lens the value may then use.

    Returns:
        A row for each group and layer that has any numbers. Its `difference` tests two groups.

    Raises:
        QueryError: The value has a mistake, or a name is a slip away from one that the document has.

    Example:
        >>> from inif.analysis import compare
        >>> rows = compare(inif.example(), "logprob", within="generated", verdict=True)
        >>> [row["group"] for row in rows]
        ['fail', 'pass']
    """
    groups = None if tags is None else list(dict.fromkeys([tags] if isinstance(tags, str) else tags))
    everybody = names_of(source, by, status)
    places = {id(sample): place for place, sample in enumerate(everybody.samples)}
    notes: list[str] = []

    def rows_of(author: str | None) -> Iterator[tuple[GroupRow, Group]]:
        names = everybody if author is None else names_of(source, author, status)
        chosen = chosen_tokens(source, within, names)
        if author is not None:
            chosen = [(sample, mask) for sample, mask in chosen if author in raters(sample)]
            names.samples = [sample for sample, _ in chosen]
        samples = [sample for sample, _ in chosen]
        if store is not None and samples:
            checked_store(store).check(samples)
        parts = None if groups is None else [names.label(name) for name in groups]
        expression = value_expression(value, names, store)
        expression.check()
        names.check_narrowing()
        asked = expression.reads.asked
        labels: list[sample_groups.Labels] = [[author or ""] * len(samples)]
        labels += [] if metadata is None else [sample_groups.by_metadata(samples, metadata, names)]
        labels += [] if score is None else [sample_groups.by_score(samples, score, names)]
        labels += [sample_groups.by_verdict(samples, names)] if verdict else []
        labels += sample_groups.by_model(samples, sorted(asked.get("extra", ())), names)

        means = SampleMeans(expression, parts, predicting=predicting)
        # A target follows its prompt. A mean over the prompt's other tokens would only water that down.
        is_whole = within is None and groups is None and not isinstance(source, Hits)
        if at_ends := is_whole and expression.reads.follows_target:
            names.note("The target is read at the last token of each prompt.")
        # A tag that the document lacks would give a table of zeros, which looks like a finding.
        if set(asked) != {"tag", "span"} or any(names.in_document("tag or span", it) for it in asked["tag"]):
            means.read(chosen, with_padding=PADDING in (within, *(groups or ())), at_ends=at_ends)
        notes.extend(names.notes)
        own = np.array([places[id(sample)] for sample in samples], np.int64)
        return _rows(means, groups, list(zip(*labels, strict=True)), own)

    each = sample_groups.chosen_raters(everybody) if authors else [None]
    rows = [row for author in each for row in rows_of(author)]
    comparison = Comparison.of(rows, value + ", one token earlier" * predicting)
    comparison.notes = tuple(dict.fromkeys([*everybody.notes, *notes]))
    return comparison


def _rows(
    means: SampleMeans, tags: list[str] | None, kinds: list[tuple[str | None, ...]], places: Ints
) -> Iterator[tuple[GroupRow, Group]]:
    """Each row, with the samples that it rests on.

    For each sample, `kinds` has its part of its groups' names, and `places` its index in the source.
    """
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
                yield row, Group(places[samples], values, means.is_yes_or_no)

"""A document in a few lines of text."""

from collections import Counter, defaultdict
from typing import Any

from inif.base.model import counted
from inif.base.span_details import STATUSES, author_of, status_of
from inif.samples.contents import Contents
from inif.samples.provenance import by_maker, recorded_keys
from inif.samples.sample import Sample
from inif.view.scores import score_texts

_SHOWN = 12


def facts(document: Contents) -> list[tuple[str, str]]:
    """Labels and values, without those that the document has nothing for."""
    metadata, samples = document.metadata, document.samples
    source = metadata.source_eval
    tokenizer = metadata.extra.get("tokenizer")
    stand_in = (
        isinstance(tokenizer, dict) and tokenizer.get("stand_in") and f"{tokenizer.get('name')} (stand-in)"
    )
    tokens = token_count(document)
    stored = sum(len(sample.tokens) for sample in samples) + sum(run.n_tokens for run in document.sequences)
    sharing = f" ({stored:,} stored, with {counted(len(document.sequences), 'shared sequence')})"
    tags = Counter(annotation.name for sample in samples for annotation in sample.annotations)
    extras = {key: None for sample in samples for key in sample.expanded_columns().extras}
    failed = [sample.id for sample in samples if sample.error]
    rows = [
        ("model", metadata.model.name),
        ("tokenizer", stand_in),
        ("source", source and " ".join(filter(None, (source.framework, source.framework_version)))),
        ("task", source and source.task),
        ("created", metadata.created_at and metadata.created_at.isoformat(" ", "seconds")),
        (
            "samples",
            f"{len(samples):,}" + (f" ({_listed([sample.id for sample in samples], 3)})" if samples else ""),
        ),
        ("tokens", f"{tokens:,}{sharing if document.sequences else ''}"),
        ("tags", _listed([name for name, _ in tags.most_common()])),
        *_labels(samples),
        ("extras", _listed(list(extras))),
        *_makers(samples),
        *_scores(samples),
        ("errors", failed and f"{len(failed):,} ({_listed(failed, 3)})"),
    ]
    return [(label, str(value)) for label, value in rows if value]


def token_count(document: Contents) -> int:
    return sum(sample.position_map().expanded_length for sample in document.samples)


def _listed(names: list[str], limit: int = _SHOWN) -> str:
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "")


def _labels(samples: list[Sample]) -> list[tuple[str, str]]:
    names: dict[str, Counter[str]] = {status: Counter() for status in STATUSES}
    authors: Counter[str] = Counter()
    for span in (span for sample in samples for span in sample.spans):
        names[status := status_of(span)][span.name] += 1
        if (author := author_of(span)) is not None:
            authors[author] += status == "labelled"
    finished = Counter(author for sample in samples for author in sample.finished_by)
    rows = [("spans" if status == "labelled" else status, _tally(counts)) for status, counts in names.items()]
    for author in sorted({*authors, *finished}):
        done = f", {counted(finished[author], 'sample')} finished" if finished[author] else ""
        rows.append(("author", f"{author}: {counted(authors[author], 'span')}{done}"))
    return rows


def _tally(counts: Counter[str]) -> str:
    return _listed([f"{name} × {number:,}" for name, number in counts.most_common()])


def _makers(samples: list[Sample]) -> list[tuple[str, str]]:
    rows = []
    for key in dict.fromkeys(key for sample in samples for key in recorded_keys(sample)):
        groups = by_maker(samples, key)
        counts = [f"{label} in {counted(len(members), 'sample')}" for label, members in groups.items()]
        rows.append(("computed", f"{key} by {_listed(counts if len(groups) > 1 else list(groups))}"))
    return rows


def _scores(samples: list[Sample]) -> list[tuple[str, str]]:
    by_scorer: dict[str, list[Any]] = defaultdict(list)
    for sample in samples:
        for score in sample.scores:
            by_scorer[score.scorer].append(score.value)
    return [("score", f"{scorer}: {_summary(values)}") for scorer, values in by_scorer.items()]


def _summary(values: list[Any]) -> str:
    if all(isinstance(value, int | float) for value in values):
        return f"mean {sum(values) / len(values):.4g} of {len(values):,}"
    counts = Counter(score_texts(values))
    return _listed([f"{value:.40} × {number:,}" for value, number in counts.most_common()], 5)

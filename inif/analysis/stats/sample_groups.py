"""The groups that samples fall into: by score, verdict, metadata, author, and the model behind a value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from inif.analysis.model.interventions.outdated import outdated, outdated_note
from inif.base.model import counted
from inif.base.values import dumps, plain
from inif.samples.provenance import RECORD, UNRECORDED, by_maker
from inif.samples.sample import Sample
from inif.search.coverage import all_raters
from inif.search.names import Names
from inif.view.sample_list import MAX_SCORE_VALUES, Verdict, verdict_of
from inif.view.scores import score_texts

Labels = list[str | None]
"""For each sample, its part of a group's name. None leaves it out of all groups, and "" adds nothing."""


def by_score(samples: Sequence[Sample], scorer: str, names: Names) -> Labels:
    names.check("scorer", scorer)
    scores = [next((it for it in sample.scores if it.scorer == scorer), None) for sample in samples]
    texts = score_texts(score.value for score in scores if score)
    if len(set(texts)) > MAX_SCORE_VALUES:
        raise ValueError(
            f"the score {scorer!r} has over {MAX_SCORE_VALUES} different values, too many to group by"
        )
    in_order = iter(texts)
    return [None if score is None else f"{scorer}={next(in_order)}" for score in scores]


def by_metadata(samples: Sequence[Sample], key: str, names: Names) -> Labels:
    names.check("metadata key", key)
    values = [sample.metadata.get(key) for sample in samples]
    labels = [None if it is None else f"{key}={_text(it)}" for it in values]
    if len(set(labels) - {None}) > MAX_SCORE_VALUES:
        raise ValueError(
            f"the metadata {key!r} has over {MAX_SCORE_VALUES} different values, too many to group by"
        )
    if 0 < (lacking := labels.count(None)) < len(labels):
        names.note(f"The groups leave out {counted(lacking, 'sample')} with no {key!r}.")
    return labels


def grouping_keys(samples: Sequence[Sample]) -> list[str]:
    """The keys of metadata whose plain values split these samples into a few groups."""
    values: dict[str, set[object]] = defaultdict(set)
    for sample in samples:
        for key, value in sample.metadata.items():
            if isinstance(value, str | int | float) and len(values[key]) <= MAX_SCORE_VALUES:
                values[key].add(value)
    return [key for key, own in values.items() if 1 < len(own) <= MAX_SCORE_VALUES]


def _text(value: object) -> str:
    return value if isinstance(value, str) else dumps(plain(value)).decode()


def chosen_raters(names: Names) -> list[str]:
    """Those of the query's authors who have rated any of its samples."""
    asked = names.which.authors
    for author in asked or ():
        names.check("author", author)
    found = all_raters(names.samples)
    if not found:
        names.note("Nobody has labelled or finished a sample that was read.")
    return sorted(found if asked is None else found.intersection(asked))


def by_verdict(samples: Sequence[Sample], names: Names) -> Labels:
    words = {Verdict.PASS: "pass", Verdict.FAIL: "fail"}
    labels = [words.get(verdict_of(sample)) for sample in samples]
    if labels and not any(labels):
        names.note("No sample that was read has a score that says whether it passed.")
    return labels


def by_model(samples: Sequence[Sample], keys: Iterable[str], names: Names) -> list[Labels]:
    """Keeps apart the values of these extras that different models made, and those that are outdated."""
    found: list[Labels] = []
    has_records = any(RECORD in sample.metadata for sample in samples)
    for key in keys:
        makers = by_maker(samples, key) if has_records else {UNRECORDED: list(samples)}
        unrecorded = makers.pop(UNRECORDED, [])
        labels = {id(sample): label for label, members in makers.items() for sample in members}
        # Samples from several documents have at least their documents' word for the model.
        presumed = {id(sample): _document_model(sample) for sample in unrecorded}
        if len(makers) > 1 or len(set(presumed.values()) - {None}) > 1:
            for identity, model in presumed.items():
                labels[identity] = f"{model} (presumed)" if model else UNRECORDED
            found.append([labels.get(id(sample), "") for sample in samples])
            names.note(f"Several models made {key!r}, so each has its own groups.")
        elif makers and unrecorded:
            names.note(f"The means mix values of {key!r} from {next(iter(makers))} and from {UNRECORDED}.")
        if has_records and (old := outdated(samples, key)):
            apart = set(map(id, old))
            found.append(["outdated" * (id(sample) in apart) for sample in samples])
            names.note(outdated_note(old, key))
    return found


def _document_model(sample: Sample) -> str | None:
    scope = sample.tokens.scope
    return scope.metadata.model.name if scope and scope.metadata else None

"""The groups that samples fall into: by a score, by their verdict, and by the model behind their values."""

from collections.abc import Iterable, Sequence

from inif.samples.provenance import RECORD, UNRECORDED, by_maker
from inif.samples.sample import Sample
from inif.search.names import Names
from inif.view.listing import MAX_SCORE_VALUES, Verdict, verdict_of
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


def by_verdict(samples: Sequence[Sample], names: Names) -> Labels:
    words = {Verdict.PASS: "pass", Verdict.FAIL: "fail"}
    labels = [words.get(verdict_of(sample)) for sample in samples]
    if labels and not any(labels):
        names.note("No sample that was read has a score that says whether it passed.")
    return labels


def by_model(samples: Sequence[Sample], keys: Iterable[str], names: Names) -> list[Labels]:
    """For each of these extras that several models made, so that their values are never averaged."""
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
    return found


def _document_model(sample: Sample) -> str | None:
    scope = sample.tokens.scope
    return scope.metadata.model.name if scope and scope.metadata else None

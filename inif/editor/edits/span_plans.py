"""Plans the edits of spans and done marks. js/src/state/spans.ts foresees the same results in the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inif import Codebook, Hits, Sample, Span
from inif.base.ranges import Range, from_positions, intersect, subtract, to_positions
from inif.base.span_details import (
    AT,
    BY,
    NOTE,
    SETTLES,
    author_of,
    checked_name,
    now,
    span_metadata,
    status_of,
    tags_for,
)
from inif.editor.edits.applying import EditPlan
from inif.editor.edits.changes import Change
from inif.editor.edits.edit import Edit
from inif.editor.edits.span_changes import InsertSpan, RemoveSpan, SetFinished
from inif.editor.edits.subjects import EditSubject
from inif.editor.edits.typed_values import parse_value
from inif.editor.edits.values import to_text
from inif.editor.protocol import requests
from inif.editor.protocol.fields import Place
from inif.search.spans import arrays_of
from inif.view.spans import OWN_FIELDS, expanded_span, span_keys


@dataclass(frozen=True)
class Labeller:
    """Who edits, and under which codebook."""

    by: str | None = None
    codebook: Codebook | None = None

    def metadata(self, **others: Any) -> dict[str, Any]:
        given = {key: value for key, value in others.items() if value}
        return span_metadata(self.by, others=given) if self.by else given


def add_span(request: requests.AddSpan, subject: EditSubject, who: Labeller) -> EditPlan:
    """An author has each record once. Spans without one may repeat."""
    [(sample, ranges)] = subject.groups
    span = Span(name=request.name, positions=to_positions(ranges), metadata=who.metadata())
    twins = 0 if who.by else len(InsertSpan.of(span, 0).matches(sample))
    heading = Edit(request.kind, span.name, f"Add the span {span.name} over {subject.description}")
    return heading, [(sample, [InsertSpan.of(span, len(sample.spans), twins)])]


def label(request: requests.SetLabel, subject: EditSubject, who: Labeller) -> EditPlan:
    name, status, [(sample, ranges)] = checked_name(request.name), request.status, subject.groups
    excluded = who.codebook.excluded_by(name) if who.codebook and status == "labelled" else []
    own = _own_spans(sample, ranges, who, settles=False)
    same = next((it for it in own if it[1].name == name and from_positions(it[1].positions) == ranges), None)

    def gives_way(span: Span) -> bool:
        return status_of(span) == "labelled" and (span.name == name or span.name in excluded)

    rivals = [it for it in own if it is not same and gives_way(it[1])]
    cuts = {index: _without(span, ranges) for index, span in rivals}
    # A note is about the tokens, so it outlives a change of mind about their label.
    notes = [str(span.metadata[NOTE]) for at, span in rivals if not cuts[at] and span.metadata.get(NOTE)]
    metadata = who.metadata(note="\n".join(notes), source=request.source)
    span = Span(name=name, positions=to_positions(ranges), tags=tags_for(status), metadata=metadata)
    changes = _replacements(sample, cuts)
    if same is None:
        changes.append(InsertSpan.of(span, len(sample.spans)))
    elif status_of(old := same[1]) != status:
        decided = old.replaced(tags=tags_for(status, old.tags), metadata=old.metadata | metadata)
        changes = _replacements(sample, cuts | {same[0]: decided})
    verb = "Label" if status == "labelled" else "Reject"
    return Edit(request.kind, name, f"{verb} {subject.description} as {name}"), [(sample, changes)]


def unlabel(request: requests.Unlabel, subject: EditSubject, who: Labeller) -> EditPlan:
    [(sample, ranges)] = subject.groups
    own = [it for it in _own_spans(sample, ranges, who, settles=False) if status_of(it[1]) == "labelled"]
    names = ", ".join(dict.fromkeys(span.name for _, span in own))
    changes = _replacements(sample, {index: _without(span, ranges) for index, span in own})
    return Edit(request.kind, names, f"Take {names} off {subject.description}"), [(sample, changes)]


def settle(request: requests.Settle, subject: EditSubject, who: Labeller) -> EditPlan:
    [(sample, ranges)], names = subject.groups, request.names
    own = _own_spans(sample, ranges, who, settles=True)
    changes = _replacements(sample, {index: _without(span, ranges) for index, span in own})
    if names is None:
        return Edit(request.kind, request.disputed, f"Reopen {subject.description}"), [(sample, changes)]
    overrules = [it for it in _given_names(sample, ranges) if it not in names]
    tags = tags_for("labelled" if names else "rejected")
    metadata = who.metadata(settles=True, overrules=overrules)
    for name in dict.fromkeys(names or [request.disputed]):
        span = Span(name=checked_name(name), positions=to_positions(ranges), tags=tags, metadata=metadata)
        changes.append(InsertSpan.of(span, len(sample.spans)))
    outcome = " + ".join(names) or "no label"
    return Edit(request.kind, outcome, f"Settle {subject.description} as {outcome}"), [(sample, changes)]


def _given_names(sample: Sample, ranges: list[Range]) -> list[str]:
    # At the top, `inif.analysis` would add a tenth of a second to every first explorer.
    from inif.analysis.labels.ratings import Ratings

    ratings = Ratings(Hits.of_ranges(sample, ranges), None, None)
    return sorted({name for unit in range(len(ratings.units)) for name in ratings.given(unit)})


def other_settlers(request: requests.Settle, subject: EditSubject, who: Labeller) -> list[str]:
    """Those who have settled these tokens otherwise, which keeps the dispute open."""
    [(sample, ranges)] = subject.groups
    authors = {author_of(span) for span in sample.spans if span.metadata.get(SETTLES)} - {who.by}
    rulings = {by: _own_spans(sample, ranges, Labeller(by), settles=True) for by in authors}
    return sorted(
        by or "Somebody"
        for by, own in rulings.items()
        if own
        and request.names is not None
        and {it.name for _, it in own if status_of(it) == "labelled"} != set(request.names)
    )


def delete_span(request: requests.DeleteSpan, sample: Sample) -> EditPlan:
    index, span = _with_key(sample, request.key)
    heading = Edit(request.kind, span.name, f"Delete the span {span.name} in {sample.id}")
    return heading, [(sample, _replacements(sample, {index: None}))]


def edit_span(
    request: requests.EditSpan,
    sample: Sample,
    subject_of: Callable[[Place], EditSubject],
    who: Labeller,
) -> EditPlan:
    index, old = _with_key(sample, request.key)
    name = old.name if request.name is None else checked_name(request.name)
    positions = old.positions
    if request.target:
        [(holder, ranges)] = subject_of(request.target).groups
        if holder is not sample:
            raise ValueError("a span cannot move to another sample")
        positions = to_positions(ranges)
    new = old.replaced(name=name, positions=positions, metadata=_edited_metadata(request, old.metadata))
    if set(InsertSpan.of(new, index).matches(sample)) - set(InsertSpan.of(old, index).matches(sample)):
        raise ValueError(f"those tokens have a span {name!r} by the same author already")
    is_changed = to_text(new.model_dump()) != to_text(old.model_dump())
    if who.by and who.by != author_of(old):
        new.metadata["edited_by"], new.metadata["edited_at"] = who.by, now()
    parts = {
        "name": request.name,
        "edges": request.target,
        "note": request.note,
        "metadata": request.metadata,
    }
    what = " and ".join(part for part, given in parts.items() if given is not None)
    heading = Edit(request.kind, name, f"Change the {what} of the span {old.name} in {sample.id}")
    return heading, [(sample, _replacements(sample, {index: new} if is_changed else {}))]


def finish(request: requests.Finish, sample: Sample, who: Labeller) -> EditPlan:
    if who.by is None:
        raise ValueError("only an author can finish a sample; pass one as by=")
    heading = Edit(request.kind, sample.id, f"{'Finish' if request.finished else 'Reopen'} {sample.id}")
    return heading, [(sample, [SetFinished(who.by, request.finished)])]


def _edited_metadata(request: requests.EditSpan, old: dict[str, Any]) -> dict[str, Any]:
    metadata = dict(old)
    if request.metadata is not None:
        others = parse_value("json", request.metadata.strip() or "{}")
        if not isinstance(others, dict):
            raise ValueError('metadata must be a JSON object, such as {"confidence": 0.8}')
        if reserved := [key for key in (BY, AT, NOTE, SETTLES) if key in others]:
            raise ValueError(f"a span's {reserved[0]!r} cannot be set among its other metadata")
        metadata = {key: others.get(key, it) for key, it in old.items() if key in OWN_FIELDS or key in others}
        metadata |= others
    if request.note is not None:
        metadata[NOTE] = parse_value("text", request.note.strip())
        if not metadata[NOTE]:
            del metadata[NOTE]
    return metadata


def _with_key(sample: Sample, key: str) -> tuple[int, Span]:
    if key not in (keys := span_keys(arrays_of([sample], [sample.spans]))):
        raise ValueError("that span has been changed or removed in Python")
    index = keys.index(key)
    return index, expanded_span(sample.spans[index], sample.position_map())


def _own_spans(
    sample: Sample, ranges: list[Range], who: Labeller, *, settles: bool
) -> list[tuple[int, Span]]:
    """The author's spans that touch the ranges, each in expanded positions and after its index."""
    indices = [
        index
        for index, span in enumerate(sample.spans)
        if author_of(span) == who.by and bool(span.metadata.get(SETTLES)) == settles
    ]
    found = arrays_of([sample], [[sample.spans[index] for index in indices]])
    near = found.owners[(found.starts < ranges[-1][1]) & (found.ends > ranges[0][0])]
    spans = {indices[it]: expanded_span(found.spans[it], sample.position_map()) for it in near.tolist()}
    return [it for it in spans.items() if intersect(from_positions(it[1].positions), ranges)]


def _without(span: Span, ranges: list[Range]) -> Span | None:
    """A span that reaches into other units keeps them."""
    rest = subtract(from_positions(span.positions), ranges)
    return span.replaced(positions=to_positions(rest)) if rest else None


def _replacements(sample: Sample, new_spans: dict[int, Span | None]) -> list[Change]:
    """Put each span in the place of the one at its index. The last goes first, so that the indices hold."""
    changes: list[Change] = []
    for index in sorted(new_spans, reverse=True):
        changes.append(RemoveSpan.of(expanded_span(sample.spans[index], sample.position_map()), index))
        if span := new_spans[index]:
            twins = set(InsertSpan.of(span, index).matches(sample)) - {index}
            changes.append(InsertSpan.of(span, index, len(twins)))
    return changes

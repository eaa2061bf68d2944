"""Turns a request from the page into an edit's heading and the changes to make."""

from collections.abc import Callable

from inif import Sample, TokenAnnotation
from inif.base.ranges import Range, from_positions, intersect, subtract
from inif.editor.edits import changes, span_plans
from inif.editor.edits.applying import Assignment, EditPlan
from inif.editor.edits.edit import Edit, VerbCall
from inif.editor.edits.sample_plans import plan_list_edit
from inif.editor.edits.subjects import QUOTED_CHARS, EditSubject
from inif.editor.edits.typed_values import parse_value
from inif.editor.edits.values import ExtraValues, to_text
from inif.editor.protocol import requests, sample_edits
from inif.editor.sample_index import SampleIndex, is_protected
from inif.samples import provenance
from inif.tokens.columns import check_key
from inif.tokens.extra_column import NO_VALUES
from inif.view.inspector import as_json, shortened


def plan(
    request: requests.DirectEdit,
    index: SampleIndex,
    subject_of: Callable[[requests.Target], EditSubject],
    who: span_plans.Labeller,
) -> EditPlan:
    match request:
        case requests.AddTag():
            _check_unprotected(index, request.name)
            return _tag(request, subject_of(request.target))
        case requests.Untag():
            return _untag(request, subject_of(request.target), index)
        case requests.SetExtra():
            return _set_extra(request, subject_of(request.target))
        case requests.RemoveExtra():
            return _remove_extra(request, subject_of(request.target))
        case requests.AddSpan():
            return span_plans.add_span(request, subject_of(request.target), who)
        case requests.SetLabel():
            return span_plans.label(request, subject_of(request.target), who)
        case requests.Settle():
            return span_plans.settle(request, subject_of(request.target), who)
        case requests.Unlabel():
            return span_plans.unlabel(request, subject_of(request.target), who)
        case requests.EditSpan():
            return span_plans.edit_span(request, index.get(request.sample).sample, subject_of, who)
        case requests.Finish():
            return span_plans.finish(request, index.get(request.sample).sample, who)
        case requests.DeleteSpan():
            return span_plans.delete_span(request, index.get(request.sample).sample)
        case requests.RenameTag() | requests.DeleteTag():
            return _rename_or_delete(request, index)
        case sample_edits.RenameSample() | sample_edits.MoveSample() | sample_edits.DeleteSample():
            return plan_list_edit(request, index)
        case requests.SetMetadata():
            _check_unprotected(index, request.name)
            return _set_metadata(request, index.get(request.sample).sample)


def _check_unprotected(index: SampleIndex, name: str) -> None:
    if index.is_protected(name):
        raise ValueError(f"{name!r} marks a chat role or padding, which only Python can change")


def _tag(request: requests.AddTag, subject: EditSubject) -> EditPlan:
    name = request.name
    heading = Edit(request.kind, name, f"Tag {subject.description} as {name}", subject.calls("tag", name))
    return heading, [(sample, [changes.Retag(name, add=ranges)]) for sample, ranges in subject.groups]


def _untag(request: requests.Untag, subject: EditSubject, index: SampleIndex) -> EditPlan:
    names = [name for name in dict.fromkeys(request.names) if not index.is_protected(name)]
    if request.names and not names:
        _check_unprotected(index, request.names[0])

    def removals(sample: Sample, ranges: list[Range]) -> list[changes.Change]:
        touched = (it for it in names if intersect(ranges, sample.annotation_ranges(it, expanded=True)))
        return [changes.Retag(name, remove=ranges) for name in touched]

    listed, calls = ", ".join(names), [call for name in names for call in subject.calls("untag", name)]
    heading = Edit(request.kind, listed, f"Take {listed} off {subject.description}", calls)
    return heading, [(sample, removals(sample, ranges)) for sample, ranges in subject.groups]


def _set_extra(request: requests.SetExtra, subject: EditSubject) -> EditPlan:
    key, value = check_key(request.key), parse_value(request.type, request.text)
    description = f"Set {key} to {shortened(as_json(value), QUOTED_CHARS)} on {subject.description}"
    heading, values = (
        Edit(request.kind, key, description, subject.calls("set_extra", key, value)),
        to_text([value]),
    )
    return heading, [
        (sample, _writes(sample, key, ranges, ExtraValues(ranges, values)))
        for sample, ranges in subject.groups
    ]


def _remove_extra(request: requests.RemoveExtra, subject: EditSubject) -> EditPlan:
    key = check_key(request.key)
    description = f"Remove {key} from {subject.description}"
    heading = Edit(request.kind, key, description, subject.calls("remove_extra", key))
    return heading, [
        (sample, _writes(sample, key, ranges, ExtraValues())) for sample, ranges in subject.groups
    ]


def _writes(sample: Sample, key: str, ranges: list[Range], values: ExtraValues) -> list[changes.Change]:
    """Once none of a model's values are left, the extra no longer counts as that model's."""
    writes: list[changes.Change] = [changes.WriteExtra(key, ranges, values)]
    if maker := provenance.recorded(sample, key):
        held = from_positions(sample.expanded_columns().extras.get(key, NO_VALUES).positions)
        writes += [changes.SetMaker(key, maker, None)] * (not subtract(held, ranges))
    return writes


def _rename_or_delete(request: requests.RenameTag | requests.DeleteTag, index: SampleIndex) -> EditPlan:
    name, to = request.name, request.to if isinstance(request, requests.RenameTag) else None
    for each in filter(None, (name, to)):
        _check_unprotected(index, each)
    only = None if request.sample is None else index.get(request.sample).sample

    def moves(sample: Sample, tag: TokenAnnotation) -> list[changes.Change]:
        ranges = sample.annotation_ranges(name, expanded=True)
        removal = changes.Retag(name, remove=ranges)
        if to is None:
            return [removal]
        fields, place = changes.tag_fields(tag), changes.tag_index(sample, name)
        return [removal, changes.Retag(to, add=ranges, fields=fields, index=place, keep_empty=True)]

    assignment: Assignment = [
        (sample, moves(sample, tag))
        for sample in ([only] if only else index.samples)
        if to != name and (tag := sample.get_annotation(name))
    ]
    scope, place = index.scope_key(only), f"in {only.id}" if only else "in all samples"
    if to is None:
        call = VerbCall("remove_annotation", to_text([name]), scope)
        return Edit(request.kind, name, f"Delete the tag {name} {place}", [call]), assignment
    call = VerbCall("rename_annotation", to_text([name, to]), scope)
    return Edit(request.kind, to, f"Rename {name} to {to} {place}", [call]), assignment


def _set_metadata(request: requests.SetMetadata, sample: Sample) -> EditPlan:
    name, metadata = request.name, parse_value("json", request.text.strip() or "{}")
    if not isinstance(metadata, dict):
        raise ValueError('metadata must be a JSON object, such as {"note": "unsure"}')
    if is_protected(TokenAnnotation(name=name, metadata=metadata)):
        raise ValueError("that source would make the tag a chat role or padding, which only Python can do")
    if (tag := sample.get_annotation(name)) is None:
        raise ValueError(f"sample {sample.id!r} no longer has the tag {name!r}")
    heading = Edit(request.kind, name, f"Set the metadata of {name} in {sample.id}")
    return heading, [(sample, [changes.SetTagMetadata(name, to_text(tag.metadata), to_text(metadata))])]

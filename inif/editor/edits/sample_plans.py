"""Plans the edits that rename, move and delete samples."""

from typing import Any

from inif import Sample
from inif.editor.edits.applying import Assignment, EditPlan
from inif.editor.edits.changes import Change
from inif.editor.edits.edit import Edit
from inif.editor.edits.sample_changes import RemoveSample, SetId, SetPlace, SetSampleMetadata
from inif.editor.protocol.sample_edits import DeleteSample, ListEdit, MoveSample, RenameSample
from inif.editor.sample_index import SampleIndex
from inif.samples import links


def plan_list_edit(request: ListEdit, index: SampleIndex) -> EditPlan:
    if index.document is None:
        raise ValueError("this explorer has a lone sample, so it cannot change its document's list")
    entry = index.get(request.sample)
    sample = entry.sample
    match request:
        case RenameSample():
            heading = Edit(request.kind, request.to, f"Rename the sample {sample.id} to {request.to}")
            return heading, _renaming(sample, request.to, index)
        case MoveSample():
            other = index.get(request.other)
            gap = other.place + (request.side == "after")
            heading = Edit(request.kind, sample.id, f"Move {sample.id} {request.side} {other.sample.id}")
            return heading, [(sample, [SetPlace(entry.place, gap - (gap > entry.place))])]
        case DeleteSample():
            heading = Edit(request.kind, sample.id, f"Delete the sample {sample.id}")
            return heading, [(sample, [RemoveSample(entry.place)])]


def _renaming(sample: Sample, to: str, index: SampleIndex) -> Assignment:
    if to == sample.id:
        return []
    if index.with_id(to):
        raise ValueError(f"there is already a sample with the id {to!r}")
    first = links.former_id(sample.metadata) or sample.id
    former = SetSampleMetadata.of(sample, links.RENAMED_FROM, None if first == to else first)
    assignment: Assignment = [(sample, [former, SetId(sample.id, to)])]
    # A link to an id that repeats is taken to mean the first such sample.
    if index.with_id(sample.id)[0].sample is sample:
        with index.root.change_log().reading():
            others = (it for it in index.samples if it is not sample and it.metadata)
            assignment += [(it, made) for it in others if (made := _relinking(it, sample.id, to))]
    return assignment


def _relinking(sample: Sample, old: str, new: str) -> list[Change]:
    def relinked(entry: Any) -> Any:
        """The origin of a branch of a branch holds that of its own origin."""
        if not isinstance(entry, dict):
            return entry
        earlier = {links.ORIGIN: relinked(entry[links.ORIGIN])} if links.ORIGIN in entry else {}
        return entry | earlier | ({"sample": new} if entry.get("sample") == old else {})

    entries = ((link, sample.metadata.get(link)) for link in links.LINKS)
    return [SetSampleMetadata.of(sample, link, made) for link, it in entries if (made := relinked(it)) != it]

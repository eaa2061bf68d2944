"""Turns an edit from the browser into changes, a sentence for the history and a piece of script."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inif import Hits, Sample, Span
from inif.base.model import counted
from inif.base.ranges import Ints, Range, intersect, spread, to_arrays, to_positions
from inif.editor import messages
from inif.editor.changes import Change, Describe, InsertSpan, RemoveSpan, Retag, WriteExtra, annotation_index
from inif.editor.history import Step
from inif.editor.query import format_query
from inif.editor.roster import Roster
from inif.editor.script import literal, positions_code
from inif.editor.search import Search
from inif.editor.typed_values import parse_value
from inif.tokens.columns import check_key
from inif.tokens.extra_column import NO_VALUES, Column
from inif.view.annotations import expanded_span, span_key
from inif.view.inspector import as_json, shortened

Plan = tuple[Step, list[Change]]

_QUOTED_CHARS = 40


def quoted(text: str) -> str:
    return f"“{shortened(text, _QUOTED_CHARS)}”"


@dataclass
class Subject:
    """The tokens that an edit applies to."""

    groups: list[tuple[Sample, list[Range]]]
    description: str
    search_code: str | None = None
    """An expression for them as hits, if a search can find them again."""


class Planner:
    """Plans one edit. `locate` checks a place against the tokens as they are now."""

    def __init__(
        self, roster: Roster, search: Search, locate: Callable[[messages.Place], Hits[Sample]], *, whole: bool
    ) -> None:
        self._roster = roster
        self._search = search
        self._locate = locate
        self._is_whole_document = whole

    def plan(self, edit: messages.Edit) -> Plan:
        protected = self._roster.protected()
        if isinstance(edit, messages.Untag) and (free := [it for it in edit.names if it not in protected]):
            edit = edit.model_copy(update={"names": free})
        if isinstance(
            edit,
            messages.Tag | messages.Untag | messages.RenameTag | messages.DeleteTag | messages.SetMetadata,
        ):
            for name in (
                edit.names if isinstance(edit, messages.Untag) else (edit.name, getattr(edit, "to", ""))
            ):
                if name in protected:
                    raise ValueError(f"{name!r} marks a chat role or padding, which only Python can change")
        match edit:
            case messages.Tag():
                return self._tag(edit)
            case messages.Untag():
                return self._untag(edit)
            case messages.SetExtra():
                return self._set_extra(edit)
            case messages.RemoveExtra():
                return self._remove_extra(edit)
            case messages.AddSpan():
                return self._add_span(edit)
            case messages.DeleteSpan():
                return self._delete_span(edit)
            case messages.RenameTag() | messages.DeleteTag():
                return self._rename_or_delete(edit)
            case messages.SetMetadata():
                return self._set_metadata(edit)

    def _tag(self, edit: messages.Tag) -> Plan:
        subject, name = self.subject(edit.target), literal(edit.name)
        code = self._code(
            subject, f"tag({name})", lambda ranges: f"annotate({name}, {ranges}, expanded=True)"
        )
        step = Step(edit.kind, edit.name, f"Tag {subject.description} as {edit.name}", code)
        return step, [Retag(sample, edit.name, add=ranges) for sample, ranges in subject.groups]

    def _untag(self, edit: messages.Untag) -> Plan:
        subject, names = self.subject(edit.target), list(dict.fromkeys(edit.names))

        def code(name: str) -> str:
            return self._code(
                subject, f"untag({name})", lambda ranges: f"unannotate({name}, {ranges}, expanded=True)"
            )

        listed = ", ".join(names)
        script = "\n".join(code(literal(name)) for name in names)
        return Step(edit.kind, listed, f"Take {listed} off {subject.description}", script), [
            Retag(sample, name, remove=ranges)
            for name in names
            for sample, ranges in subject.groups
            if intersect(ranges, sample.annotation_ranges(name, expanded=True))
        ]

    def _set_extra(self, edit: messages.SetExtra) -> Plan:
        key, value = check_key(edit.key), parse_value(edit.type, edit.text)
        packed = Column.pack(np.zeros(1, np.int32), [value]).values
        subject, name, written = self.subject(edit.target), literal(key), literal(value)

        def on_sample(ranges: list[Range]) -> str:
            size = sum(end - start for start, end in ranges)
            return f"set_extras({name}, [{written}]{f' * {size}' * (size > 1)}, {positions_code(ranges)})"

        code = self._code(subject, f"set_extra({name}, {written})", on_sample)
        description = f"Set {key} to {shortened(as_json(value), _QUOTED_CHARS)} on {subject.description}"
        return Step(edit.kind, key, description, code), [
            WriteExtra(sample, key, positions, Column(positions, packed.repeat(len(positions))))
            for sample, positions in _positions(subject)
        ]

    def _remove_extra(self, edit: messages.RemoveExtra) -> Plan:
        key = check_key(edit.key)
        subject, name = self.subject(edit.target), literal(key)
        code = self._code(
            subject,
            f"remove_extra({name})",
            lambda ranges: f"remove_extras({name}, {positions_code(ranges)})",
        )
        step = Step(edit.kind, key, f"Remove {key} from {subject.description}", code)
        return step, [
            WriteExtra(sample, key, positions, NO_VALUES) for sample, positions in _positions(subject)
        ]

    def _add_span(self, edit: messages.AddSpan) -> Plan:
        subject, name = self.subject(edit.target), literal(edit.name)
        code = self._code(
            subject, "", lambda ranges: f"add_span({name}, {positions_code(ranges)}, expanded=True)"
        )
        return Step(edit.kind, edit.name, f"Add the span {edit.name} over {subject.description}", code), [
            InsertSpan(sample, Span(name=edit.name, positions=to_positions(ranges)), len(sample.spans))
            for sample, ranges in subject.groups
        ]

    def _delete_span(self, edit: messages.DeleteSpan) -> Plan:
        sample = self._roster.get(edit.sample).sample
        positions = sample.position_map()
        for index, stored in enumerate(sample.spans):
            if span_key(span := expanded_span(stored, positions)) == edit.key:
                code = f"del {self.sample_code(sample)}.spans[{index}]"
                step = Step(edit.kind, span.name, f"Delete the span {span.name} in {sample.id}", code)
                return step, [RemoveSpan(sample, span, index)]
        raise ValueError("that span has been changed or removed in Python")

    def _rename_or_delete(self, edit: messages.RenameTag | messages.DeleteTag) -> Plan:
        entries = self._roster.entries if edit.sample is None else [self._roster.get(edit.sample)]
        to = edit.to if isinstance(edit, messages.RenameTag) else None
        changes: list[Change] = []
        for sample in (entry.sample for entry in entries if to != edit.name):
            if annotation := sample.get_annotation(edit.name):
                ranges = sample.annotation_ranges(edit.name, expanded=True)
                changes.append(Retag(sample, edit.name, remove=ranges))
                if to is not None:
                    index = annotation_index(sample, edit.name)
                    changes.append(
                        Retag(sample, to, add=ranges, like=annotation, index=index, keep_empty=True)
                    )
        only = None if edit.sample is None else entries[0].sample
        owner, place = self._scope_code(only), f"in {only.id}" if only else "in all samples"
        if to is None:
            code = f"{owner}.remove_annotation({literal(edit.name)})"
            return Step(edit.kind, edit.name, f"Delete the tag {edit.name} {place}", code), changes
        code = f"{owner}.rename_annotation({literal(edit.name)}, {literal(to)})"
        renamed = {"name": edit.name, "to": to, "sample": edit.sample}
        return Step(edit.kind, to, f"Rename {edit.name} to {to} {place}", code, renamed=renamed), changes

    def _set_metadata(self, edit: messages.SetMetadata) -> Plan:
        sample = self._roster.get(edit.sample).sample
        metadata = parse_value("json", edit.text.strip() or "{}")
        if not isinstance(metadata, dict):
            raise ValueError('metadata must be a JSON object, such as {"note": "unsure"}')
        if sample.get_annotation(edit.name) is None:
            raise ValueError(f"sample {sample.id!r} no longer has the tag {edit.name!r}")
        code = (
            f"{self.sample_code(sample)}.get_annotation({literal(edit.name)}).metadata = {literal(metadata)}"
        )
        step = Step(edit.kind, edit.name, f"Set the metadata of {edit.name} in {sample.id}", code)
        return step, [Describe(sample, edit.name, metadata)]

    def subject(self, target: messages.Place | messages.Ticked) -> Subject:
        if isinstance(target, messages.Place):
            hits = self._locate(target)
            if not len(hits):
                raise ValueError("no tokens are selected")
            size = int((hits.ends - hits.starts).sum())
            short = len(hits) == 1 and size <= _QUOTED_CHARS
            text = hits.texts[0].strip() if short else ""
            what = quoted(text) if text else counted(size, "token")
            return Subject(list(hits.by_sample()), f"{what} in {hits.samples[0].id}")
        found, ticked = self._search.ticked(target)
        hits = found.hits
        query, chosen = found.meant, hits[ticked]
        matches = f"{len(chosen):,} match{'es' * (len(chosen) != 1)}"
        subject = Subject(list(chosen.by_sample()), f"{matches} of {quoted(format_query(query))}")
        # A predicate is the user's own function, which a script cannot name.
        if query.mode != "predicate":
            arguments = literal(query.text) if query.mode == "text" else f"{query.mode}={literal(query.text)}"
            within = "" if query.within is None else f", within={literal(query.within)}"
            store = ", store=store" * self._search.reads_store(query)
            scope = None if found.scope is None else self._roster.get(found.scope)
            subject.search_code = (
                f"{self._scope_code(scope.sample if scope else None)}.find({arguments}{within}{store})"
            )
            if 2 * len(chosen) < len(hits):
                subject.search_code += f"[{ticked.nonzero()[0].tolist()}]"
            elif len(chosen) < len(hits):
                subject.search_code += f".without({(~ticked).nonzero()[0].tolist()})"
        return subject

    def _code(self, subject: Subject, on_hits: str, on_sample: Callable[[list[Range]], str]) -> str:
        if subject.search_code:
            return f"{subject.search_code}.{on_hits}"
        return "\n".join(
            f"{self.sample_code(sample)}.{on_sample(ranges)}" for sample, ranges in subject.groups
        )

    def _scope_code(self, only: Sample | None) -> str:
        if only is None and self._is_whole_document:
            return "doc"
        return self.sample_code(only or self._roster.entries[0].sample)

    def sample_code(self, sample: Sample) -> str:
        if self._id_counts[sample.id] == 1:
            return f"doc.get_sample({literal(sample.id)})"
        return f"doc.samples[{self._indices[id(sample)]}]"

    @cached_property
    def _id_counts(self) -> Counter[str]:
        return Counter([entry.sample.id for entry in self._roster.entries])

    @cached_property
    def _indices(self) -> dict[int, int]:
        return {id(entry.sample): index for index, entry in enumerate(self._roster.entries)}


def _positions(subject: Subject) -> list[tuple[Sample, Ints]]:
    return [(sample, spread(*to_arrays(ranges))) for sample, ranges in subject.groups]

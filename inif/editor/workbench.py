"""The state of one explorer and all that can be done to it, apart from traits and comms."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from inif import Hits, Sample, TokenPredicate
from inif.base.ranges import Range, checked, intersect
from inif.editor import messages
from inif.editor.edits import Planner
from inif.editor.history import History, Step
from inif.editor.model import Model, end_of_prompt
from inif.editor.open_sample import Shown
from inif.editor.results import Results
from inif.editor.roster import Entry, Roster
from inif.editor.search import Search
from inif.editor.seen_tokens import SeenTokens, followed
from inif.editor.source import Source
from inif.search.stored import Slice
from inif.view.tokens import stamp_of


class Workbench:
    def __init__(
        self,
        source: Source,
        results: Results,
        predicates: Mapping[str, TokenPredicate],
        model: Model | None,
        *,
        read_only: bool,
    ) -> None:
        self.source = source
        self.results = results
        self.model = model
        self.read_only = read_only
        self.roster = Roster.of(source)
        self.search = Search(source, self.roster, predicates, results)
        self.history = History()
        self.shown: Shown | None = None
        self.selection: list[Range] = []
        self.cursor: int | None = None
        self.color_by: str | None = None
        self.shared_scale = False
        self.request_id = ""
        self._seen = SeenTokens()
        self.hidden: list[str] = []
        self.last_edit: dict[str, Any] | None = None
        self.touched: list[Sample] = []
        """The samples that the last edit changed."""
        self.revision = 0
        self._seen_changes = self.roster.versions.total()
        self._shown_index = 0

    @property
    def entry(self) -> Entry | None:
        return self.shown.entry if self.shown else None

    def checked_color(self, key: str | None) -> str | None:
        self.results.slice_of(key, self.roster.extra_keys())
        return key

    @property
    def colored_slice(self) -> Slice | None:
        # A key that was fine as an extra's name may be left over when that extra goes.
        with suppress(ValueError):
            return self.results.slice_of(self.color_by, self.roster.extra_keys())
        return None

    def catch_up(self) -> None:
        """Bring the shown sample, the selection and the search in line with the document."""
        roster = self.roster
        roster.enrol()
        if self.shown is None or roster.find(self.shown.sample) is not self.shown.entry:
            self.show(self._successor())
        if self.shown:
            stamp = self.shown.stamp
            roster.look_at([self.shown.entry], closely=False)
            self.shown.update()
            self._seen.remember(self.shown.stamp, self.shown.columns.codes)
            self._shown_index = roster.entries.index(self.shown.entry)
            if self.shown.stamp != stamp:
                self.select([])
        self.search.update(self.entry)
        if (changes := roster.versions.total()) != self._seen_changes:
            self._seen_changes = changes
            self.revision += 1

    def look_closely(self) -> None:
        """For after the user's code has run: this reads every token object of the shown sample."""
        if self.shown and self.roster.find(self.shown.sample) is self.shown.entry:
            self.roster.look_at([self.shown.entry])

    def show(self, entry: Entry | None) -> None:
        if entry is not self.entry:
            self.roster.look_at([entry] if entry else [])
            self.shown = Shown(entry, self.results) if entry else None
            self.select([])

    def entry_with_id(self, sample_id: str) -> Entry:
        """Among samples with the same id, the one that is shown, or else the first."""
        self.roster.enrol()
        shown = self.roster.find(self.shown.sample) if self.shown else None
        for entry in filter(None, [shown, *self.roster.entries]):
            if entry.sample.id == sample_id:
                return entry
        raise ValueError(f"there is no sample with the id {sample_id!r}")

    def select(self, ranges: list[Range], cursor: int | None = None) -> None:
        length = len(self.shown.columns) if self.shown else 0
        self.selection = checked(ranges, length)
        first = self.selection[0][0] if self.selection else None
        self.cursor = cursor if cursor is not None and cursor < length else first

    def carry_out(
        self, request: messages.Edit | messages.Run | messages.Button | messages.Navigation
    ) -> str | None:
        """Returns a note for the user where the result may not be plain to see."""
        match request:
            case messages.Button(kind="save"):
                return self.save()
            case messages.Button():
                return self._reverse(request.edit, redo=request.kind == "redo")
            case messages.Show():
                self.show(self.roster.get(request.sample))
                length = len(self.shown.columns) if self.shown else 0
                self.select(intersect(checked(request.ranges, 2**53), [(0, length)]))
            case messages.Select():
                # A selection on tokens that Python has since replaced means nothing.
                if self.shown and request.target.stamp == self.shown.stamp:
                    self.select(request.target.ranges, request.cursor)
            case messages.Color():
                self.color_by = self.checked_color(request.key)
                self.shared_scale = self.shared_scale if request.shared is None else request.shared
            case messages.Tick():
                self.search.ticks = request.ticks
            case messages.Hide():
                self.hidden = list(request.names)
            case messages.Find():
                self.search.query = request.query
            case messages.ComputeLens() | messages.Prompt():
                return self._run(request)
            case _:
                return self._edit(request)
        return None

    def _edit(self, edit: messages.Edit) -> str | None:
        self._check_writable()
        in_bulk = isinstance(getattr(edit, "target", None), messages.Ticked)
        if in_bulk:
            # A cell that is still running may have changed what the search finds.
            self.roster.scan(closely=self.search.reads_extras)
            self.search.update(self.entry)
        step, changes = self._planner().plan(edit)
        if in_bulk and "store=store" in step.script:
            step.preamble = self.results.preamble
        if not self.history.perform(step, changes):
            return "Nothing needed changing."
        self._record(step.kind, step)
        return f"Done: {step.description}" if in_bulk else None

    def _run(self, run: messages.Run) -> str | None:
        self._check_writable()
        if self.model is None:
            raise ValueError("this explorer has no model; pass one as model=")
        if isinstance(run, messages.Prompt):
            step, changes = self.model.prompt_plan(run, self.source.document)
        else:
            planner, sample = self._planner(), self.roster.get(run.target.sample).sample
            ranges = run.target.ranges or [(0, sample.position_map().expanded_length)]
            subject = planner.subject(run.target.model_copy(update={"ranges": ranges}))
            step, changes = self.model.lens_plan(
                subject, planner.sample_code(sample), whole=not run.target.ranges, every=run.every
            )
        if not self.history.perform(step, changes):
            return "Those tokens have this lens already."
        self._record(step.kind, step)
        if isinstance(run, messages.Prompt):
            self.show(self.roster.find(changes[0].sample))
            self.select([end_of_prompt(changes[0].sample)])
        return None

    def _planner(self) -> Planner:
        return Planner(self.roster, self.search, self._locate, whole=self.source.document is not None)

    def _reverse(self, edit: str | None, *, redo: bool) -> str | None:
        self._check_writable()
        steps = self.history.undone if redo else self.history.done
        if edit is not None and not (steps and steps[-1].id == edit):
            return f"Nothing was {'redone' if redo else 'undone'}."
        result = self.history.reverse(redo=redo)
        if result is None:
            return None
        step, is_partial = result
        absent = [sample for sample in step.samples if not self.roster.find(sample)]
        self._record("redo" if redo else "undo", step)
        # A sample that Python has swapped for a copy, as deduplication gives, is out of reach.
        is_partial = is_partial or not all(map(self.roster.find, absent))
        note = f"{'Redone' if redo else 'Undone'}: {step.description}"
        return f"{note}, except where Python has since replaced the tokens" if is_partial else note

    def save(self, *, overwrite: bool = False) -> str:
        self._check_writable()
        path = self.source.save(overwrite=overwrite)
        self.history.mark_saved()
        return f"Saved {path.name}"

    def _check_writable(self) -> None:
        if self.read_only:
            raise ValueError("this explorer is read-only")

    def _locate(self, place: messages.Place) -> Hits[Sample]:
        entry = self.roster.get(place.sample)
        codes = entry.sample.expanded_columns(extras=False).codes
        is_as_shown = self.shown and self.shown.entry is entry and self.shown.columns.codes is codes
        if place.stamp == (self.shown.stamp if self.shown and is_as_shown else stamp_of(entry.key, codes)):
            return Hits.of_ranges(entry.sample, place.ranges)
        seen = self._seen.get(place.stamp)
        moved = [None] if seen is None else followed(checked(place.ranges, len(seen)), seen, codes)
        if None in moved:
            raise ValueError(
                f"the tokens of {entry.sample.id!r} have changed in Python, so the edit was not made"
            )
        return Hits.of_ranges(entry.sample, list(filter(None, moved)))

    def _record(self, kind: str, step: Step) -> None:
        step.id = step.id or self.request_id
        samples = self.touched = step.samples
        self.roster.enrol()
        self.roster.look_at(filter(None, map(self.roster.find, samples)))
        self._seen_changes = self.roster.versions.total()
        self.revision += 1
        self.last_edit = {
            "kind": kind,
            "name": step.name,
            "description": step.description,
            "sample_ids": [sample.id for sample in samples],
            "revision": self.revision,
        }

    def _successor(self) -> Entry | None:
        """What to show when the shown sample has gone: its replacement, or else its neighbour."""
        entries = self.roster.entries
        namesakes = (entry for entry in entries if self.shown and entry.sample.id == self.shown.sample.id)
        return next(namesakes, entries[min(self._shown_index, len(entries) - 1)] if entries else None)

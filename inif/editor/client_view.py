"""What one client sees of a shared document: its sample, selection, search and colours."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from inif import Codebook, Metadata, Sample, TokenPredicate
from inif.base.codebook import CodebookSource
from inif.base.collected import AskedScopes, CollectedScope, ReviewScope, collected_scope, remember_reviews
from inif.base.ranges import Range, checked
from inif.base.span_details import checked_author
from inif.editor.analysis_results import AnalysisResults
from inif.editor.coloring import ViewColoring
from inif.editor.editor import Editor
from inif.editor.edits.model_runs import ModelRunner
from inif.editor.edits.span_plans import Labeller
from inif.editor.jobs import Jobs, UnfinishedError
from inif.editor.labelling.disputes import Disputes
from inif.editor.labelling.guesses import Guesses
from inif.editor.open_sample import OpenSample
from inif.editor.protocol.fields import Place
from inif.editor.protocol.questions import AskGroups
from inif.editor.review import Review
from inif.editor.sample_index import SampleEntry
from inif.editor.save_button import SaveButton
from inif.editor.search.live_search import LiveSearch
from inif.editor.seen_tokens import SeenTokens, followed
from inif.editor.what_if.experiments import Experiments
from inif.samples.units import checked_unit
from inif.search.coverage import all_raters
from inif.view.spans import readable_codebook
from inif.view.spelling import Spelling
from inif.view.tokens import stamp_of


@dataclass(frozen=True)
class ViewOptions:
    """As the arguments of `Explorer`. `path` is the file that Save writes."""

    path: Path | None = None
    sample_id: str | None = None
    color_by: str | None = None
    labels: Sequence[str] = ()
    predicates: Mapping[str, TokenPredicate] = field(default_factory=dict)
    model: ModelRunner | None = None
    store: Any = None
    graph: Any = None
    tokenizer: Any = None
    read_only: bool = False
    height: int = 640
    by: str | None = None
    codebook: CodebookSource | None = None
    unit: str | None = None
    within: str | None = None


class ClientView:
    def __init__(self, editor: Editor, options: ViewOptions) -> None:
        self.editor, self.index, self.options = editor, editor.index, options
        self.jobs = Jobs()
        self.results = AnalysisResults(editor.root, options.store, options.graph)
        self.spelling = Spelling(options.tokenizer)
        self.search = LiveSearch(editor, self.jobs, options.predicates, self.results.store, self.spelling)
        self.coloring = ViewColoring(editor.index, self.results.store)
        self.disputes = Disputes(editor, self.jobs, self.spelling)
        self.guesses = Guesses(editor, self.jobs, self.spelling, options.model, self.results.store)
        self.experiments = (
            Experiments(editor, self.jobs, self.spelling, options.model, self.results.store)
            if options.model and not options.read_only
            else None
        )
        self.save_button = SaveButton(editor, options.path)
        self.shown: OpenSample | None = None
        self.selection: list[Range] = []
        self.cursor: int | None = None
        self.hidden: list[str] = []
        self.last_comparison: AskGroups | None = None
        """What the Compare tab has last shown, for an export to hold."""
        self._seen = SeenTokens()
        self._lens_versions = count()
        self.by = None if options.by is None else checked_author(options.by)
        self._given_codebook = None if options.codebook is None else Codebook(options.codebook)
        with editor.lock, editor.log.reading():
            editor.refresh(held=True)
            self.review = self._new_review()
        if not options.read_only:
            editor.start_editing(options.path)
        with editor.lock, editor.log.reading():
            editor.refresh(held=True)
            self.color(options.color_by)
            if options.sample_id is not None:
                self.show(self.entry_with_id(options.sample_id))
            elif self.review:
                self.show(self.review.resuming_entry())
            self._store_codebook()
            self._store_scope()
            self.catch_up()

    @property
    def codebook(self) -> Codebook | None:
        """The document's, unless this view could not store its own there."""
        return self._given_codebook or readable_codebook(self.metadata)

    @property
    def labeller(self) -> Labeller:
        return Labeller(self.by, self.codebook)

    @property
    def metadata(self) -> Metadata | None:
        root = self.editor.root
        scope = root.tokens.scope if isinstance(root, Sample) else root
        return scope.metadata if scope else None

    @cached_property
    def scope(self) -> CollectedScope:
        """What agreement is first measured by: the options, or else what the authors were asked to label."""
        scope = CollectedScope()
        # A faulty record must not keep a document from being shown.
        with suppress(ValueError):
            asked = AskedScopes(self._extra, lambda: all_raters(self.index.samples))
            scope.unit = asked.unit
            scope.within = asked.within
        return self._with_options(scope)

    @property
    def _review_scope(self) -> CollectedScope:
        """Other reviews do not narrow this one, since no option could widen it again."""
        scope = CollectedScope()
        with suppress(ValueError):
            scope = collected_scope(self._extra)
        return self._with_options(scope)

    @property
    def _extra(self) -> dict[str, Any]:
        return self.metadata.extra if self.metadata else {}

    def _with_options(self, scope: CollectedScope) -> CollectedScope:
        unit, within = self.options.unit, self.options.within
        return CollectedScope(
            scope.unit if unit is None else checked_unit(unit), scope.within if within is None else within
        )

    @property
    def entry(self) -> SampleEntry | None:
        return self.shown.entry if self.shown else None

    @property
    def length(self) -> int:
        return len(self.shown.columns) if self.shown else 0

    def catch_up(self) -> None:
        """Bring the shown sample, the selection and the search in line with the editor."""
        with self.editor.log.reading():
            if self.shown is None or self.index.find(self.shown.sample) is not self.shown.entry:
                self.show(self._successor())
            if self.shown:
                stamp = self.shown.stamp
                self.shown.update()
                self._seen.remember(self.shown.stamp, self.shown.columns.codes)
                if self.shown.stamp != stamp:
                    self.select([])
        with suppress(UnfinishedError):
            self.search.update(self.entry)

    def show(self, entry: SampleEntry | None) -> None:
        if entry is not self.entry:
            self.shown = (
                OpenSample(entry, self.results, self.spelling, self._lens_versions) if entry else None
            )
            self.select([])

    def select(self, ranges: list[Range], cursor: int | None = None) -> None:
        self.selection = checked(ranges, self.length)
        first = self.selection[0][0] if self.selection else None
        self.cursor = cursor if cursor is not None and cursor < self.length else first

    def color(self, key: str | None) -> None:
        if key != self.coloring.key:
            self.coloring.check(key)
            self.coloring.key = key

    def entry_with_id(self, sample_id: str) -> SampleEntry:
        """Among samples with the same id, the one that is shown, or else the first."""
        if not (entries := self.index.with_id(sample_id)):
            raise ValueError(f"there is no sample with the id {sample_id!r}")
        return self.entry if self.entry and self.entry in entries else entries[0]

    def locate(self, place: Place) -> tuple[Sample, list[Range]]:
        """Where the tokens are now that the user chose. A cell may have moved or replaced them since."""
        entry = self.index.get(place.sample)
        codes, shown = entry.sample.expanded_columns(extras=False).codes, self.shown
        is_as_shown = shown and shown.entry is entry and shown.columns.codes is codes
        if place.stamp == (shown.stamp if shown and is_as_shown else stamp_of(entry.key, codes)):
            return entry.sample, place.ranges
        seen = self._seen.get(place.stamp)
        moved = [None] if seen is None else followed(checked(place.ranges, len(seen)), seen, codes)
        if None in moved:
            raise ValueError(
                f"those tokens of {entry.sample.id!r} have changed in Python, so the edit was not made"
            )
        return entry.sample, list(filter(None, moved))

    def check_writable(self) -> None:
        if self.options.read_only:
            raise ValueError("this explorer is read-only")

    def required_experiments(self) -> Experiments:
        self.check_writable()
        if self.experiments is None:
            raise ValueError("this explorer has no model; pass one as model=")
        return self.experiments

    def _new_review(self) -> Review | None:
        """A review needs an author and a codebook. A codebook that clashes is refused before any change."""
        options, document = self.options, self.index.document
        is_asked_for = any(it is not None for it in (options.codebook, options.unit, options.within))
        if self.by is None:
            if is_asked_for:
                raise ValueError("a review needs the name of whoever labels; pass it as by=")
            return None
        own = document.codebook if document else readable_codebook(self.metadata)
        if own and self._given_codebook:
            self._given_codebook = own.joined(self._given_codebook)
        if self.codebook is None:
            if is_asked_for:
                raise ValueError("a review needs a codebook, and this document has none; pass codebook=")
            return None
        return Review(self.editor, self.by, self._review_scope.unit, self._review_scope.within)

    def _store_codebook(self) -> None:
        if self._given_codebook and (document := self.index.document) and not self.options.read_only:
            document.codebook, self._given_codebook = self._given_codebook, None
            self.editor.refresh()

    def _store_scope(self) -> None:
        """Without it, agreement would count the units that this author never saw as agreed."""
        options, scope = self.options, self._review_scope
        if self.by and not options.read_only and (options.unit or options.within):
            remember_reviews(self._extra, [ReviewScope(scope.unit, scope.within, by=self.by)])
            self.editor.refresh()

    def _successor(self) -> SampleEntry | None:
        """What to show when the shown sample has gone: its replacement, or else its neighbour."""
        entries, gone = self.index.entries, self.entry
        neighbours = entries[min(gone.place if gone else 0, len(entries) - 1) :][:1]
        return next(iter((self.index.with_id(gone.sample.id) if gone else []) or neighbours), None)

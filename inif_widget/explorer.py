"""`Explorer`: the widget as Python sees it."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import traitlets
from traitlets import TraitError

from inif import Hits, InifDocument, Metadata, ModelInfo, Sample, TokenPredicate
from inif.base.model import collection_paused, counted
from inif.base.ranges import Range, checked
from inif.editor import messages
from inif.editor.answers import answer
from inif.editor.errors import describe
from inif.editor.model import Model
from inif.editor.packets import options_packet, packets_of, view_payload
from inif.editor.query import format_query, parse_query
from inif.editor.results import Results
from inif.editor.script import script_of
from inif.editor.source import Openable, Source
from inif.editor.workbench import Workbench
from inif.samples.trace import as_sample_id
from inif.view.preview import preview_html
from inif.view.wire import Packet, Payload
from inif_widget.channel import LOCK, Channel
from inif_widget.reruns import MimeBundle
from inif_widget.watcher import WATCHER

if TYPE_CHECKING:
    from inif.analysis import AnalysisStore

_MIN_HEIGHT = 240


class Explorer(Channel):
    """Shows a document, a sample, a file or an attribution graph. Edits change those very objects.

    `labels` get the keys 1 to 9, `predicates` are offered as searches, and `color_by` names the
    extra, lens value or stored column for the heat map. With `model`, a name or a Hugging Face causal
    model, the explorer computes lenses and takes prompts, and needs no `source`. With `store`, an
    `AnalysisStore` or its path, it shows the store's columns, lens and graphs. Save writes to `save_to`,
    or else to the path that was opened. All positions are expanded ones.
    """

    sample_id = traitlets.Any(help="The id of the shown sample.")
    selection = traitlets.Any(help="The selected ranges, as (start, end).")
    color_by = traitlets.Unicode(
        None, allow_none=True, help="The extra, lens value or stored column that the heat map shows."
    )
    query = traitlets.Unicode(help="text, /regex/, token:REGEX, where EXPRESSION or predicate:NAME")
    hidden_tags = traitlets.List(traitlets.Unicode(), help="Tags that are not drawn.")
    annotations = traitlets.Dict(read_only=True, help="The shown sample's ranges by name.")
    last_edit = traitlets.Any(read_only=True, help="The latest edit, undo or redo, as a dict.")
    revision = traitlets.Int(read_only=True, help="Goes up whenever the document changes.")

    def __init__(
        self,
        source: "Openable | None" = None,
        *,
        sample_id: str | int | None = None,
        labels: Iterable[str] = (),
        predicates: Mapping[str, TokenPredicate] | None = None,
        color_by: str | None = None,
        model: Any = None,
        store: "AnalysisStore | str | os.PathLike[str] | None" = None,
        save_to: str | os.PathLike[str] | None = None,
        read_only: bool = False,
        height: int = 640,
    ) -> None:
        names = [labels] if isinstance(labels, str) else list(labels)
        _check_options(names, predicates or {}, color_by, height)
        with LOCK, collection_paused():
            runner = None if model is None else Model(model, self._report)
            opened = Source(_blank(runner) if source is None else source, save_to)
            bench = self._bench = Workbench(
                opened, Results(opened, store), dict(predicates or {}), runner, read_only=read_only
            )
            bench.color_by = bench.checked_color(color_by)
            if sample_id is not None:
                bench.show(bench.entry_with_id(as_sample_id(sample_id)))
            bench.catch_up()
            self._fixed = options_packet(bench, height, names, predicates or ())
            self._echoing: str | None = None
            super().__init__(self._snapshot_now, self._respond_to)
            self._is_observed = False
            self._mirror()
            WATCHER.add(self, bench, Explorer._sync)

    @property
    def document(self) -> InifDocument | None:
        """The live document, or None if the explorer was given a lone sample."""
        return self._bench.source.document

    @property
    def store(self) -> "AnalysisStore | None":
        """The store that is shown."""
        return self._bench.results.store

    @property
    def sample(self) -> Sample | None:
        """The live sample that is shown. Assign one to choose among samples with the same id."""
        return self._bench.shown.sample if self._bench.shown else None

    @sample.setter
    def sample(self, sample: Sample) -> None:
        with LOCK:
            self._bench.roster.enrol()
            if (entry := self._bench.roster.find(sample)) is None:
                raise ValueError("that sample is not in this explorer's document")
            self._bench.show(entry)
            self._sync()

    @property
    def selected(self) -> Hits[Sample]:
        """The selection as hits, which have `.texts`, `.tag(name)` and `.set_extra(key, value)`."""
        with LOCK:
            self._sync()
            return Hits.of_ranges(self.sample or Sample(id=""), self._bench.selection)

    def undo(self) -> None:
        """Take back the last edit, and nothing that Python has changed since."""
        self._respond_to(messages.Button(kind="undo"))

    def redo(self) -> None:
        """Make the edit again that was last undone."""
        self._respond_to(messages.Button(kind="redo"))

    def refresh(self) -> None:
        """Show changes made in Python now. In IPython they show by themselves when a cell ends."""
        with LOCK:
            self._bench.roster.scan(closely=True)
            self._sync()

    def save(self, *, overwrite: bool = False) -> None:
        """Write the document. Without `overwrite`, a file that has changed on disk is an error."""
        with LOCK:
            self._bench.save(overwrite=overwrite)
            self._sync()

    def to_script(self) -> str:
        """Python that repeats this explorer's edits on a variable `doc`."""
        with LOCK:
            return script_of(self._bench.history.done)

    def observe(self, handler: Any, names: Any = traitlets.All, type: Any = "change") -> None:
        super().observe(handler, names, type)
        self._is_observed = True

    def close(self) -> None:
        WATCHER.remove(self)
        super().close()

    def __repr__(self) -> str:
        return f"Explorer({counted(len(self._bench.roster.entries), 'sample')}, sample_id={self.sample_id!r})"

    @property
    def _has_changes(self) -> bool:
        return self._bench.revision > 0

    def _repr_mimebundle_(self, **kwargs: Any) -> MimeBundle:
        if bundle := super()._repr_mimebundle_(**kwargs):
            bundle[0]["text/html"] = preview_html(self.sample, len(self._bench.roster.entries))
        return bundle

    def _handle_msg(self, msg: Payload) -> None:
        super()._handle_msg(msg)
        WATCHER.skip_next()

    def _snapshot_now(self) -> tuple[dict[str, Packet], Payload]:
        return {"options": self._fixed, **packets_of(self._bench)}, view_payload(self._bench)

    def _respond_to(self, request: messages.Body) -> Any:
        with LOCK, collection_paused():
            bench = self._bench
            bench.roster.enrol()
            if isinstance(request, messages.Question):
                return answer(bench, request)
            last_edit, bench.request_id = bench.last_edit, self._request_id
            try:
                return bench.carry_out(request)
            finally:
                self._sync(changed_document=bench.last_edit is not last_edit)

    def _sync(self, *, changed_document: bool = False) -> None:
        """Carry the workbench's state to the traits, the browser and any explorer that shares it."""
        self._bench.catch_up()
        try:
            if self._mirror() and self._is_observed:
                # An observer may have changed the document in its turn.
                self._bench.look_closely()
                self._bench.catch_up()
                self._mirror()
        finally:
            self._publish()
            if changed_document:
                WATCHER.after_edit(self, self._bench)

    def _mirror(self) -> bool:
        """Set the traits that differ from the workbench, and say whether any did."""
        bench = self._bench

        def shown_id() -> str | None:
            return bench.shown.sample.id if bench.shown else None

        def annotations() -> dict[str, list[Range]]:
            return bench.shown.annotations.ranges if bench.shown else {}

        # Read one at a time, because an observer of one trait may set the next.
        readers: list[tuple[str, Callable[[], Any]]] = [
            # A linked explorer must not get the new selection while it still shows the old sample.
            ("selection", lambda: list(bench.selection) if self.sample_id == shown_id() else []),
            ("annotations", annotations),
            ("sample_id", shown_id),
            ("selection", lambda: list(bench.selection)),
            ("color_by", lambda: bench.color_by),
            ("query", lambda: format_query(bench.search.meant)),
            ("hidden_tags", lambda: list(bench.hidden)),
            ("last_edit", lambda: bench.last_edit),
            ("revision", lambda: bench.revision),
        ]
        changed, failure = False, None
        for name, read in readers:
            if (value := read()) == getattr(self, name):
                continue
            changed, self._echoing = True, name
            try:
                # The lists are the view's own cache, which nobody else may change.
                self.set_trait(
                    name, {key: list(it) for key, it in value.items()} if name == "annotations" else value
                )
            except Exception as error:
                failure = failure or (name, error)
            finally:
                self._echoing = None
        if failure:
            message = f"the change was made, but an observer of {failure[0]} failed: {describe(failure[1])}"
            raise ValueError(message) from failure[1]
        return changed

    @traitlets.validate("sample_id", "selection", "color_by")
    def _checked(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        if self._echoing == name:
            return value
        with LOCK:
            try:
                if name == "color_by":
                    return self._bench.checked_color(value)
                if name == "sample_id":
                    return self._bench.entry_with_id(as_sample_id(value)).sample.id
                self._bench.catch_up()
                return checked(value, len(self._bench.shown.columns) if self._bench.shown else 0)
            except ValueError as error:
                raise TraitError(str(error)) from None

    @traitlets.observe("sample_id", "selection", "color_by", "query", "hidden_tags")
    def _follow(self, change: Any) -> None:
        name, value, bench = change["name"], change["new"], self._bench
        if self._echoing == name:
            self._echoing = None
            return
        with LOCK:
            if name == "sample_id":
                bench.show(bench.entry_with_id(value))
            elif name == "selection":
                bench.select(value)
            elif name == "color_by":
                bench.color_by = value
            elif name == "hidden_tags":
                bench.hidden = list(value)
            else:
                mode, text = parse_query(value)
                bench.search.query = bench.search.query.model_copy(update={"mode": mode, "text": text})
            self._sync()


def _blank(model: Model | None) -> InifDocument:
    if model is None:
        raise ValueError("give the explorer a document to show, or model= to start from prompts")
    return InifDocument(metadata=Metadata(model=ModelInfo(name=model.name)), samples=[])


def _check_options(labels: list[str], predicates: object, color_by: object, height: object) -> None:
    if not all(isinstance(label, str) and label for label in labels):
        raise ValueError("labels must be names, such as ['claim', 'check']")
    if not isinstance(predicates, Mapping) or not all(
        isinstance(name, str) and name and callable(test) for name, test in predicates.items()
    ):
        raise ValueError("predicates must map names to functions of a token")
    if not isinstance(color_by, str | None):
        raise ValueError("color_by must be the name of an extra")
    if not isinstance(height, int) or height < _MIN_HEIGHT:
        raise ValueError(f"height must be a number of pixels, at least {_MIN_HEIGHT}")

"""`Explorer`: the widget as Python sees it."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from inif import Hits, InifDocument, Metadata, ModelInfo, Sample, TokenPredicate
from inif.base.codebook import CodebookSource
from inif.base.collected import Unit
from inif.base.model import counted
from inif.editor.client_view import ClientView, ViewOptions
from inif.editor.edits.model_runs import ModelRunner
from inif.editor.exporting import save_view
from inif.editor.opening import open_editor, store_beside
from inif.io.formats import as_path
from inif.samples.trace import as_sample_id
from inif.view.export.options import Lesson
from inif_widget.saved_preview import SavedPreview

if TYPE_CHECKING:
    from inif.analysis import AnalysisStore, AttributionGraph

_MIN_HEIGHT = 240


class Explorer(SavedPreview):
    """A notebook widget in which you read, search and tag tokens. Every edit changes your own objects.

    Explorers of one document share its edits and their undo, and each has its own sample, selection,
    search and colours. Edits that are not saved come back when their file is next opened. All positions
    are expanded ones.

    Args:
        source: An `InifDocument`, a `Sample`, an `AttributionGraph` or a path. With `model` it may be
            left out, to start from prompts.
        sample_id: The sample to show first.
        labels: Tag names for the keys 1 to 9.
        by: Your name, which every span that you make carries. With a codebook, it starts a review.
        codebook: The names to review with, as for `inif.Codebook`. They are added to the document's own
            codebook, which is the default.
        unit: What a row of the review is: `"sentence"`, the default, `"word"` or `"token"`.
        within: The name of a tag, such as `"reasoning"`, to which the review is limited.
        predicates: Functions of a token by name, which are offered as searches.
        color_by: The value for the heat map, such as `"logprob"` or `"lens.entropy(-1)"`.
        model: A name, a Hugging Face causal model or what `load_model` returned, with which the
            explorer computes lenses and takes prompts.
        lenses: The fitted lenses, from `load_lens` or `fit_lens`, in which `model` can track words.
        store: An `AnalysisStore` or its folder, whose columns, lens and graphs are shown. For the path
            `run.inif`, the default is a `run.store` beside it.
        tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces: `Ġthe` is then
            shown as ` the`.
        save_to: The file that Save writes. The default is the path that was opened.
        read_only: Refuse every edit, model runs and Save.
        height: In pixels.

    Raises:
        ValueError: If an argument is not one of these, the file is not INIF, or the codebook clashes with
            the document's.

    Example:
        >>> from inif_widget import Explorer
        >>> w = Explorer(inif.example(), labels=["place"], color_by="logprob")
        >>> w.selection = [(64, 67)]
        >>> w.selected.texts
        [' Eiffel Tower']
    """

    def __init__(
        self,
        source: "InifDocument | Sample | AttributionGraph | str | os.PathLike[str] | None" = None,
        *,
        sample_id: str | int | None = None,
        labels: Iterable[str] = (),
        by: str | None = None,
        codebook: CodebookSource | None = None,
        unit: Unit | None = None,
        within: str | None = None,
        predicates: Mapping[str, TokenPredicate] | None = None,
        color_by: str | None = None,
        model: Any = None,
        lenses: Iterable[Any] = (),
        store: "AnalysisStore | str | os.PathLike[str] | None" = None,
        tokenizer: Any = None,
        save_to: str | os.PathLike[str] | None = None,
        read_only: bool = False,
        height: int = 640,
    ) -> None:
        names = [labels] if isinstance(labels, str) else list(labels)
        _check_options(names, predicates or {}, color_by, height)
        runner, graph = None if model is None else ModelRunner(model, lenses), None
        if source is None:
            source = _blank(runner)
        elif not isinstance(source, InifDocument | Sample | str | os.PathLike):
            graph = _as_graph(source)
            source = graph.to_document()
        editor, path = open_editor(source, save_to)
        options = ViewOptions(
            path=path,
            sample_id=None if sample_id is None else as_sample_id(sample_id),
            color_by=color_by,
            labels=names,
            predicates=dict(predicates or {}),
            model=runner,
            store=store_beside(source, editor.root) if store is None else store,
            graph=graph,
            tokenizer=tokenizer,
            read_only=read_only,
            height=height,
            by=by,
            codebook=codebook,
            unit=unit,
            within=within,
        )
        super().__init__(ClientView(editor, options))

    @property
    def document(self) -> InifDocument | None:
        """The live document, or None if the explorer was given a lone sample."""
        return self._view.index.document

    @property
    def store(self) -> "AnalysisStore | None":
        """The store that is shown, or None."""
        return self._view.results.store

    @property
    def sample(self) -> Sample | None:
        """The live sample that is shown. Assign one to choose among samples with the same id."""
        return self._view.shown.sample if self._view.shown else None

    @sample.setter
    def sample(self, sample: Sample) -> None:
        with self._changing() as view:
            if (entry := view.index.find(sample)) is None:
                raise ValueError("that sample is not in this explorer's document")
            view.show(entry)

    @property
    def selected(self) -> Hits[Sample]:
        """The selection as hits, which have `.texts`, `.tag(name)` and `.set_extra(key, value)`."""
        with self._changing() as view:
            return Hits.of_ranges(self.sample or Sample(id=""), view.selection)

    def undo(self) -> None:
        """Take back the document's last edit, and nothing that Python has changed since."""
        with self._changing(document=True) as view:
            view.editor.reverse(redo=False)

    def redo(self) -> None:
        """Make the edit again that was last undone."""
        with self._changing(document=True) as view:
            view.editor.reverse(redo=True)

    def discard(self) -> None:
        """Take back all edits since the last save, including restored ones. `redo` makes them again."""
        with self._changing(document=True) as view:
            view.editor.discard()

    def save(self, *, overwrite: bool = False) -> None:
        """Write the document to `save_to`, or else to the path that was opened.

        Args:
            overwrite: Replace the file even if it is not the one that this document read or last wrote.

        Raises:
            FileExistsError: If that would replace other work, and `overwrite` is not set.
            ValueError: If the explorer has no file, or is read-only.
        """
        with self._changing(document=True) as view:
            view.save_button.save(overwrite=overwrite)

    def refresh(self) -> None:
        """Show changes made in Python now. In IPython they show by themselves when a cell ends."""
        with self._changing():
            pass

    def to_script(self) -> str:
        """Write the edits made in explorers of this document as Python, without the undone ones.

        Returns:
            Code that repeats them on a variable `doc`.
        """
        with self._view.editor.lock:
            return self._view.editor.script()

    def save_html(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        compact: bool = False,
        **lesson: Unpack[Lesson],
    ) -> None:
        """Write what this explorer shows as one HTML file, which needs no Python and no network.

        The page opens on the same sample, selection and heat map. It holds the store's lens, the graphs,
        the chart that Compare showed last, and the agreement of several authors.

        Args:
            path: The file to write.
            title: The heading. By default it is the model's name.
            compact: Whether the sample list and the inspector start folded away.
            **lesson: `notes`, `columns`, `collect` and the further arguments of the document's `save_html`.
                They take the place of what is shown, so `agreement=None` leaves that out.

        Raises:
            ValueError: As for the document's `save_html`.

        Example:
            >>> from inif_widget import Explorer
            >>> w = Explorer(inif.example(), sample_id="big-ben", color_by="logprob")
            >>> w.save_html("big-ben.html", notes={"big-ben": "Which token was the least expected?"})
        """
        with self._changing() as view:
            save_view(view, as_path(path), title, compact, lesson)

    def __repr__(self) -> str:
        return f"Explorer({counted(len(self._view.index.entries), 'sample')}, sample_id={self.sample_id!r})"


def _blank(model: ModelRunner | None) -> InifDocument:
    if model is None:
        raise ValueError("give the explorer a document to show, or model= to start from prompts")
    return InifDocument(metadata=Metadata(model=ModelInfo(name=model.name)), samples=[])


def _as_graph(source: object) -> "AttributionGraph":
    from inif.analysis.graph import AttributionGraph

    if not isinstance(source, AttributionGraph):
        raise ValueError(
            "an Explorer shows an InifDocument, a Sample, an AttributionGraph or a path, "
            f"not a {type(source).__name__}"
        )
    return source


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

"""The verbs of `InifDocument` that make an export."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from inif.base.collected import Unit
from inif.io.by_products import save_page
from inif.io.formats import PathLike, as_path
from inif.samples.contents import Contents
from inif.view.export.options import Lesson, Look


class ExportableContents(Contents):
    def save_html(
        self,
        path: PathLike,
        compact: bool = False,
        title: str | None = None,
        source: PathLike | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
        notes: Mapping[Any, str] | None = None,
        columns: Iterable[str] | None = None,
        store: Any = None,
        graph: Any = None,
        charts: Mapping[str, Any] | None = None,
        agreement: Any = None,
        collect: bool = False,
        unit: Unit | None = None,
        within: str | None = None,
    ) -> None:
        """Write the explorer as one HTML file, which needs no Python and no network.

        The page is read-only, and holds every sample with its extras, scores and metadata. For less, export
        a `subset`. With `collect`, it is a page to label in, and holds only the text.

        Args:
            path: The file to write.
            compact: Whether the sample list and the inspector start folded away.
            title: The heading. By default it is the name of `source`, or else of the model.
            source: The file that the document came from. Only its name is used, as the title.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces: `Ġthe` is
                shown as ` the`. Our converters write text, which needs none.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.
            notes: Plain text to show above a sample, by its id.
            columns: More values for the Colour menu, such as `"abs(logprob)"`, a slice of the store such as
                `"attention(5, 1)"`, or the name of a stored column for all its layers and heads.
            store: An `AnalysisStore`, whose lens and graphs the page shows.
            graph: An `AttributionGraph`, which is shown with the samples that begin with its prompt.
            charts: Results of `inif.analysis.compare` by title, for the Compare tab.
            agreement: What `inif.analysis.agreement` gave for this document, for the Agreement tab.
            collect: Make a page in which anybody gives a name, labels with the document's codebook, and
                downloads a file for `inif.merge`. It holds no label, tag, score, target, extra or metadata.
            unit: What a row to label is: `"sentence"`, the default, `"word"` or `"token"`.
            within: The name of a tag, such as `"reasoning"`, to which the labelling is limited.

        Raises:
            ValueError: If a value or an id names nothing in the document, if `collect` finds no codebook,
                or if `path` is a file of data, such as a document.

        Example:
            >>> doc = inif.example()
            >>> doc.save_html("landmarks.html", color_by="logprob", notes={"big-ben": "Look at the city."})
            >>> doc.codebook = {"question": "Asks for a fact", "answer": "Gives the fact"}
            >>> doc.save_html("homework.html", collect=True)
        """
        if title is None and source is not None:
            title = Path(source).name
        lesson = Lesson(notes=notes, columns=columns, store=store, graph=graph, charts=charts)
        lesson |= Lesson(agreement=agreement, collect=collect, unit=unit, within=within)
        save_page(self._page(Look(compact, title, tokenizer, color_by, lesson, as_path(path).name)), path)

    def render_html(
        self,
        compact: bool = False,
        title: str | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
        **lesson: Unpack[Lesson],
    ) -> str:
        """Make the page of `save_html` as a string.

        Args:
            compact: Whether the sample list and the inspector start folded away.
            title: The heading. By default it is the model's name.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces such as `Ġthe`.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.
            **lesson: `notes`, `columns`, `store` and the further arguments of `save_html`.

        Returns:
            The page's HTML.

        Raises:
            ValueError: If a value or an id names nothing in the document.

        Example:
            >>> inif.example().render_html(color_by="logprob")[:15]
            '<!DOCTYPE html>'
        """
        return self._page(Look(compact, title, tokenizer, color_by, lesson))

    def show(
        self,
        compact: bool = False,
        title: str | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
        **lesson: Unpack[Lesson],
    ) -> Any:
        """Show a read-only explorer in a notebook. It is saved with the notebook, and works without a kernel.

        To edit, or to run a model, use `inif_widget.Explorer`.

        Args:
            compact: Whether the sample list and the inspector start folded away.
            title: A heading, of which there is none by default.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces such as `Ġthe`.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.
            **lesson: `notes`, `columns`, `store` and the further arguments of `save_html`.

        Returns:
            An object that displays itself as a cell's last value. Its `data` is the HTML.

        Raises:
            ValueError: If a value or an id names nothing in the document.

        Example:
            >>> output = inif.example().show(color_by="logprob")
        """
        # Imported late, here and below, since most programs export nothing.
        from inif.view.export.page import cell_output

        self.forget_removed_tokens()
        look = Look(compact, title, tokenizer, color_by, lesson)
        return cell_output(self.bound_samples(), self.metadata, look)

    def _page(self, look: Look) -> str:
        from inif.view.export.page import whole_page

        self.forget_removed_tokens()
        return whole_page(self.bound_samples(), self.metadata, look)

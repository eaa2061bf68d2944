"""The verbs of `InifDocument` that take spans from other programs, and hand them on."""

from collections.abc import Iterable, Iterator
from typing import Any

from inif.base.collected import Unit, remember_reviews
from inif.base.errors import warn
from inif.base.model import collection_paused
from inif.base.span_details import Authors, StatusChoice, checked_author
from inif.io.formats import PathLike, as_path
from inif.io.spans import exporting
from inif.io.spans.bio import bio_columns
from inif.io.spans.exporting import ExportFormat
from inif.io.spans.importing import import_rows
from inif.io.spans.label_studio import LabelStudioProject, project_of
from inif.io.spans.report import ImportReport
from inif.io.spans.sources import labels_in
from inif.io.spans.table import table_rows
from inif.samples.document_tags import TaggableContents
from inif.samples.units import checked_unit
from inif.search.names import Names
from inif.search.spans import SpanArrays, SpanFilter, arrays_of

SpanNames = str | Iterable[str] | None


class ExchangingContents(TaggableContents):
    def import_spans(self, rows: Any, by: str | None = None, *, within: str | None = None) -> ImportReport:
        """Add spans from a judge's quotes, a table, Label Studio's JSON or a file that was handed in.

        Whitespace, letter case and curly quotation marks do not matter in a quote. One that is repeated is
        settled by the order of its sample's rows. Importing the same rows again adds nothing.

        Args:
            rows: Dicts, a data frame, or the path of a CSV, TSV, JSON Lines, JSON or Parquet file. A row has
                `sample_id`, `name`, and either `quote` or `start` and `end`, which count characters of
                `sample.text`. Its other columns go to the span's metadata.
            by: The author of the rows that have no `by` of their own.
            within: The name of a tag or of spans, such as `"reasoning"`. Quotes are looked for only there.

        Returns:
            A report that counts what was added, and lists each row that was not, with the reason.

        Raises:
            SpanImportError: If a row is bad, or most quotes are not in their samples. Nothing is changed.
            ValueError: If a file cannot be read, or was made from another document. Nothing is changed.

        Example:
            >>> doc = inif.example()
            >>> rows = [{"sample_id": "kremlin", "name": "landmark", "quote": "the  kremlin", "sure": True}]
            >>> doc.import_spans(rows, by="judge", within="user")
            Added 1 span.
            >>> doc.find_spans("landmark", by="judge").texts
            [' the Kremlin']
        """
        samples, author = self.bound_samples(), None if by is None else checked_author(by)
        with collection_paused():
            labels = labels_in(rows, samples, author)
            marks = [(sample, checked_author(name), sample.finished_by) for sample, name in labels.finished]
            report = import_rows(samples, self.codebook, labels.rows, author, within)
        for sample, name, _ in marks:
            sample.finish(name)
        remember_reviews(self.metadata.extra, list(labels.scopes))
        report.finished = len({(id(sample), name) for sample, name, before in marks if name not in before})
        report.notes += labels.notes
        return report

    def span_table(
        self, names: SpanNames = None, *, by: Authors = None, status: StatusChoice = "labelled"
    ) -> list[dict[str, Any]]:
        """List the spans as rows, which fit `pandas.DataFrame` and which `import_spans` takes back.

        Args:
            names: The name, or names, of the spans. By default, any.
            by: Their author, or authors. By default, anyone.
            status: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            A dict for each span, in the order of the text: `sample_id`, `name`, `text`, `by`, `status`,
            `start` and `end` in the characters of `sample.text`, `token_start` and `token_end` in expanded
            positions, `note`, `confidence`, `at`, and the rest of its `metadata`. A span with gaps also has
            `parts`, and one with tags of its own has `tags`.

        Raises:
            ValueError: If a name or an author is mistyped.

        Example:
            >>> doc = inif.example()
            >>> _ = doc.find("eiffel tower", within="user").add_spans("landmark", by="reviewer")
            >>> [(row["name"], row["text"], row["by"]) for row in doc.span_table()]
            [('landmark', ' Eiffel Tower', 'reviewer')]
        """
        return [row for rows in self._rows_by_sample(names, by, status) for row in rows]

    def to_bio(
        self,
        names: SpanNames = None,
        *,
        by: Authors = None,
        unit: Unit = "token",
        within: str | None = None,
    ) -> dict[str, list[Any]]:
        """Give each token or word a tag such as `B-plan`, `I-plan` or `O`, for `datasets.Dataset.from_dict`.

        Args:
            names: The name, or names, of the spans. By default, any.
            by: Their author, which is needed if there are several. A list takes all of theirs together.
            unit: `"token"`, `"word"` or `"sentence"`. A span has each unit that it touches.
            within: The name of a tag or of spans. Only the units inside it are listed.

        Returns:
            Columns with a row for each sample: `sample_id`, `tokens`, `input_ids` if the unit is the token,
            `ner_tags`, and `labelled`, which is false where the author has neither labelled nor finished it.

        Raises:
            ValueError: If two spans share a unit, or there are several authors and none is chosen.

        Example:
            >>> doc = inif.example()
            >>> _ = doc.find("eiffel tower", within="user").add_spans("landmark")
            >>> doc.to_bio(unit="word", within="user")["ner_tags"][0]
            ['O', 'O', ..., 'B-landmark', 'I-landmark', ...]
        """
        chosen = self._chosen_spans(names, by, "labelled")
        return bio_columns(self.bound_samples(), chosen, SpanFilter.of(by), checked_unit(unit), within)

    def to_label_studio(
        self, names: SpanNames = None, *, by: Authors = None, status: StatusChoice = "labelled"
    ) -> LabelStudioProject:
        """Make a Label Studio task of each sample, with each author's spans as a prediction.

        Args:
            names: The name, or names, of the spans. By default, any. With `[]`, the tasks start blank.
            by: Their author, or authors. By default, anyone.
            status: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            The `tasks`, and the labelling `config` with the codebook's names, definitions, keys and colours.

        Raises:
            ValueError: If there is neither a codebook nor a span, and so no name to offer.

        Example:
            >>> doc = inif.example()
            >>> doc.codebook = {"landmark": "Names a sight"}
            >>> tasks, config = doc.to_label_studio()
            >>> len(tasks), 'value="landmark"' in config
            (12, True)
        """
        return project_of(self.bound_samples(), self._rows_by_sample(names, by, status), self.codebook)

    def export_spans(
        self,
        path: PathLike,
        format: ExportFormat | None = None,
        *,
        names: SpanNames = None,
        by: Authors = None,
        status: StatusChoice = "labelled",
        unit: Unit = "token",
        within: str | None = None,
    ) -> None:
        """Write the spans to a file. It replaces an earlier export, but no other data.

        Args:
            path: The file. For Label Studio, the labelling config goes beside it, as `NAME.config.xml`.
            format: `"table"` for `span_table` as `.csv` or `.jsonl`, `"bio"` for `to_bio` as `.jsonl`, or
                `"label-studio"` for `.json`. By default, the first of these that the file's name fits.
            names: The name, or names, of the spans. By default, any.
            by: Their author, or authors. By default, anyone.
            status: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`. BIO tags take only the first.
            unit: For BIO tags: `"token"`, `"word"` or `"sentence"`.
            within: For BIO tags: the name of a tag or of spans, outside which no unit is listed.

        Raises:
            ValueError: If the name does not fit the format, or the file holds other data.

        Example:
            >>> doc = inif.example()
            >>> _ = doc.find("eiffel tower", within="user").add_spans("landmark", by="reviewer")
            >>> doc.export_spans("spans.csv")
            >>> inif.example().import_spans("spans.csv")
            Added 1 span.
        """
        path = as_path(path)
        format = format or ("label-studio" if path.suffix.lower() == ".json" else "table")
        exporting.check_name(path, format)
        if status != "labelled" if format == "bio" else (unit, within) != ("token", None):
            raise ValueError("unit and within are only for the format 'bio', and status is not for it")
        if format == "bio":
            exporting.save_bio(self.to_bio(names, by=by, unit=unit, within=within), path)
        elif format == "table":
            exporting.save_table(self.span_table(names, by=by, status=status), path)
        else:
            exporting.save_project(self.to_label_studio(names, by=by, status=status), path)

    def _rows_by_sample(self, names: SpanNames, by: Authors, status: str) -> list[list[dict[str, Any]]]:
        return list(map(table_rows, self.bound_samples(), self._chosen_spans(names, by, status)))

    def _chosen_spans(self, names: SpanNames, by: Authors, status: str) -> Iterator[SpanArrays]:
        samples = self.bound_samples()
        known = Names(samples, by, status)
        wanted = None if names is None else [names] if isinstance(names, str) else list(names)
        for name in wanted or ():
            known.check("span", name)
        known.check_spans(None, known.which)
        for note in known.notes:
            warn(note)
        for sample in samples:
            spans = [it for it in known.which.among(sample.spans) if wanted is None or it.name in wanted]
            yield arrays_of([sample], [spans])

"""Whatever `import_spans` is given, as rows and as the samples that their authors have finished."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from inif.base.collected import ReviewScope
from inif.io.formats import as_path
from inif.io.handed_in import is_handed_in, read_handed_in
from inif.io.record_files import records_of
from inif.io.spans.label_studio import TaskReader, is_task
from inif.io.spans.table import table_rows, unguarded
from inif.io.tables import rows_of
from inif.samples.sample import Sample
from inif.search.spans import arrays_of


class Labels(NamedTuple):
    rows: list[Any]
    finished: Sequence[tuple[Sample, str]] = ()
    notes: Sequence[str] = ()
    scopes: Sequence[ReviewScope] = ()


def labels_in(source: Any, samples: Sequence[Sample], by: str | None) -> Labels:
    if isinstance(source, str | os.PathLike):
        path = as_path(source)
        if is_handed_in(path):
            handed = read_handed_in(path)
            placed = handed.placed(samples)
            for work in placed:
                handed.check_not_revising(work, work.sample)
            arrays = [(sample, arrays_of([sample], [spans], expand=False)) for sample, spans, _ in placed]
            return Labels(
                [row for sample, own in arrays for row in table_rows(sample, own)],
                [(sample, handed.by) for sample, _, is_finished in placed if is_finished],
                scopes=[ReviewScope(task.unit, task.within, by=handed.by)] if (task := handed.task) else [],
            )
        if (records := records_of(path)) is None:
            raise ValueError(f"{path}: a file of spans ends in .csv, .tsv, .jsonl, .json or .parquet")
        if path.suffix.lower() in (".csv", ".tsv"):
            records = list(map(unguarded, records))
    elif (records := rows_of(source)) is None:
        if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
            raise ValueError("rows must be a list of dicts, a data frame or a path; for one row, pass [row]")
        records = list(source)
    if records and isinstance(records[0], dict) and {"samples", "metadata"} <= records[0].keys():
        raise ValueError("this is a whole document, and no table of spans; join two documents with merge")
    if records and is_task(records[0]):
        reader = TaskReader(samples, records, by)
        return Labels(reader.rows, reader.finished, reader.notes)
    return Labels(records)

"""`import_spans`: every row is checked and placed before the first span is added."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from inif.base.codebook import Codebook
from inif.base.model import counted
from inif.base.ranges import to_positions
from inif.base.records import Span
from inif.base.span_details import AT, CONFIDENCE, now, status_of
from inif.io.spans.ordering import Excludes
from inif.io.spans.placing import NOT_FOUND, Outcome, Placed, Placer
from inif.io.spans.report import ImportReport, SpanImportError, entry_for, shortened
from inif.io.spans.rows import SpanRow, read_row
from inif.io.spans.sample_ids import SampleIds
from inif.samples.sample import Sample
from inif.samples.span_records import add_records, new_span
from inif.search.corpus import batches
from inif.search.names import Names, is_slip

# A few stock phrases are in any trace, so another document's labels would be taken in part.
_FOREIGN_QUOTES = 10


def import_rows(
    samples: Sequence[Sample],
    codebook: Codebook | None,
    given: Iterable[Any],
    by: str | None,
    within: str | None,
) -> ImportReport:
    ids, outcome, time = SampleIds(samples), Outcome(), now()
    by_sample: dict[int, list[SpanRow]] = {}
    for number, record in enumerate(given, 1):
        try:
            row = read_row(number, record, by, time)
            by_sample.setdefault(ids.number_of(row.sample_id), []).append(row)
        except ValueError as error:
            outcome.bad[number] = str(error)
    rows = [row for own in by_sample.values() for row in own]
    report = ImportReport(notes=ids.notes + _check_names(rows, codebook, outcome) + list(_remarks(rows, by)))
    chosen = [samples[number] for number in by_sample]
    placed = _placed(Names(samples), chosen, list(by_sample.values()), within, codebook, outcome, report)
    _check_outcome(outcome, len(rows))
    for sample, own in zip(chosen, placed, strict=True):
        _add(sample, own, report)
    report.unmatched, report.ambiguous = outcome.unmatched, outcome.ambiguous
    for entries in (report.unmatched, report.ambiguous, report.differing):
        entries.sort(key=itemgetter("row"))
    return report


def _check_names(rows: list[SpanRow], codebook: Codebook | None, outcome: Outcome) -> list[str]:
    """A slip would split one label in two. Any other name may be meant."""
    if codebook is None:
        return []
    others = {name for row in rows for name in row.names} - set(codebook)
    slips = {name: meant for name in others for meant in codebook if is_slip(name, meant)}
    for row in rows if slips else ():
        for name in slips.keys() & row.names:
            outcome.bad[row.number] = f"the codebook has no name {name!r}; did you mean {slips[name]!r}?"
    return [f"The codebook lacks {_listed(others)}."] if others else []


def _remarks(rows: list[SpanRow], by: str | None) -> Iterator[str]:
    if not rows:
        yield "There were no rows."
    if by and (others := {row.author for row in rows if row.author and row.author != by}):
        yield f"Rows that name their own author keep it: {_listed(others)}."
    if words := {value for row in rows if isinstance(value := row.metadata.get(CONFIDENCE), str)}:
        yield f"A confidence that is no number is kept as text: {_listed(words)}."


def _listed(names: set[str]) -> str:
    return shortened(", ".join(map(repr, sorted(names))))


def _placed(
    names: Names,
    samples: list[Sample],
    rows: list[list[SpanRow]],
    within: str | None,
    codebook: Codebook | None,
    outcome: Outcome,
    report: ImportReport,
) -> list[list[Placed]]:
    label = names.check_within(within)
    report.notes += names.notes
    excludes: Excludes = cache(lambda name, other: bool(codebook and other in codebook.excluded_by(name)))
    placed = []
    for corpus in batches(samples):
        inside = corpus.labelled(label) if label else ~(corpus.tagged("template") | corpus.is_padding)
        placer = Placer(corpus, inside, within, excludes, outcome)
        placed += placer.place(rows[corpus.first : corpus.first + len(corpus.sources)])
    return placed


def _check_outcome(outcome: Outcome, total: int) -> None:
    if outcome.bad:
        count = len(outcome.bad)
        raise SpanImportError._of(outcome.bad, f"{counted(count, 'row')} {'is' if count == 1 else 'are'} bad")
    absent = [entry for entry in outcome.unmatched if entry["reason"].startswith(NOT_FOUND)]
    if len(absent) >= _FOREIGN_QUOTES and 2 * len(absent) > total:
        raise SpanImportError._of(
            {
                it["row"]: f"{shortened(it['quote'])!r} is not in the sample {it['sample_id']!r}"
                for it in absent
            },
            f"{len(absent):,} of the {total:,} quotes are not in their samples, "
            "as if they were another document's",
        )


def _add(sample: Sample, placed: list[Placed], report: ImportReport) -> None:
    rows, spans = [], []
    for row, ranges in placed:
        for index, name in enumerate(row.names):
            metadata = copy.deepcopy(row.metadata) if index else row.metadata
            rows.append(row)
            spans.append(new_span(name, to_positions(ranges), list(row.tags), metadata))
    for row, span, own in zip(rows, spans, add_records(sample, spans), strict=True):
        if own is span:
            report.added += 1
        elif difference := _difference(own, span):
            report.differing.append(entry_for(row, f"its span is there with another {difference}", []))
        else:
            report.present += 1


def _difference(old: Span, new: Span) -> str | None:
    """The first thing that the row says and the span does not."""
    if status_of(old) != status_of(new):
        return "status"
    if not set(new.tags) <= set(old.tags):
        return "list of tags"
    # As text, because NaN differs from itself.
    differing = (key for key, value in new.metadata.items() if key != AT and old.metadata.get(key) != value)
    return next((key for key in differing if str(old.metadata.get(key)) != str(new.metadata[key])), None)

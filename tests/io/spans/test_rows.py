"""Rows in every form give the same spans, and a bad one changes nothing."""

import json

import pandas as pd
import pytest

from inif import SpanImportError
from inif.samples.fingerprint import fingerprint
from tests.builders import document, sample, shared_pair

ROWS = [
    {"sample_id": "007", "name": "plan", "quote": "Add them.", "why": "a step", "confidence": 0.5},
    {"sample_id": "007", "name": "result", "quote": "12"},
    {"sample_id": "b", "name": "check", "start": 0, "end": 6, "note": "twice"},
]


def study():
    return document(sample("Add them. It is 12", "007"), sample("Really? Yes.", "b"))


def spans_of(doc):
    return [
        [row[key] for key in ("name", "text", "by", "note", "confidence", "metadata")]
        for row in doc.span_table()
    ]


EXPECTED = [
    ["plan", "Add them.", "judge", None, 0.5, {"why": "a step"}],
    ["result", "12", "judge", None, None, {}],
    ["check", "Really", "judge", "twice", None, {}],
]


@pytest.mark.parametrize("form", ["dicts", "frame", "csv", "semicolons", "tsv", "jsonl", "json", "parquet"])
def test_every_form_gives_the_same_spans_once(form, tmp_path):
    frame, path = pd.DataFrame(ROWS), tmp_path / f"rows.{form.replace('semicolons', 'csv')}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "semicolons": lambda: frame.rename(columns={"sample_id": "Sample ID"}).to_csv(
            path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"
        ),
        "tsv": lambda: frame.to_csv(path, sep="\t", index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: path.write_text(json.dumps(ROWS)),
        "parquet": lambda: frame.to_parquet(path),
    }.get(form, list)()
    doc, rows = study(), {"dicts": ROWS, "frame": frame}.get(form, path)
    assert doc.import_spans(rows, by="judge").added == 3
    assert spans_of(doc) == EXPECTED
    before, again = doc.to_dict(), doc.import_spans(rows, by="judge")
    assert (again.added, again.present, doc.to_dict()) == (0, 3, before)
    assert doc.import_spans(rows, by="another").added == 3


@pytest.mark.parametrize("mangled", [7, 7.0, "7", " 007"])
def test_an_id_that_a_spreadsheet_made_a_number_of_is_found_and_reported(mangled):
    report = study().import_spans([ROWS[0] | {"sample_id": mangled}])
    assert (report.added, report.notes) == (1, [f"The id '{mangled}' was taken for '007'."])
    with pytest.raises(SpanImportError, match="could be '007' or '07'"):
        document(sample("a", "007"), sample("a", "07")).import_spans([ROWS[0] | {"sample_id": 7}])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("text", "a row is a dict"),
        ({"id": "b", "name": "x", "quote": "Yes"}, "no sample_id; its columns are id, name, quote"),
        ({"sample_id": "b", "name": " ", "quote": "Yes"}, "name is empty"),
        ({"sample_id": "c", "name": "x", "quote": "Yes"}, "no sample with the id 'c'"),
        ({"sample_id": "b", "name": "x", "quote": " "}, "needs a quote"),
        ({"sample_id": "b", "name": "x", "start": 1}, "both a start and an end"),
        ({"sample_id": "b", "name": "x", "start": 1.5, "end": 3}, "whole number"),
        ({"sample_id": "b", "name": "x", "start": 3, "end": 3}, "no part of"),
        ({"sample_id": "b", "name": "x", "start": -2, "end": 3}, "no part of"),
        ({"sample_id": "b", "name": "x", "start": 3, "end": 13}, "12 characters"),
        ({"sample_id": "b", "name": "x", "start": 0, "end": 3, "quote": "Yes"}, "other text: 'Rea'"),
        ({"sample_id": "b", "name": "Plan", "quote": "Yes"}, "did you mean 'plan'"),
        ({"sample_id": "b", "name": "x", "quote": "Yes", "other": object()}, "cannot be saved"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(row, cause):
    doc = study()
    doc.codebook = ["plan"]
    before = doc.to_dict()
    with pytest.raises(SpanImportError, match=f"1 row is bad:\n  row 4: .*{cause}") as caught:
        doc.import_spans([*ROWS, row])
    assert (list(caught.value.problems), doc.to_dict()) == ([4], before)


def test_a_damaged_line_is_a_bad_row(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(ROWS[0]) + '\n\n{"sample_id": "b", "na\n')
    with pytest.raises(SpanImportError, match=r"line 3 of rows\.jsonl is not JSON"):
        study().import_spans(path)


def test_another_documents_quotes_are_refused_even_if_a_few_fit():
    doc = study()
    rows = [
        {"sample_id": "b", "name": "x", "quote": quote}
        for quote in ["Yes.", *(f"Step {n}." for n in range(10))]
    ]
    with pytest.raises(SpanImportError, match="10 of the 11 quotes are not in their samples"):
        doc.import_spans(rows)
    assert not doc.span_table()


def test_what_is_not_taken_as_it_stands_is_reported():
    doc = study()
    doc.codebook = ["plan", "check"]
    assert doc.import_spans(ROWS, "judge").notes == ["The codebook lacks 'result'."]
    report = doc.import_spans([ROWS[2] | {"note": "edited"}, ROWS[0] | {"status": "rejected"}], "judge")
    assert [entry["reason"].split()[-1] for entry in report.differing] == ["note", "status"]
    assert spans_of(doc) == EXPECTED
    assert "keep it: 'other'" in doc.import_spans([ROWS[0] | {"by": "other"}], "judge").notes[0]


def test_a_confidence_is_a_number_or_is_reported():
    doc = study()
    report = doc.import_spans([ROWS[0] | {"confidence": "0,125"}, ROWS[1] | {"confidence": "high"}])
    assert [span.metadata["confidence"] for span in doc.samples[0].spans] == [0.125, "high"]
    assert report.notes == ["A confidence that is no number is kept as text: 'high'."]
    assert doc.import_spans([]).notes == ["There were no rows."]


def test_a_handed_in_file_brings_spans_and_done_marks_to_its_own_tokens_only(tmp_path):
    doc, path = shared_pair(), tmp_path / "reviewer.labels.json"
    spans = [{"name": "x", "ranges": [[1, 3], [5, 6]], "metadata": {"note": "n"}}]
    entry = {"id": "0", "fingerprint": fingerprint(doc.samples[0]), "finished": True, "spans": spans}
    path.write_text(json.dumps({"format": "inif-labels", "version": 1, "by": "reviewer", "samples": [entry]}))
    assert repr(doc.import_spans(path)) == "Added 1 span, 1 sample marked as finished."
    assert spans_of(doc) == [["x", "bc X", "reviewer", "n", None, {}]]
    assert doc.samples[0].finished_by == ["reviewer"]
    assert repr(doc.import_spans(path)) == "Added 0 spans, 1 there already."
    with pytest.raises(ValueError, match="other tokens"):
        document("abcdeXZ").import_spans(path)

"""Tasks out and back in. The export below is model-written, in the form that Label Studio 1.23 gives."""

import json
from xml.etree import ElementTree

import pytest

from inif.converters.text import from_texts
from tests.chat.chats import GPT2, tokenizer

TEXT = "🙂👩‍🔬 Go to\nParis, then Rome."


def blank():
    doc = from_texts([TEXT], tokenizer(GPT2), ["s"])
    doc.codebook = {"city": {"definition": 'A "town" <b>', "color": "#0d9488"}, "plan": "What comes next"}
    return doc


def labelled():
    doc = blank()
    doc.find("Paris").add_spans("city", by="judge", note="n", confidence=0.5, metadata={"why": [1]})
    doc.find("Rome").add_spans("a & b", by="reviewer")
    doc.samples[0].add_span("plan", [0, 1, 9])
    return doc


def region(quote, *labels, shift=0, **keys):
    start = TEXT.index(quote) + shift
    value = {"start": start, "end": start + len(quote), "text": quote.replace("\n", "\\n"), "labels": labels}
    return {"id": "r", "from_name": "label", "to_name": "text", "type": "labels", "value": value, **keys}


def exported(*annotations, **data):
    task = {
        "id": 1,
        "data": data or {"sample_id": "s", "text": TEXT},
        "annotations": annotations,
        "predictions": [4],
    }
    return json.loads(json.dumps([task]))


def test_spans_come_back_exactly(tmp_path):
    doc, other = labelled(), blank()
    doc.export_spans(tmp_path / "tasks.json")
    assert other.import_spans(tmp_path / "tasks.json").added == 3
    assert other.span_table() == doc.span_table()
    assert (tmp_path / "tasks.config.xml").read_text("utf-8") == doc.to_label_studio().config


def test_offsets_count_code_points_and_the_config_has_the_codebook():
    [task], config = labelled().to_label_studio(by="judge")
    assert task["predictions"][0]["result"][0]["value"] == {
        "start": 11,
        "end": 16,
        "text": "Paris",
        "labels": ["city"],
    }
    assert [label.attrib for label in ElementTree.fromstring(config).iter("Label")] == [
        {"value": "city", "hint": 'A "town" <b>', "hotkey": "1", "background": "#0d9488"},
        {"value": "plan", "hint": "What comes next", "hotkey": "2"},
    ]


def test_annotations_come_in_under_their_annotators_who_have_finished():
    doc = blank()
    results = [region("to\nParis", "plan", meta={"text": ["why"]}), {"type": "choices", "value": {}}]
    tasks = exported(
        {"completed_by": 3, "result": results, "updated_at": "2026-01-02T03:04:05Z"},
        {
            "completed_by": {"id": 4, "email": "reviewer@example.org"},
            "result": [region("Rome", "city", "plan")],
        },
        {"completed_by": 5, "result": [], "was_cancelled": True},
    )
    with pytest.raises(ValueError, match="several annotators"):
        doc.import_spans(tasks, by="reviewer")
    report = doc.import_spans(tasks)
    assert [(row["name"], row["text"], row["by"], row["note"]) for row in doc.span_table()] == [
        ("plan", " to\nParis", "label-studio-3", "why"),
        ("city", " Rome", "reviewer@example.org", None),
        ("plan", " Rome", "reviewer@example.org", None),
    ]
    assert doc.samples[0].finished_by == ["label-studio-3", "reviewer@example.org"]
    assert len(report.notes) == 2


def test_a_task_that_was_made_elsewhere_is_found_by_its_text():
    doc = blank()
    doc.import_spans(
        exported({"completed_by": 1, "result": [region("Rome", "city")]}, text=TEXT), by="reviewer"
    )
    assert doc.find_spans(by="reviewer").texts == [" Rome"]


def test_other_text_and_offsets_in_other_units_change_nothing():
    doc = blank()
    with pytest.raises(ValueError, match="task 1: the region 'Paris' is not at its offsets"):
        doc.import_spans(exported({"result": [region("Rome", "city"), region("Paris", "city", shift=3)]}))
    with pytest.raises(ValueError, match="its text is not in the sample 's'"):
        doc.import_spans(exported({"result": []}, sample_id="s", text="Another."))
    assert doc == blank().model_copy(update={"metadata": doc.metadata})


def test_label_studios_own_readers_agree(tmp_path):
    interface = pytest.importorskip("label_studio_sdk.label_interface").LabelInterface
    from label_studio_sdk.converter import Converter

    doc = labelled()
    [task], config = doc.to_label_studio()
    (reader := interface(config)).validate()
    assert reader.get_control("label").labels == ["city", "plan", "a & b"]
    assert reader.validate_task({"data": task["data"]})
    assert all(map(reader.validate_prediction, task["predictions"]))
    [judged] = [it for it in task["predictions"] if it["model_version"] == "judge"]
    (tmp_path / "in.json").write_text(json.dumps([{"id": 1, **task, "annotations": [judged]}]))
    Converter(config, None).convert_to_conll2003(str(tmp_path / "in.json"), str(tmp_path), is_dir=False)
    lines = [line.split() for line in (tmp_path / "result.conll").read_text("utf-8").splitlines() if line]
    assert [(line[0], line[-1]) for line in lines if line[-1] != "O"] == [("Paris", "B-city")]

import json
from pathlib import Path

import pytest

from inif import InifDocument, example
from inif.cli import main
from tests.builders import document

ROWS = "sample_id,name,quote\n0,plan,add them.\n0,plan,Subtract.\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document("Add them. Done.").save("run.inif.json")
    Path("judge.csv").write_text(ROWS)


def run(line):
    return main(["spans", *line.split()])


def test_import_and_export(capsys):
    assert run("import run.inif.json judge.csv --by judge --report left.jsonl") == 0
    assert "judge.csv: Added 1 span, 1 unmatched." in capsys.readouterr().out
    assert json.loads(Path("left.jsonl").read_text())["quote"] == "Subtract."
    table = InifDocument.load("run.labelled.inif.json").span_table(by="judge")
    for options, name in [("", "spans.csv"), ("--format label-studio", "tasks.json")]:
        assert run(f"export run.labelled.inif.json --by judge {options}") == 0
        assert run(f"import run.inif.json run.labelled.{name} -o back.inif --force") == 0
        assert InifDocument.load("back.inif").span_table() == table
    assert run("export back.inif --format bio --unit word") == 0
    assert json.loads(Path("back.bio.jsonl").read_text())["ner_tags"] == [
        "B-plan",
        "I-plan",
        "I-plan",
        "O",
        "O",
    ]
    assert run("import run.inif.json judge.csv -o run.inif.json --force") == 0
    assert len(InifDocument.load("run.inif.json").span_table()) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import run.inif.json judge.csv -o run.inif.json", "exists"),
        ("import run.inif.json judge.csv -o judge.csv --force", "is an input"),
        ("import run.inif.json judge.csv --report judge.csv --force", "is an input"),
        ("import run.inif.json judge.csv bad.csv", "bad.csv: nothing was imported"),
        ("import run.inif.json run.inif.json", "join two documents with merge"),
        ("import run.inif.json missing.csv", "missing.csv: No such file"),
        ("export run.inif.json -o run.inif.json --force", "is an input"),
        ("export run.inif.json -o judge.csv --force", "holds other data"),
        ("export run.inif.json -o a.csv --format bio", "such as spans.jsonl"),
    ],
)
def test_a_refusal_touches_no_file(line, cause, capsys):
    Path("bad.csv").write_text("sample_id,name,quote\n9,plan,Done.\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_each_range_of_a_tag_is_one_row_also_past_shared_runs():
    example().deduplicate_sequences().save("shared.inif")
    assert InifDocument.load("shared.inif").sequences
    assert main(["spans", "export", "shared.inif", "--tags", "-o", "tags.jsonl"]) == 0
    rows = [json.loads(line) for line in Path("tags.jsonl").read_text("utf-8").splitlines()]
    assert {row["name"] for row in rows} == {"landmark"}
    assert [row["text"] for row in rows[:4]] == [" Colosseum"] * 2 + [" Eiffel Tower"] * 2
    assert "".join(row["text"] for row in rows) == "".join(example().find(within="landmark").texts)

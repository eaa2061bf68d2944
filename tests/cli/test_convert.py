import json
from pathlib import Path

import pytest

from inif import InifDocument, cli
from tests.chat.chats import SMOL, tagged, tokenizer
from tests.converters.records import AGGREGATE, instance, write_dataset, write_lines
from tests.converters.responses import batch_input, batch_output, chat_completion


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run `inif convert` in an empty folder, and give its status and what it wrote to standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.convert, "load_tokenizer", lambda name, revision: tokenizer(name))

    def run(line):
        status = cli.main(["convert", *line.replace("SMOL", SMOL).split()])
        return status, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    "options",
    ["--aggregate a.json -o a.json", "-o run.json", "--aggregate a.json -o link.json", "-m t -o t/a.json"],
)
def test_no_input_is_replaced(run, options):
    write_lines(Path("run_samples.jsonl"), [instance()])
    Path("t").mkdir()
    files = [Path(name) for name in ("a.json", "run.json", "t/a.json")]
    for file in files:
        file.write_text(json.dumps(AGGREGATE))
    Path("link.json").hardlink_to("a.json")
    status, errors = run(f"evaleval run_samples.jsonl {options} --force")
    assert (status, "is an input" in errors) == (1, True)
    assert [json.loads(file.read_text()) for file in files] == [AGGREGATE] * 3


def test_records_come_from_a_dataset_or_a_file_up_to_a_limit(run, tmp_path):
    write_dataset(tmp_path)
    options = f"--hf-config colours --hf-split samples --hf-repo {tmp_path} --hf-aggregate-config runs"
    assert run(f"evaleval {options} --limit 1 -m SMOL")[0] == 0
    document = InifDocument.load("colours.inif.json")
    assert (document.total_samples, "eval_library" in document.metadata.source_eval.extra) == (1, True)
    status, errors = run("evaleval colours.jsonl --limit 1 -m SMOL --no-tag-chat-roles -v -o few.inif")
    assert (status, "reading colours.jsonl" in errors) == (0, True)
    [sample] = InifDocument.load("few.inif").samples
    assert [tag.name for tag in sample.annotations] == ["generated"]
    assert run("evaleval")[0] == 2


def test_a_tables_fields_are_named_by_options(run):
    Path("t.csv").write_text("key,ask,said,gold\nq1,Six times seven?,42,42\n")
    status, errors = run("txt t.csv -m SMOL")
    assert (status, "['key', 'ask', 'said', 'gold']" in errors, "--prompt" in errors) == (1, True, True)
    assert run("txt t.csv -m SMOL --prompt ask --response said --id key --target gold") == (0, "")
    sample = InifDocument.load("t.inif.json").get_sample("q1")
    assert (tagged(sample, "generated"), sample.target) == (["42"], "42")


def test_a_batchs_two_files_make_one_document_without_a_tokenizer(run):
    write_lines(Path("in.jsonl"), [batch_input("a", "Hi")])
    write_lines(Path("out.jsonl"), [batch_output("a", chat_completion("Yes", "."))])
    assert run("txt out.jsonl in.jsonl") == (0, "")
    [sample] = InifDocument.load("out.inif.json").samples
    assert (tagged(sample, "user"), tagged(sample, "generated")) == ([" Hi"], ["Yes."])

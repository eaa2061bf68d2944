import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inif
from inif import InifDocument, cli
from inif.converters import building
from tests.chat.chats import SMOL, tokenizer
from tests.converters.inspect_logs import varied_log
from tests.converters.records import AGGREGATE, instance, legacy_document, write_lines

TEXTS = {
    "notes/a.txt": "The same five words begin, one",
    "notes/deep/B.TXT": "The same five words begin, two",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder with `TEXTS`, and give its status, output and lines of errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(building, "_QUIET_SECONDS", 1000)
    # Loading a tokenizer takes longer than any of these commands.
    monkeypatch.setattr(cli.convert, "load_tokenizer", lambda name, revision: tokenizer(name))
    for name, text in (TEXTS | {"notes/.hidden.txt": "No", "notes/c.md": "Only by glob"}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)

    def run(line):
        capsys.readouterr()
        status = cli.main(line.replace("SMOL", SMOL).split())
        output, errors = capsys.readouterr()
        return status, output, errors.splitlines()

    return run


def ids_in(path):
    return [sample.id for sample in InifDocument.load(path).samples]


def test_the_installed_command_runs_without_loading_heavy_packages():
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("inif"), "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("convert", "info", "validate", "schema"))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "inif.cli" in imported
    assert not imported & {"torch", "transformers", "pyarrow", "datasets", "inspect_ai", "anywidget"}


@pytest.mark.parametrize("kind", ["txt", "eval", "evaleval", "legacy"])
def test_help_has_an_example(run, kind):
    status, output, _ = run(f"convert {kind} --help")
    assert status == 0
    assert f"Example: inif convert {kind}" in output


def test_a_folder_of_texts_becomes_one_document(run):
    assert run("convert txt notes -m SMOL") == (0, "notes.inif.json: 2 samples, 14 tokens\n", [])
    assert ids_in("notes.inif.json") == ["a.txt", "B.TXT"]
    assert InifDocument.load("notes.inif.json").sequences


@pytest.mark.parametrize("option", ["--no-dedup", "--min-seq-length 9"])
def test_deduplication_can_be_turned_down(run, option):
    run(f"convert txt notes -m SMOL -o out/new.inif {option}")
    assert not InifDocument.load("out/new.inif").sequences


def test_inputs_go_to_a_file_each_or_together_into_one(run):
    run("convert txt notes/a.txt notes/c.md -m SMOL")
    assert (ids_in("a.inif.json"), ids_in("c.inif.json")) == (["a.txt"], ["c.md"])
    run("convert txt notes/a.txt notes --glob *.md -m SMOL -o all.json.zst")
    assert ids_in("all.json.zst") == ["a.txt", "c.md"]


def test_an_existing_file_needs_force(run):
    Path("notes.inif.json").write_text("mine")
    status, _, [error] = run("convert txt notes -m SMOL")
    assert (status, "--force" in error, Path("notes.inif.json").read_text()) == (1, True, "mine")
    assert run("convert txt notes -m SMOL --force")[0] == 0
    assert len(ids_in("notes.inif.json")) == 2


def test_logs_of_one_name_get_different_outputs_and_a_bad_one_stops_no_other(run, tmp_path):
    log = varied_log(tmp_path / "made")
    for folder in ("logs/x", "logs/y"):
        Path(folder).mkdir(parents=True)
        shutil.copy(log.location, f"{folder}/run.eval")
    Path("logs/bad.eval").write_text("not a zip")
    Path("logs/logs.json").write_text("{}")
    status, _, errors = run("convert eval logs -m SMOL -o out")
    assert status == 1
    assert [line.split(": ")[:2] for line in errors] == [
        *(["error", "logs/bad.eval"], ["warning", "logs/x/run.eval"], ["warning", "logs/y/run.eval"])
    ]
    assert len(ids_in("out/run.inif.json")) == len(ids_in("out/run-2.inif.json")) == 8
    assert "must be a folder" in run("convert eval logs -m SMOL -o one.inif")[2][0]
    output = run("info out/run.inif.json")[1]
    assert all(
        fact in output for fact in ("(stand-in)", "includes: correct × 4, incorrect × 2", "errors     2")
    )


def test_the_aggregate_is_given_or_found_beside_the_records(run):
    write_lines(Path("run_samples.jsonl"), [instance()])
    Path("run.json").write_text(json.dumps(AGGREGATE))
    Path("other.json").write_text(json.dumps(AGGREGATE | {"evaluation_id": "other"}))
    for option, expected in (("", "colours/run-1"), ("--aggregate other.json -m SMOL", "other")):
        assert run(f"convert evaleval run_samples.jsonl -f {option}")[0] == 0
        metadata = InifDocument.load("run_samples.inif.json").metadata
        assert (metadata.source_eval.eval_id, "eval_library" in metadata.source_eval.extra) == (
            expected,
            True,
        )


def test_an_old_file_is_converted_as_its_error_says_and_never_replaced(run):
    old = json.dumps(legacy_document(tokenizer(SMOL)))
    Path("old.inif.json").write_text(old)
    [error] = run("validate old.inif.json")[2]
    assert run(error.partition("with: inif ")[2])[0] == 0
    assert ids_in("old.converted.inif.json") == ["7", "b"]
    assert "is an input" in run("convert legacy old.inif.json -o old.inif.json --force")[2][0]
    assert Path("old.inif.json").read_text() == old


def test_info_and_validate_read_every_format(run):
    for name in ("a.inif", "a.json", "a.json.zst"):
        inif.example().save(name)
        assert run(f"validate {name}")[1].startswith(f"{name}: valid, 12 samples")
        assert all(
            fact in run(f"info {name}")[1] for fact in (SMOL, "landmark", "logprob", "includes_target")
        )


def test_validate_names_the_place_of_a_mistake_and_goes_on(run):
    fields = inif.example().to_dict()
    Path("good.json").write_text(json.dumps(fields))
    fields["samples"][3]["texts"][0]["end"] = 10_000
    Path("bad.json").write_text(json.dumps(fields))
    status, output, [error] = run("validate bad.json good.json")
    assert (status, output.startswith("good.json: valid")) == (1, True)
    assert error.startswith("error: bad.json: samples.3: ")


def test_the_schema_is_printed_or_written(run):
    assert json.loads(run("schema")[1]) == inif.get_schema()
    assert (run("schema -o s.json")[0], run("schema -o s.json")[0]) == (0, 1)
    assert json.loads(Path("s.json").read_text()) == inif.get_schema()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("convert txt absent.txt -m SMOL", "absent.txt: No such file"),
        ("convert txt notes", "--tokenizer"),
        ("convert txt notes -m notes/deep", "cannot be loaded"),
        ("convert txt notes -m ./absent", "no such folder"),
        ("convert txt notes -m SMOL -o out.csv", "must end in .json"),
        ("convert txt notes -m SMOL --min-seq-length 0", "--min-seq-length"),
        ("convert eval notes", "--glob"),
        ("convert eval notes/a.txt", "ends in .eval or .json"),
        ("convert evaleval notes/a.txt", "not every_eval_ever instance records"),
        ("convert legacy notes/a.txt", "not valid JSON"),
        ("convert csv notes", "No such command"),
        ("info absent.inif", "absent.inif: No such file"),
        ("validate notes/c.md", "must end in .json"),
        ("view notes/a.txt", "convert it with: inif convert txt notes/a.txt"),
    ],
)
def test_a_failure_is_one_line(run, line, cause):
    status, output, [error] = run(line)
    assert status > 0
    assert not output
    assert error.startswith("error: ")
    assert cause in error


def test_long_work_shows_progress(run, monkeypatch):
    monkeypatch.setattr(building, "_QUIET_SECONDS", 0)
    assert "Converting" in "".join(run("convert txt notes -m SMOL")[2])

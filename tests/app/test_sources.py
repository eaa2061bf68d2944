"""What `inif open` makes of its FILE and its options."""

import json
import os
import shutil
from pathlib import Path

import pytest

from inif import InifDocument, cli
from inif.app import local
from tests.app.tabs import tagged
from tests.app.test_served_file import Tab
from tests.chat.chats import SMOL, tokenizer
from tests.converters.records import instance, legacy_document, write_lines
from tests.widget.documents import cities


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Runs the command, with `work` in a tab in place of the server, and gives what `work` returned."""
    monkeypatch.chdir(tmp_path)

    def opened(arguments, work=lambda tab: tab.part("saving")):
        results = []
        monkeypatch.setattr(local, "serve", lambda file, *_, **__: results.append(work(Tab(file))))
        assert cli.main(["open", "--port=0", *arguments.split()]) == 0
        return results[0]

    return opened


def tag(tab):
    tab.tag("mine", (1, 2))


def save(tab):
    return tab.request("save")


def write_chats(name, question="Hello"):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": "Hi"}]
    Path(name).write_text(json.dumps({"messages": messages}))


def test_with_no_file_it_is_the_example_whose_edits_come_back(opened):
    assert opened("", lambda tab: tab.part("samples")["total"]) == 12
    assert os.listdir() == []
    opened("", tag)
    assert opened("", save) == "Saved example.inif"
    assert opened("", lambda tab: "mine" in tab.part("catalog")["annotations"])


def test_chats_are_converted_once_under_a_name_that_is_free(opened, capsys):
    write_chats(name := "chats.json")
    cities().save("chats.inif")
    before = {file: Path(file).read_bytes() for file in (name, "chats.inif")}
    command = f"{name} --tokenizer {SMOL}"
    opened(command, tag)
    assert f"Converted {name} to chats-2.inif." in capsys.readouterr().err
    assert opened(command, save) == "Saved chats-2.inif"
    assert f"Going on with chats-2.inif, which was made from {name}." in capsys.readouterr().err
    assert tagged("chats-2.inif", "mine") == [(1, 2)]
    assert {file: Path(file).read_bytes() for file in before} == before

    write_chats(name, "Another question")
    assert opened(f"{command} --read-only")["name"] == "chats-3.inif"
    assert not Path("chats-3.inif").exists()
    for taken in ("chats.inif", name):
        assert cli.main(["open", *command.split(), "-o", taken]) == 1


def test_the_same_command_goes_on_with_its_output(opened, capsys):
    cities().save("run.inif")
    opened("run.inif -o mine.inif", save)
    opened("run.inif -o mine.inif", tag)
    assert "Going on with mine.inif, which is a copy of run.inif." in capsys.readouterr().err
    assert cli.main(["spans", "export", "mine.inif"]) == 0
    warnings = capsys.readouterr().err
    assert "unsaved edits, which are left out" in warnings
    assert "pass --tags" in warnings

    assert opened("run.inif -o mine.inif", save) == "Saved mine.inif"
    assert cli.main(["spans", "export", "mine.inif", "--tags", "-o", "tags.jsonl"]) == 0
    rows = map(json.loads, Path("tags.jsonl").read_text().splitlines())
    assert [(it["name"], it["token_start"], it["token_end"]) for it in rows] == [("mine", 1, 2)]
    opened("-o other.inif", save)
    assert cli.main(["open", "run.inif", "-o", "other.inif"]) == 1


def test_other_kinds_get_their_own_converter(opened):
    write_lines(Path("run.jsonl"), [instance()])
    assert [opened("run.jsonl -o run.inif.json")["name"] for _ in range(2)] == ["run.inif.json"] * 2
    assert InifDocument.load("run.inif.json").metadata.source_eval.eval_id == "colours/run-1"
    old = json.dumps(legacy_document(tokenizer(SMOL)))
    Path("old.inif.json").write_text(old)
    assert opened(f"old.inif.json --model {SMOL}")["name"] == "old.inif"
    assert Path("old.inif.json").read_text() == old


def test_chats_without_a_tokenizer_say_how_to_name_one(opened, capsys):
    write_chats("chats.jsonl")
    assert cli.main(["open", "chats.jsonl", "--port=0"]) == 1
    assert "--tokenizer" in capsys.readouterr().err


def test_the_options_reach_the_view(opened):
    cities().save("run.inif")
    Path("codes.json").write_text(json.dumps({"claim": "States a fact"}))

    def review(tab):
        tab.request("label", target=tab.place((0, 1)), name="claim")
        tab.request("save")
        return tab.part("review")["unit"], tab.part("options")["model"]

    arguments = "run.inif --by ana --codebook codes.json --unit word --model some/model -o ana.inif"
    assert opened(arguments, review) == ("word", "some/model")
    assert len(InifDocument.load("ana.inif").find(within="claim", by="ana")) == 1


def test_a_store_beside_the_file_is_found_if_it_fits(opened, capsys):
    from inif_widget import Explorer

    stored = Path(__file__).parents[1] / "analysis" / "store" / "stored"
    shutil.copy(stored / "1.inif.json", "run.inif.json")
    shutil.copytree(stored / "1.store", "run.store")
    assert opened("run.inif.json", lambda tab: tab.part("options")["store"]["views"])
    assert Explorer("run.inif.json").store.path.name == "run.store"
    assert Explorer(InifDocument.load("run.inif.json")).store is None

    cities().save("run.inif")
    assert opened("run.inif", lambda tab: tab.notices)[0].startswith("run.store is not shown: ")
    assert "warning: run.store is not shown" in capsys.readouterr().err
    with pytest.warns(UserWarning, match=r"run\.store is not shown"):
        assert Explorer("run.inif").store is None

import shlex
import signal
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

from inif import InifDocument, cli
from inif.analysis import AnalysisStore
from inif.analysis.ops import workers
from tests.editor.page import Page


@pytest.fixture
def analyze(doc, model_folder, tmp_path, monkeypatch, no_added_ops):
    monkeypatch.chdir(tmp_path)
    doc.save("run.inif.json")
    return lambda options: cli.main(["analyze", "run.inif.json", "-m", model_folder, *shlex.split(options)])


def test_it_writes_resumes_and_replaces(analyze, capsys):
    np.savez("sae.npz", W_enc=np.eye(32), b_enc=np.zeros(32))
    options = "--op predictions --op sae,hidden_states --within r --set lens.top_k=2"
    options += " --set 'sae.encoders={1: sae.npz}' --set hidden_states.layers=-1"
    assert analyze(options) == analyze(options + " --parquet run.parquet") == 0
    assert capsys.readouterr().out.startswith("run.store: 3 rows of logprob, lens_top_ids, ")
    schema = AnalysisStore("run.store").schema
    assert (schema["lens_top_ids"].shape, schema["hidden_states"].labels) == ((None, 3, 2), {"layer": (2,)})
    assert pyarrow.parquet.read_table("run.parquet").num_rows == 3
    np.savez("sae.npz", W_enc=np.eye(32), b_enc=np.ones(32))
    assert analyze(options) == 1
    assert "cannot resume" in capsys.readouterr().err
    Path("ops.yaml").write_text("composite_operations: {mine: {composition: logprobs}}")
    assert analyze("--ops-from ops.yaml --op mine --force") == 0
    assert list(AnalysisStore("run.store").schema) == ["logprob"]


def test_model_commands_warn_that_unsaved_edits_are_left_out(analyze, model_folder, capsys):
    Page(InifDocument.load("run.inif.json")).tag("new", (0, 1))
    assert (
        analyze("--op logprobs") == cli.main(["lens", "run.inif.json", "-m", model_folder, "-oout.inif"]) == 0
    )
    assert capsys.readouterr().err.count("it has unsaved edits") == 2


def test_sigterm_keeps_the_old_store_and_the_finished_shards(analyze, monkeypatch, capsys):
    fill_shard, filled = workers.fill_shard, []

    def terminated_once(pipeline, draft, number, *rest):
        filled.append(number)
        if filled == [0, 1, 2]:
            signal.raise_signal(signal.SIGTERM)
        fill_shard(pipeline, draft, number, *rest)

    assert analyze("--op logprobs") == 0
    monkeypatch.setattr(workers, "fill_shard", terminated_once)
    assert analyze("--op hidden_states --shard-size 1 --force") in (130, 143)
    assert "interrupted; repeat the command without --force to resume" in capsys.readouterr().err
    assert list(AnalysisStore("run.store").schema) == ["logprob"]
    assert analyze("--op hidden_states --shard-size 1") == 0
    assert (list(AnalysisStore("run.store").schema), filled) == (["hidden_states"], [0, 1, 2, 2, 3])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--op typo", "there is no op 'typo'"),
        ("--op lens --set top_k=3", "expected OP.OPTION=VALUE"),
        ("--op lens --set attention.layers=1", "attention is not among the ops"),
        ("--op lens --set lens.layers=[1", "--set lens.layers=[1: line 1"),
        ("--op lens --set lens.layers=1,2", "options do not fit"),
        ("--op lens --within typo", "no token has the tag 'typo'"),
        ("--op lens --ops-from .", "--trust-remote-code"),
        ("--op lens -o .", "is not a store"),
        ("--op lens --parquet run.inif.json --force", "must end in .parquet"),
        ("--op sae --set 'sae.encoders={1: missing.npz}'", "missing.npz"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(analyze, capsys, options, cause):
    capsys.readouterr()
    assert analyze(options) == 1
    [line] = [line for line in capsys.readouterr().err.splitlines() if line and "Loading weights" not in line]
    assert cause in line
    assert [path.name for path in Path().iterdir()] == ["run.inif.json"]

import sys

import huggingface_hub.constants
import numpy as np
import pytest

from inif.analysis import (
    AnalysisBackend,
    AnalysisOp,
    AnalysisStore,
    ColCfg,
    Readout,
    compose,
    get_op,
    list_ops,
    load_ops,
    register_op,
    run,
)
from inif.analysis.ops import registry
from tests.analysis.store.samples import sample_of

pytestmark = pytest.mark.usefixtures("no_added_ops")

YAML = """
composite_operations:
  everything:
    composition: length.doubling
    aliases: all
    options: {factor: 3}

lengths:
  description: Größe
  implementation: steps.lengths
  aliases: [length]
  output_schema:
    length: {datasets_dtype: int64, axes: [token], intermediate_only: true}

doubling:
  implementation: steps.doubling
  input_schema:
    length: {datasets_dtype: int64, sequence_type: true}
    offset: {datasets_dtype: int64, required: false, default: 100}
  output_schema:
    doubled: {datasets_dtype: int64, axes: [token]}
"""
STEPS = """
from pathlib import Path
from .constants import FACTOR

Path(__file__).with_name("imported").touch()

def lengths(given):
    return {"length": [len(token.token) for token in given.sample.get_tokens_by_positions(given.positions)]}

def doubling(given, factor=FACTOR):
    return {"doubled": given["length"] * factor + given["offset"]}
"""
NUMBER = {"x": ColCfg("int8")}


def ops_folder(folder):
    folder.mkdir(parents=True)
    for name, text in {"ops.yaml": YAML, "steps.py": STEPS, "constants.py": "FACTOR = 2"}.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def test_ops_from_a_folder(tmp_path):
    folder = ops_folder(tmp_path / "ops")
    assert set(load_ops(folder, trust_remote_code=True)) == {"lengths", "doubling", "everything"}
    assert get_op("length") is get_op("lengths") is list_ops()["lengths"]
    assert (list(get_op("all").input_schema), list(get_op("all").output_schema)) == (
        ["offset"],
        ["length", "doubled"],
    )
    sample = sample_of(2, first=9)
    store = run(sample, "all", None, tmp_path / "a")
    assert (list(store.schema), store.doubled[0].tolist()) == (["doubled"], [109, 112])
    assert run(sample, ["length", "length.doubling"], None, tmp_path / "b").doubled[0].tolist() == [106, 108]
    assert "steps" not in sys.modules
    with pytest.raises(
        ValueError, match="op 'doubling' needs the column 'length', which no op before it writes"
    ):
        run(sample, "doubling.lengths", None, tmp_path / "c")
    (folder / "steps.py").write_text(STEPS.replace("* factor", "* -factor"))
    assert run(sample, "all", None, tmp_path / "a").doubled[0].tolist() == [91, 88]


def test_no_code_runs_without_trust_nor_on_opening(tmp_path):
    folder = ops_folder(tmp_path / "ops")
    for source in (folder, folder / "ops.yaml", "someone/ops"):
        with pytest.raises(ValueError, match="trust_remote_code=True"):
            load_ops(source)
    assert "lengths" not in list_ops()
    assert not (folder / "imported").exists()
    load_ops(folder / "ops.yaml", trust_remote_code=True)
    run(sample_of(1), "all", None, tmp_path / "store")
    (folder / "imported").unlink()
    (folder / "constants.py").write_text("FACTOR = 20")
    assert AnalysisStore(tmp_path / "store")[0]["doubled"] == 109
    assert not (folder / "imported").exists()


def test_ops_from_a_repository(tmp_path, monkeypatch):
    """The Hub's own client, offline, over a cache that holds the repository."""
    commit, repository = "a1" * 20, tmp_path / "models--someone--ops"
    ops_folder(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "v1").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    ops = load_ops("someone/ops", trust_remote_code=True, revision="v1")
    assert ops["lengths"].origin == ("someone/ops", commit)
    assert run(sample_of(1), "all", None, tmp_path / "store").doubled == [109]
    with pytest.raises(ValueError, match="nor a repository that can be fetched"):
        load_ops("someone/else", trust_remote_code=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_only_combines_ops_needs_no_trust(encoding, tmp_path):
    text = "\r\ncomposite_operations:\r\n mine:\r\n  description: Größe\r\n  composition: [logprob, lens]\r\n"
    (tmp_path / "OPS.YML").write_bytes(text.encode(encoding))
    op = load_ops(tmp_path / "OPS.YML")["mine"]
    assert (op.description, [stage.name for stage in op.stages]) == ("Größe", ["logprobs", "logit_lens"])
    assert op.required_capabilities == ("logits", "hidden_states")


PLAIN = "{implementation: a.b, output_schema: {x: {datasets_dtype: int8}}}"
BOMB = "a: &0 [1, 1, 1, 1]\n" + "".join(f"b{at}: &{at + 1} [*{at}, *{at}, *{at}]\n" for at in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it declares no ops"),
        ("a:\n\tb: 1", "line 2: "),
        (f"a: {PLAIN}\na: {PLAIN}", "line 2: 'a' is given twice"),
        ("a: !!python/object/apply:print [1]", "line 1: could not determine a constructor"),
        (BOMB, "more than 100,000 values"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("a: {implementation: a.b}", "op 'a': output_schema: Field required"),
        ("a: {implementation: a.b, output_schema: {}, alias: c}", "op 'a': alias: there is no such field"),
        (
            "a: {implementation: a.b, output_schema: {x: {}}}",
            "op 'a': column 'x': datasets_dtype: Field required",
        ),
        (f"a.b: {PLAIN}", "without dots"),
        (f"lens: {PLAIN}", "'lens' is the name of a native op"),
        (
            f"a: {PLAIN}\ncomposite_operations: {{b: {{composition: a, aliases: a}}}}",
            "'a' names both 'a' and 'b'",
        ),
        ("composite_operations: {a: {composition: b}, b: {composition: a}}", "is composed of itself"),
        ("composite_operations: {a: {composition: lens.typo}}", "there is no op 'typo'"),
        (
            f"a: {PLAIN}\nb: {PLAIN.replace('int8', 'bool')}\n"
            "composite_operations: {c: {composition: a.b}}",
            "op 'c': ops 'a' and 'b' declare the column 'x' differently",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_file_is_named_and_registers_nothing(text, cause, tmp_path):
    (tmp_path / "ops.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"ops\.yaml: .*{cause}"):
        load_ops(tmp_path / "ops.yaml", trust_remote_code=True)
    assert registry._added == {}


def test_an_own_op_reads_the_shared_pass_and_the_model(doc, model, tmp_path):
    def halved(given):
        assert not given.model.training
        states = given["hidden_states"]
        states /= 2
        return {"half": states[:, 0], "words": given.tokenizer.decode(given.ids)}

    outputs = {"half": ColCfg("float32", axes=("token", "width")), "words": ColCfg("string")}
    states = get_op("hidden_states", layers=[1])
    register_op(AnalysisOp("halved", halved, outputs, input_schema=states.output_schema))
    both = run(doc, [states, "halved"], model, tmp_path / "both")
    own = run(doc, [states.unstored(), "halved"], model, tmp_path / "own")
    assert (list(own.schema), own.words[1]) == (["half", "words"], "tiny")
    np.testing.assert_array_equal(own.array("half", 0) * 2, both.array("hidden_states", 0)[:, 0])


def test_capabilities_come_from_the_model_or_a_backend(doc, model, tmp_path):
    class Tracer(AnalysisBackend):
        capabilities = ("attribution",)

    op = AnalysisOp(
        "traced", lambda given: {"x": 1}, NUMBER, required_capabilities=["attention", "attribution"]
    )
    with pytest.raises(ValueError, match="op 'traced': it needs the capability 'attribution'; neither Llama"):
        run(doc, op, model, tmp_path)
    assert run(doc, op, model, tmp_path, backend=Tracer()).scalars("x") == [1] * 4


def test_failures_name_the_op_and_the_sample(tmp_path):
    with pytest.raises(ZeroDivisionError) as caught:
        run(sample_of(1), AnalysisOp("own", lambda given: 1 / 0, NUMBER), None, tmp_path / "a")
    assert caught.value.__notes__ == ["in op 'own', on sample 'a'"]
    with pytest.raises(ValueError, match="op 'own': sample 'a': column 'x': expected one value"):
        run(sample_of(1), AnalysisOp("own", lambda given: {"x": [1]}, NUMBER), None, tmp_path / "a")
    with pytest.raises(ValueError, match=r"op 'own': its implementation 'no\.such' cannot be imported"):
        run(sample_of(1), AnalysisOp("own", "no.such", NUMBER), None, tmp_path / "c")
    with pytest.raises(ValueError, match="declare the column 'logprob' differently"):
        compose(
            "both", [get_op("logprobs"), AnalysisOp("own", print, {}, input_schema={"logprob": NUMBER["x"]})]
        )


def test_a_readout_of_ones_own_joins_the_pass(doc, model, tmp_path):
    class Norms(Readout):
        def __init__(self, model, layer):
            self.outputs = [layer]

        def read(self, activations, targets):
            return activations.outputs[self.outputs[0]].norm(dim=-1).tolist()

        def values(self, results, positions, length):
            return {"norm": results}

    op = AnalysisOp("norms", Norms, {"norm": ColCfg("float32", axes=("token",))}).with_options(layer=1)
    for _ in ("written", "resumed"):
        store = run(doc, [op, "hidden_states"], model, tmp_path, within="r")
    np.testing.assert_allclose(store.norm[0], store.hidden_states[0][:, 1].norm(dim=-1), rtol=1e-5)

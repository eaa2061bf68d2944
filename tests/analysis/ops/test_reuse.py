"""Which rows a run keeps, which it computes afresh, and which it leaves alone."""

import copy
import json

import numpy as np
import peft
import pytest
import torch

from inif.analysis import AnalysisOp, AnalysisStore, ColCfg, get_op, load_model, load_ops, run
from tests.analysis.store.samples import sample_of

NUMBER = {"x": ColCfg("int8")}


class Probe:
    """An op that reads what nobody else can see, and may be interrupted at a sample."""

    def __init__(self, path):
        self.scale, self.stop, self.calls, self.path = 1, None, [], path
        self.samples = [sample_of(2, name) for name in "abc"]

    def __call__(self, given, factor=1):
        if given.sample.id == self.stop:
            raise KeyboardInterrupt
        self.calls.append(given.sample.id)
        return {"x": self.scale * factor + len(given.sample.annotations)}

    def run(self, version=None, overwrite=False, **options):
        op = AnalysisOp("probe", self, NUMBER, version=version, options=options)
        return run(self.samples, op, None, self.path, shard_size=1, overwrite=overwrite).scalars("x")

    def interrupt(self, *arguments, **options):
        self.stop = "c"
        with pytest.raises(KeyboardInterrupt):
            self.run(*arguments, **options)
        self.stop, self.calls = None, []


@pytest.fixture
def probe(tmp_path):
    return Probe(tmp_path)


def test_without_a_version_it_is_computed_afresh(probe):
    assert probe.run() == probe.run() == [1, 1, 1]
    probe.scale = 2
    assert (probe.run(), probe.run(factor=3)) == ([2, 2, 2], [6, 6, 6])
    probe.samples[0].annotate("tag", [(0, 1)])
    assert probe.run() == [3, 2, 2]
    assert len(list(probe.path.iterdir())) == 3 + 3


@pytest.mark.parametrize("was_finished", [False, True])
@pytest.mark.parametrize(("before", "after"), [(None, None), (1, 2), (None, 1), (1, None)])
def test_an_interrupt_never_mixes_old_and_new(before, after, was_finished, probe):
    if was_finished:
        probe.run(0)
    probe.scale = 2
    probe.interrupt(before)
    assert AnalysisStore(probe.path, partial=True).scalars("x") == ([1, 1, 1] if was_finished else [2, 2])
    probe.scale = 3
    assert probe.run(after) == [3, 3, 3]


def test_a_version_resumes_and_keeps_rows_until_what_it_sees_changes(probe):
    probe.interrupt("1")
    assert (probe.run("1"), probe.run("1"), probe.calls) == ([1, 1, 1], [1, 1, 1], ["c"])
    probe.samples[1].annotate("tag", [(0, 1)])
    assert probe.run("1") == [1, 2, 1]
    with pytest.raises(ValueError, match="other options"):
        probe.run("1", factor=2)
    probe.interrupt("1", overwrite=True, factor=2)
    assert AnalysisStore(probe.path).scalars("x") == [1, 2, 1]
    assert (probe.run("1", factor=2), probe.calls) == ([2, 3, 2], ["c"])


def test_the_rows_of_other_tokens_or_ops_are_not_replaced_unasked(probe):
    probe.run()
    with pytest.raises(ValueError, match=r"other ops \(probe\)"):
        run(probe.samples, AnalysisOp("other", probe, NUMBER), None, probe.path)
    probe.samples[0].tokens[0].id = 9
    with pytest.raises(ValueError, match="other samples or positions"):
        probe.run()


def test_a_store_with_a_hash_of_the_code_is_computed_afresh(probe):
    probe.run()
    manifest = json.loads((probe.path / "inif_store.json").read_text())
    manifest["run"]["ops"] = [{"name": "probe", "options": {}, "weights": "", "code": "39d2"}]
    del manifest["run"]["tokens"]
    (probe.path / "inif_store.json").write_text(json.dumps(manifest))
    probe.scale = 2
    assert probe.run() == [2, 2, 2]


@pytest.mark.usefixtures("no_added_ops")
def test_an_op_in_yaml_follows_its_code_unless_it_has_a_version(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    (tmp_path / "ops" / "helpers").mkdir(parents=True)
    (tmp_path / "ops" / "steps.py").write_text("from .helpers.a import X\ndef own(given): return {'x': X}")

    def result(value, version="null"):
        (tmp_path / "ops" / "helpers" / "a.py").write_text(f"X = {value}")
        fields = (
            f"implementation: steps.own, version: {version}, output_schema: {{x: {{datasets_dtype: int8}}}}"
        )
        (tmp_path / "ops" / "ops.yaml").write_text(f"own: {{{fields}}}")
        load_ops(tmp_path / "ops", trust_remote_code=True)
        return run(sample_of(1), "own", None, tmp_path / "store").scalars("x")[0]

    assert [result(1), result(2), result(3, 1), result(4, 1), result(5, 2)] == [1, 2, 3, 3, 5]
    with pytest.raises(ValueError, match=r"some text or a whole number, not 1\.1"):
        result(6, "1.10")


def swap_rows(model):
    weight = model.get_input_embeddings().weight.data
    weight[[970, 971]] = weight[[971, 970]]


def swap_columns(model):
    model.lm_head.weight.data[:, [1, 2]] = model.lm_head.weight.data[:, [2, 1]]


@pytest.mark.parametrize(
    "change",
    [
        swap_rows,
        swap_columns,
        lambda model: setattr(model.config, "sliding_window", 20),
        lambda model: model.model.layers[0].register_forward_hook(lambda _, __, output: output * 1.001),
    ],
)
def test_a_model_that_changed_slightly_does_not_get_the_old_rows(change, tiny, tokenizer, doc, tmp_path):
    model = load_model(tiny("mistral"), tokenizer)
    run(doc, "logprobs", model, tmp_path)
    change(model.model)
    with pytest.raises(ValueError, match="another model"):
        run(doc, "logprobs", model, tmp_path)


def test_a_model_with_hooks_is_run_afresh(tiny, tokenizer, doc, tmp_path):
    model, shift = tiny(), [0.0]
    model.model.layers[0].register_forward_hook(lambda _, __, output: output + shift[0])
    op = get_op("hidden_states", layers=0)
    before = run(doc, op, model, tmp_path, tokenizer=tokenizer).hidden_states[0]
    shift[0] = 0.01
    after = run(doc, op, model, tmp_path, tokenizer=tokenizer).hidden_states[0]
    np.testing.assert_allclose(after - before, 0.01, atol=1e-4)


def test_switching_an_adapter_off_makes_another_model(tiny, tokenizer, doc, tmp_path):
    adapted = peft.get_peft_model(tiny(), peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False))
    for name, weight in adapted.named_parameters():
        weight.data *= 1e-3 if "lora_B" in name else 1
    for _ in ("written", "resumed"):
        run(doc, "logprobs", adapted, tmp_path, tokenizer=tokenizer)
    with adapted.disable_adapter(), pytest.raises(ValueError, match="another model"):
        run(doc, "logprobs", adapted, tmp_path, tokenizer=tokenizer)


def test_offloaded_weights_count_too(tiny, tokenizer, doc, tmp_path):
    import accelerate

    model = tiny()
    run(doc, "logprobs", model, tmp_path, tokenizer=tokenizer)
    same, other = copy.deepcopy(model), copy.deepcopy(model)
    swap_rows(other)
    for each in (same, other):
        accelerate.cpu_offload(each, torch.device("cpu"))
    run(doc, "logprobs", same, tmp_path, tokenizer=tokenizer)
    with pytest.raises(ValueError, match="another model"):
        run(doc, "logprobs", other, tmp_path, tokenizer=tokenizer)

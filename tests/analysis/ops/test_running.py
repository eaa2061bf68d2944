import copy
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pytest
import torch
import transformers
from distributed import Client, LocalCluster

from inif.analysis import (
    AnalysisOp,
    AnalysisStore,
    ColCfg,
    analysis_store_generator,
    dataset_features_and_format,
    generate_analysis_dataset,
    get_op,
    load_model,
    run,
)
from inif.analysis.ops import plan
from tests.analysis.store.samples import assert_same, sample_of

ENCODER = {"W_enc": np.eye(32), "b_enc": np.zeros(32)}
EVERY_OP = ["predictions.hidden_states.attention", get_op("sae", encoders={1: ENCODER})]
KILLED = """
import os, signal, sys
import inif.analysis

def progress(done, total):
    if done and len([name for name in os.listdir("store") if name.startswith("data")]) == 2:
        os.kill(os.getpid(), signal.SIGKILL)

doc = inif.InifDocument.load("doc.inif")
inif.analysis.run(doc, "predictions", sys.argv[1], "store", shard_size=1, progress=progress)
"""


def files_of(store):
    return {path.name: path.read_bytes() for path in store.path.iterdir() if path.name != "state.json"}


def test_a_killed_run_loses_only_the_shard_in_progress(doc, model_folder, tmp_path):
    doc.save(tmp_path / "doc.inif")
    assert (
        subprocess.run([sys.executable, "-c", KILLED, model_folder], cwd=tmp_path).returncode
        == -signal.SIGKILL
    )
    folder = tmp_path / "store"
    assert list(folder.glob(".data-00002.*"))
    with pytest.raises(ValueError, match="unfinished, with 2 of 4 shards"):
        AnalysisStore(folder)
    with pytest.raises(FileNotFoundError):
        datasets.load_from_disk(folder)
    assert AnalysisStore(folder, partial=True).sample_ids == [sample.id for sample in doc.samples[:2]]
    kept = {path: path.stat().st_ino for path in folder.glob("data-*")}
    told = []
    resumed = run(doc, "predictions", model_folder, folder, progress=lambda *counts: told.append(counts))
    lengths = [len(sample.tokens) for sample in doc.samples]
    assert (told[1], told[-1]) == ((sum(lengths[:2]), sum(lengths)), (sum(lengths), sum(lengths)))
    assert {path: path.stat().st_ino for path in kept} == kept
    assert files_of(resumed) == files_of(
        run(doc, "predictions", model_folder, tmp_path / "whole", shard_size=1)
    )


def test_two_dask_workers_give_the_same_store(doc, model_folder, tmp_path):
    def norms(given):
        return {"norm": np.linalg.norm(given["hidden_states"][:, 0], axis=1)}

    def worker_state():
        from inif.analysis.ops.workers import _WORKER

        return id(_WORKER._model) if _WORKER._model else None

    inputs = get_op("hidden_states").output_schema
    ops = [
        *EVERY_OP,
        AnalysisOp("norms", norms, {"norm": ColCfg("float32", axes=("token",))}, input_schema=inputs),
    ]
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "local_directory": tmp_path}
    # Without a dashboard the scheduler still answers HTTP, by default on a fixed port.
    settings |= {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        options = {"shard_size": 1, "executor": client.get_executor()}
        spread = run(doc, ops, model_folder, tmp_path / "spread", **options)
        models = client.run(worker_state)
        run(doc, "logprobs", model_folder, tmp_path / "again", **options)
        assert len(models) == 2
        assert all(models.values())
        assert client.run(worker_state) == models
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # As in Dask's workers, so that sums are taken in the same order.
    try:
        assert files_of(spread) == files_of(run(doc, ops, model_folder, tmp_path / "here", shard_size=1))
    finally:
        torch.set_num_threads(threads)


def test_workers_refuse_a_model_that_is_not_the_named_one(doc, model, model_folder, tmp_path):
    loaded = transformers.AutoModelForCausalLM.from_pretrained(model_folder)
    with ThreadPoolExecutor(2) as executor:
        assert len(run(doc, "logprobs", loaded, tmp_path / "same", executor=executor, shard_size=1)) == 4
        loaded.model.layers[0].register_forward_hook(lambda _, __, output: -output)
        with pytest.raises(
            ValueError, match="differs from that in its weights, precision, adapters or hooks"
        ):
            run(doc, "logprobs", loaded, tmp_path / "steered", executor=executor)
        with pytest.raises(ValueError, match="save it and pass its folder"):
            run(doc, "logprobs", model, tmp_path / "nameless", executor=executor)


def test_only_the_same_run_resumes(doc, model, tokenizer, tmp_path):
    ops = ["logprobs", get_op("sae", encoders={1: ENCODER})]
    before = files_of(store := run(doc, ops, model, tmp_path))
    tuned = copy.deepcopy(model.model)
    tuned.lm_head.weight.data[123, 7] += 1e-3
    for change, cause in [
        ({"model": load_model(tuned, tokenizer)}, r"another model \(LlamaForCausalLM, with other weights"),
        ({"ops": "logprobs"}, r"other ops \(logprobs, sae_latents\)"),
        ({"ops": [ops[0], get_op("sae", encoders={1: ENCODER | {"b_enc": np.ones(32)}})]}, "other options"),
        ({"within": "r"}, "other samples or positions"),
        ({"source": doc.samples[:2]}, "other samples or positions"),
    ]:
        with pytest.raises(ValueError, match=f"{cause}.*cannot resume"):
            run(**{"source": doc, "ops": ops, "model": model, "path": tmp_path} | change)
    assert files_of(store) == before
    doc.annotate("new", [(0, 1)])
    (tmp_path / "data-00000.arrow").unlink()
    (tmp_path / "data-00000.arrow").write_bytes(before["data-00000.arrow"][:-100])
    assert files_of(run(doc.deduplicate_sequences(), ops, model, tmp_path)) == before
    assert list(run(doc, "logprobs", model, tmp_path, overwrite=True).schema) == ["logprob"]


@pytest.mark.parametrize("name", ["dataset_info.json", "state.json"])
def test_the_same_call_mends_what_datasets_reads(name, tmp_path):
    op = AnalysisOp("own", lambda given: {"x": 7}, {"x": ColCfg("int8")}, version=1)
    run(sample_of(1), op, None, tmp_path)
    (tmp_path / name).write_text('{"cut": ')
    run(sample_of(1), op, None, tmp_path)
    assert list(datasets.load_from_disk(tmp_path)["x"]) == [7]


def test_a_shard_that_was_copied_over_another_is_noticed(tmp_path):
    samples = [sample_of(1).model_copy(update={"id": name}) for name in "ab"]
    op = AnalysisOp("own", lambda given: {"x": 7}, {"x": ColCfg("int8")})
    run(samples, op, None, tmp_path, shard_size=1)
    (tmp_path / "data-00001.arrow").write_bytes((tmp_path / "data-00000.arrow").read_bytes())
    with pytest.raises(ValueError, match="two of its rows"):
        AnalysisStore(tmp_path).check(samples)


def test_an_option_need_not_be_picklable(tmp_path):
    op = AnalysisOp("own", lambda given, numbers: {"x": next(numbers)}, {"x": ColCfg("int8")})
    assert run(sample_of(1), op.with_options(numbers=(n for n in [7])), None, tmp_path).scalars("x") == [7]


def test_memory_does_not_grow_with_the_samples(model, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_SHARD_BYTES", 1 << 21)
    tokens = [{"token": model.label(70), "id": 70}] * 150

    def peak(count):
        samples = [sample_of(0, str(number)).model_copy(update={"tokens": tokens}) for number in range(count)]
        tracemalloc.start()
        store = run(samples, "attention", model, tmp_path / str(count))
        bytes_held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(store) == count
        return bytes_held

    assert peak(30) < 1.2 * peak(3)


def test_the_generator_route_gives_the_same_rows(doc, model, tmp_path):
    store = run(doc, EVERY_OP, model, tmp_path / "store", within="r")
    generated = generate_analysis_dataset(doc, EVERY_OP, model, within="r")
    assert generated.features == store.dataset.features
    wrapped = AnalysisStore(generated)
    for row in range(len(store)):
        for name, value in store.arrays(row).items():
            assert_same(generated[row][name], value)
            assert_same(wrapped.array(name, row), value)
    assert len(generate_analysis_dataset(doc.samples[:1], EVERY_OP, model, cache_dir=tmp_path / "cache")) == 1
    rows = analysis_store_generator(doc, "logprobs", model)
    assert list(next(rows)) == list(dataset_features_and_format(rows.schema)[0])
    wrong = AnalysisOp("wrong", lambda given: {"x": 0.5}, {"x": ColCfg("int8")})
    with pytest.raises(ValueError, match="column 'x': expected int8, not floats"):
        generate_analysis_dataset(doc, wrong, None)

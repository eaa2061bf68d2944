"""Runs on each device and in each precision, and runs that do not fit. A missing GPU's tests are skipped."""

import random
import weakref

import numpy as np
import pytest
import torch

from inif.analysis import add_logit_lens, add_logprobs, load_model
from inif.analysis.model import forward, lens_statistics
from inif.analysis.model.loading import ModelMemoryError
from inif.base.model import collection_paused
from inif.converters.text import from_token_ids
from tests.analysis.oracle import assert_logprobs_match, assert_matches, assert_tracked, plain_logprobs

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def rows_of(*lengths, shared=0):
    rng = random.Random(0)
    stem = rng.choices(range(1, 250), k=shared)
    return [stem + rng.choices(range(1, 250), k=length) for length in lengths]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_statistics_are_those_of_the_models_logits_in_float64(tiny, tokenizer, monkeypatch, device, dtype):
    monkeypatch.setattr(lens_statistics, "_CACHED_LOGITS", 20_000)
    monkeypatch.setattr(lens_statistics, "_GPU_LOGITS", 20_000)
    # One sample in one pass rounds as the plain computation does.
    model, [sample] = tiny().to(device, dtype), from_token_ids(rows_of(40), tokenizer).samples
    add_logit_lens(sample, model, tokenizer=tokenizer, top_k=3, track=[7, 999])
    add_logprobs(sample, model, tokenizer=tokenizer)
    assert_matches(sample, model, top_k=3, tracked=[7, 999])
    assert_tracked(sample, plain_logprobs(model, [token.id for token in sample.tokens]), [7, 999])
    assert_logprobs_match(sample, model)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["gpt2", "gemma2"])
def test_batches_chunks_prefixes_and_targets_on_each_device(tiny, tokenizer, monkeypatch, kind, device):
    monkeypatch.setattr(forward, "step_scale", lambda _: 1 / 32)
    rows = [row + tokenizer.encode("\n") for row in rows_of(2, 3, 20, shared=20)]
    model, doc = tiny(kind).to(device), from_token_ids(rows, tokenizer)
    for sample, target in zip(doc.samples, "cab", strict=True):
        sample.target = target
    add_logit_lens(doc, model, tokenizer=tokenizer, track="target")
    add_logprobs(doc, model, tokenizer=tokenizer)
    for sample, row in zip(doc.samples, rows, strict=True):
        assert_matches(sample, model, tracked=tokenizer.encode(sample.target))
        assert_tracked(sample, plain_logprobs(model, row), tokenizer.encode(sample.target))
        assert_logprobs_match(sample, model)


@pytest.mark.parametrize("device", DEVICES)
def test_autocast_does_not_reach_the_statistics(tiny, tokenizer, device):
    model = tiny().to(device, torch.bfloat16)
    [sample] = from_token_ids(rows_of(20), tokenizer).samples
    with torch.autocast(device, torch.bfloat16):
        add_logit_lens(sample, model, tokenizer=tokenizer)
        assert_matches(sample, model)


def limited(monkeypatch, holder, name, fits):
    """Makes a method run out of memory, after it has done its work, unless its first argument fits."""
    usual = getattr(holder, name)

    def method(given, *rest, **named):
        result = usual(given, *rest, **named)
        if not fits(given):
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return result

    monkeypatch.setattr(holder, name, method)


@pytest.mark.parametrize("whole", [False, True])
def test_a_run_that_does_not_fit_goes_on_in_smaller_steps(tiny, tokenizer, monkeypatch, whole):
    model, seen, reads = load_model(tiny(), tokenizer), [], iter(range(10**6))
    doc = from_token_ids(rows_of(9, 10, 11, 12, 13, 14, 75, shared=75), tokenizer)
    limited(monkeypatch, model, "part", lambda ids: ids.numel() <= 40)
    # This one strikes when a part of a pass has been handed out and reported.
    monkeypatch.setattr(forward, "_READ_STATES", 96)
    limited(monkeypatch, model.anatomy, "narrow_logits", lambda _: next(reads) != 2)
    if whole:
        monkeypatch.setattr(model, "longest_in_parts", lambda: 0)
    add_logit_lens(doc, model, progress=lambda *both: seen.append(both))
    for sample in doc.samples[::3]:
        assert_matches(sample, model.model)
    assert seen == sorted(seen)
    assert seen[-1] == (len(doc.find(where='has("logit_lens")')),) * 2


def test_the_states_of_a_failed_step_are_freed_before_the_next_try(tiny, tokenizer, monkeypatch):
    model, states, held = load_model(tiny(), tokenizer), [], []
    part = model.part

    def watched(*given, **named):
        held.extend(ref() is not None for ref in states)
        activations, past = part(*given, **named)
        states.append(weakref.ref(activations.normed))
        return activations, past

    monkeypatch.setattr(model, "part", watched)
    limited(monkeypatch, model.anatomy, "narrow_logits", lambda normed: len(normed) < 100)
    with collection_paused():
        add_logprobs(from_token_ids(rows_of(200), tokenizer), model)
    assert len(states) > 3
    assert not any(held)


def test_a_sample_that_never_fits_is_an_error_and_the_finished_ones_are_kept(tiny, tokenizer, monkeypatch):
    model, doc = load_model(tiny(), tokenizer), from_token_ids([[1] * 10, [2] * 99], tokenizer)
    limited(monkeypatch, model, "part", lambda ids: (ids != 2).any())
    with pytest.raises(ModelMemoryError, match="not enough memory"):
        add_logprobs(doc, model)
    assert [sample.get_extras("logprob").count() for sample in doc.samples] == [9, 0]


@needs_gpu
@pytest.mark.parametrize("verb", [add_logprobs, add_logit_lens])
def test_a_gpu_that_really_runs_out_gives_the_same_values(tiny, tokenizer, verb):
    model = tiny(intermediate_size=16_384, initializer_range=0.05).cuda()
    model.resize_token_embeddings(100_000, mean_resizing=False)
    model, rows, seen = load_model(model, tokenizer), rows_of(*[200] * 10, 1500), []
    free, tight = (from_token_ids(rows, tokenizer) for _ in range(2))
    verb(free, model)
    torch.cuda.empty_cache()
    failures, total = torch.cuda.memory_stats()["num_ooms"], torch.cuda.mem_get_info()[1]
    try:
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**27) / total)
        verb(tight, model, progress=lambda *both: seen.append(both))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1]
    for one, other in zip(free.samples, tight.samples, strict=True):
        np.testing.assert_allclose(numbers(one), numbers(other), rtol=1e-3)


def numbers(sample):
    lenses = filter(None, sample.get_extras("logit_lens").tolist())
    by_layer = [layer["target_prob"] for lens in lenses for layer in lens.values() if "target_prob" in layer]
    return by_layer or sample.get_extras("logprob").tolist()[1:]

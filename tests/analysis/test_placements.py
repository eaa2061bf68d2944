"""Each verb gives on a GPU, and in half precision, what it gives on the processor in float32."""

from tempfile import mkdtemp

import numpy as np
import pytest
import torch

from inif.analysis import (
    Ablate,
    Patch,
    Steer,
    add_logprobs,
    branch,
    direct_attribution,
    direction,
    fit_lens,
    from_prompt,
    get_op,
    load_model,
    patch,
    resample,
    run,
    suggest,
)
from inif.converters.text import from_token_ids
from tests.analysis.model.interventions.by_hand import vector
from tests.analysis.model.test_devices import needs_gpu, rows_of

ANSWERS = {"answer": 7, "against": 8}


def logprobs(doc, model):
    add_logprobs(doc, model)
    return np.concatenate([sample.get_extras("logprob").tolist()[1:] for sample in doc.samples])


def intervened(doc, model):
    changes = [
        Steer(vector(), layer=0, scale=0.1, at="marked"),
        Ablate(layer=1, head=2, mean_over=doc),
        Ablate(layer=1, part="mlp", direction=vector()),
        Patch(doc.samples[0], layer=0, part="attention"),
    ]
    return logprobs(doc, model.with_interventions(*changes))


def stored(op):
    def values(doc, model):
        store = run(doc, op, model, mkdtemp(dir="."))
        return np.concatenate([np.ravel(row) for row in store[op]])

    return values


def fitted(kind, **options):
    """What the lens changes in the divergence of each layer, so that a fit which does nothing would show."""

    def gains(doc, model):
        lens = fit_lens(doc, model, kind=kind, **options)
        store = run(doc, ["lens", get_op("lens", lens=lens, name="own")], model, mkdtemp(dir="."))
        return np.stack(store["own_kl"]) - np.stack(store["lens_kl"])

    return gains


def ids_of(samples):
    return [[token.id for token in sample.tokens] for sample in samples]


NUMBERS = {
    "interventions": intervened,
    "direction": lambda doc, model: direction(doc, "marked", layer=1, model=model),
    "patch by layer": lambda doc, model: patch(*doc.samples[:2], model, **ANSWERS).values,
    "patch by head": lambda doc, model: patch(*doc.samples[:2], model, **ANSWERS, over="head").values,
    "attribution": lambda doc, model: direct_attribution(doc, model, **ANSWERS).values,
    "hidden states": stored("hidden_states"),
    "attention": stored("attention"),
    "MLP outputs": stored("mlp_outputs"),
    "Jacobian lens": fitted("jacobian"),
    "tuned lens": fitted("tuned", steps=2),
}
CHOICES = {
    "from_prompt": lambda _, model: ids_of(
        from_prompt("import", model.with_interventions(Steer(vector(), layer=0)), max_new_tokens=6).samples
    ),
    "branch": lambda doc, model: ids_of([branch(doc.samples[0], 4, model, token=9, max_new_tokens=6)]),
    "resample": lambda doc, model: ids_of(resample(doc.find(tag="marked"), model, n=3, max_new_tokens=6)),
    "suggest": lambda doc, model: suggest(doc, "marked", model=model, unit="token")[:3].texts,
}


@pytest.fixture
def result(tiny, tokenizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path))

    def of(verb, device="cpu", dtype=torch.float32):
        doc = from_token_ids(rows_of(*[12] * 4, shared=18), tokenizer, deduplicate=False)
        for sample in doc.samples:
            sample.annotate("marked", [(20, 23)])
        return verb(doc, load_model(tiny(initializer_range=0.1).to(device, dtype), tokenizer))

    return of


@pytest.mark.parametrize(
    ("device", "dtype", "tolerance"),
    [
        ("cpu", torch.bfloat16, 0.1),
        pytest.param("cuda", torch.bfloat16, 0.1, marks=needs_gpu),
        pytest.param("cuda", torch.float16, 0.02, marks=needs_gpu),
        pytest.param("cuda", torch.float32, 1e-3, marks=needs_gpu),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_differ_only_by_rounding(result, name, device, dtype, tolerance):
    usual, placed = result(NUMBERS[name]), result(NUMBERS[name], device, dtype)
    assert np.linalg.norm(usual) > 0
    assert np.linalg.norm(placed - usual) <= tolerance * np.linalg.norm(usual)


@needs_gpu
@pytest.mark.parametrize("name", CHOICES)
def test_a_gpu_makes_the_same_choices(result, name):
    assert result(CHOICES[name], "cuda") == result(CHOICES[name])

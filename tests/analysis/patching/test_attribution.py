"""Direct attribution equals the sums written out by hand, and adds up to the model's logit difference."""

import accelerate
import numpy as np
import pytest
import torch

from inif.analysis import Ablate, Steer, compare, direct_attribution, load_model
from inif.converters.text import from_token_ids
from tests.analysis.families import FAMILIES

IDS = [5, 6, 7, 8, 9, 10, 11]
TOKENS = {"answer": 20, "against": 21}


@pytest.fixture
def sample(tokenizer):
    return from_token_ids([IDS], tokenizer).samples[0]


def summed(parts):
    return sum(row["value"] for row in parts.table())


@torch.no_grad()
def own_difference(model):
    logits = model(torch.tensor([IDS])).logits[0, -1].float()
    return float(logits[20] - logits[21])


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "opt_post_norm"])
def test_the_parts_sum_to_the_models_difference(tiny, tokenizer, sample, name):
    model = FAMILIES[name].make(tiny)
    parts = direct_attribution(sample, model, **TOKENS, tokenizer=tokenizer)
    assert (summed(parts), parts.total) == pytest.approx((own_difference(model),) * 2, abs=1e-4)
    assert (parts.values.shape, parts.interventions) == ((3, 4), 0)
    assert np.isnan(parts.values[:, 0]).tolist() == np.isfinite(parts.mixers).tolist()


@torch.no_grad()
def test_a_model_with_post_norms_and_a_cap_equals_its_formulas(tiny, tokenizer, sample):
    model, seen = FAMILIES["gemma2"].make(tiny), {}
    parts = direct_attribution(sample, model, **TOKENS, tokenizer=tokenizer)
    block, norm = model.model.layers[1], model.model.norm
    projection, post = block.self_attn.o_proj, block.post_attention_layernorm
    for module in (projection, block.post_feedforward_layernorm, norm, model.lm_head):
        module.register_forward_hook(lambda it, given, out: seen.update({it: (given[0][0, -1], out[0, -1])}))
    total = own_difference(model)

    def gain(norm, whole):
        return (1 + norm.weight) / (whole.pow(2).mean() + norm.eps).sqrt()

    uncapped = seen[model.lm_head][1]
    reader = (model.lm_head.weight[20] - model.lm_head.weight[21]) * gain(norm, seen[norm][0])
    reader *= total / (uncapped[20] - uncapped[21])
    joined, projected = seen[projection]
    heads = (projection.weight * joined).view(32, 4, 8).sum(-1).T * gain(post, projected)
    assert parts.values[1] == pytest.approx((heads @ reader).numpy(), abs=1e-5)
    assert parts.mlps[1] == pytest.approx(float(seen[block.post_feedforward_layernorm][1] @ reader), abs=1e-5)
    assert parts.biases == 0


def test_what_an_intervention_adds_is_a_part_of_its_own(tiny, tokenizer, sample):
    model, vector = FAMILIES["gpt2"].make(tiny), torch.linspace(-2, 2, 32)
    loaded = load_model(model, tokenizer)
    parts = direct_attribution(sample, loaded.with_interventions(Steer(vector, layer=1)), **TOKENS)
    with model.transformer.h[1].register_forward_hook(lambda _, __, output: output + vector):
        assert summed(parts) == pytest.approx(own_difference(model), abs=1e-4)
    assert abs(parts.interventions) > 0.01
    ablated = direct_attribution(sample, loaded.with_interventions(Ablate(layer=2, head=3)), **TOKENS)
    assert (ablated.values[2, 3], ablated.interventions) == pytest.approx((0, 0), abs=1e-5)


@pytest.mark.parametrize("name", ["gpt2", "gemma2"])
@pytest.mark.parametrize(
    "placed",
    [
        lambda model: model.to(torch.bfloat16),
        lambda model: model.to(torch.float16),
        lambda model: accelerate.cpu_offload(model, torch.device("cpu")),
        pytest.param(
            lambda model: model.cuda(),
            marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
        ),
    ],
    ids=["bfloat16", "float16", "offloaded", "gpu"],
)
def test_any_placement_gives_the_same_parts(tiny, tokenizer, sample, placed, name):
    usual, other = (
        direct_attribution(sample, place(FAMILIES[name].make(tiny)), **TOKENS, tokenizer=tokenizer)
        for place in (lambda model: model, placed)
    )
    assert other.values == pytest.approx(usual.values, abs=0.05)


def test_what_cannot_be_split_is_refused(tiny, tokenizer, sample):
    with pytest.raises(ValueError, match=r"block 0 of \w+ is not its input plus"):
        direct_attribution(sample, FAMILIES["opt_post_norm"].make(tiny), **TOKENS, tokenizer=tokenizer)
    model = tiny()
    model.lm_head.register_forward_hook(lambda _, __, output: output * 2)
    with pytest.raises(ValueError, match="something else acts after them"):
        direct_attribution(sample, model, **TOKENS, tokenizer=tokenizer)
    with pytest.raises(ValueError, match="name the other token"):
        direct_attribution(sample, model, answer=20, against=None, tokenizer=tokenizer)


def test_prompts_are_averaged_and_each_keeps_its_row_in_a_store(tiny, tokenizer, tmp_path):
    doc, model = from_token_ids([IDS, [3, 4]], tokenizer), load_model(tiny(), tokenizer)
    both = direct_attribution(doc, model, answer=[20, 30], against=21)
    each = [
        direct_attribution(it, model, answer=n, against=21)
        for it, n in zip(doc.samples, (20, 30), strict=True)
    ]
    assert both.values == pytest.approx((each[0].values + each[1].values) / 2, abs=1e-5)
    [top] = both.top(1)
    assert abs(top["value"]) == np.abs(both.values).max() == abs(both.values[top["layer"], top["head"]])
    store = both.to_store(tmp_path / "store")
    assert store.array("direct_mlps", 1) == pytest.approx(each[1].mlps, abs=1e-5)
    [row] = compare(doc, "direct_heads(2, 1)", store=store)
    assert row["mean"] == pytest.approx(both.values[2, 1], abs=1e-5)
    assert f"they sum to {both.total:.2f}" in repr(both)

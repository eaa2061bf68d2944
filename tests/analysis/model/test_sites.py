"""The sites of a block are the modules that one would hook by hand."""

import pytest
import torch

from inif.analysis import load_model
from inif.analysis.model.sites import Site
from tests.analysis.families import FAMILIES

IDS = torch.tensor([[5, 6, 7, 8, 9], [9, 3, 4, 2, 1]])


def halved(value):
    return value / 2 if isinstance(value, torch.Tensor) else (value[0] / 2, *value[1:])


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@torch.no_grad()
def test_changing_a_site_equals_a_plain_hook(tiny, tokenizer, family):
    model = family.make(tiny)
    loaded, block = load_model(model, tokenizer), model.get_submodule(family.blocks)[1]
    assert loaded.anatomy.head_counts == loaded.attention_heads
    plain = model(IDS).logits
    paths = {"input": "", "output": "", "attention": family.attention, "mlp": family.mlp}
    for kind, path in (paths | {"heads": family.projection}).items():
        module, shapes = block.get_submodule(path), []
        with (
            module.register_forward_pre_hook(lambda _, given: halved(given))
            if kind in ("input", "heads")
            else module.register_forward_hook(lambda _, __, output: halved(output))
        ):
            expected = model(IDS).logits
        with loaded.anatomy.changing(Site(kind, 1), lambda x, to=shapes: to.append(x.shape[:-1]) or x / 2):
            assert torch.equal(model(IDS).logits, expected)
        assert shapes == [(2, 5, 4) if kind == "heads" else (2, 5)]
        assert not torch.equal(expected, plain)
    assert torch.equal(model(IDS).logits, plain)


@pytest.mark.parametrize("name", ["gpt2", "gemma2", "bloom"])
def test_half_precision_has_the_same_sites(tiny, tokenizer, name):
    full, half = (FAMILIES[name].make(tiny).to(dtype) for dtype in (torch.float32, torch.bfloat16))
    assert load_model(half, tokenizer).anatomy.layouts == load_model(full, tokenizer).anatomy.layouts


def test_a_site_that_a_model_lacks_is_a_clear_error(tiny, tokenizer):
    hybrid = load_model(FAMILIES["qwen3_5"].make(tiny), tokenizer).anatomy
    with pytest.raises(
        ValueError, match=r"layer 0 of \w+ has no attention heads .* only the layers \[1\] do"
    ):
        hybrid.locate(Site("heads", 0))
    with pytest.raises(ValueError, match="has layers 0 to 2, not 3"):
        hybrid.locate(Site("output", 3))
    with pytest.raises(ValueError, match=r"has no MLP output .* none of its layers does"):
        load_model(tiny("mamba"), tokenizer).anatomy.locate(Site("mlp", 1))

"""The embeddings and the outputs of attentions and MLPs, as columns of a store."""

import numpy as np
import pytest
import torch

from inif.analysis import get_op, run
from inif.analysis.store.rows import token_ids
from tests.analysis.families import FAMILIES

OPS = ["embeddings", "attention_outputs", "mlp_outputs", "hidden_states"]


@pytest.mark.parametrize("name", ["gpt2", "opt", "gemma2", "granite"])
@torch.no_grad()
def test_they_are_the_models_own_and_sum_to_its_states(tiny, tokenizer, doc, tmp_path, name):
    family, seen = FAMILIES[name], []
    model = family.make(tiny)
    store = run(doc, OPS, model, tmp_path / "store", tokenizer=tokenizer)
    embeddings, attention, mlps, states = (store.array(op, 2) for op in OPS)
    assert embeddings[:, None] + np.cumsum(attention + mlps, axis=1) == pytest.approx(states, abs=1e-3)
    mlp = model.get_submodule(family.blocks)[1].get_submodule(family.mlp)
    mlp.register_forward_hook(lambda _, __, output: seen.append(output.reshape(-1, 32).numpy()))
    model(torch.tensor([token_ids(doc.samples[2]).tolist()]))
    assert mlps[:, 1] == pytest.approx(seen[0] * family.settings.get("residual_multiplier", 1), abs=1e-3)


def test_only_layers_that_have_the_part_are_stored(tiny, tokenizer, doc, tmp_path):
    settings = {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 2, "mamba_d_state": 4}
    model, sample = tiny("jamba", **settings), doc.samples[1]
    store = run(sample, "attention_outputs", model, tmp_path / "one", tokenizer=tokenizer)
    assert store.schema["attention_outputs"].labels["layer"] == (1,)
    with pytest.raises(ValueError, match=r"layer 2 of \w+ has no attention output"):
        run(sample, get_op("attention_outputs", layers=[2]), model, tmp_path / "two", tokenizer=tokenizer)

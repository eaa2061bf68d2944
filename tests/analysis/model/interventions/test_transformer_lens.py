"""Against what TransformerLens's hooks gave on GPT-2; scripts/record_interventions.py says how."""

import json
from pathlib import Path

import numpy as np
import pytest

from inif.analysis import Ablate, Patch, Steer, add_logprobs, load_model
from inif.converters.text import from_texts
from tests.analysis.conftest import GPT2


def test_values_equal_those_of_transformer_lens():
    recorded = json.loads(Path(__file__).with_name("transformer_lens.json").read_text())
    model, vector = load_model(GPT2), np.sin(np.arange(768))
    sample, other = from_texts(recorded.pop("texts"), model.tokenizer).samples
    sample.annotate("middle", [(3, 10)], expanded=True)
    ours = {
        "steer": Steer(vector, layer=6, scale=2, at="middle"),
        "direction": Ablate(layer=3, direction=vector),
        "mlp": Ablate(layer=0, part="mlp", at="middle"),
        "attention mean": Ablate(layer=5, part="attention", mean_over=other, at="middle"),
        "head": Ablate(layer=9, head=9),
        "head mean": Ablate(layer=10, head=7, mean_over=other),
        "patch": Patch(other, layer=4, at="middle"),
    }
    assert len({tuple(np.round(it, 2)) for it in recorded.values()}) == len(ours)
    for name, intervention in ours.items():
        sample.remove_extras("logprob")
        add_logprobs(sample, model.with_interventions(intervention))
        assert sample.get_extras("logprob")[1:].tolist() == pytest.approx(recorded[name], abs=5e-4), name

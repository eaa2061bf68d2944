"""GPT-2's values equal those that scripts/record_patching.py recorded from TransformerLens 4.5."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from inif.analysis import TARGET, add_logit_lens, direct_attribution, load_model, patch, tabulate
from inif.analysis.model.activations import Needs
from inif.analysis.patching.products import quickened
from inif.converters.text import from_texts

RECORDED = json.loads(Path(__file__).with_name("transformer_lens.json").read_text("utf-8"))
ASKED = RECORDED["asked"]


@pytest.fixture(scope="module")
def model():
    return load_model("openai-community/gpt2")


@pytest.mark.parametrize("over", ["layer", "head"])
def test_patching_equals_transformer_lens(model, over):
    values = patch(**ASKED, model=model, over=over).values
    assert (values.T if over == "layer" else values) == pytest.approx(np.array(RECORDED[over]), abs=1e-4)


def test_direct_attribution_equals_transformer_lens(model):
    parts = direct_attribution(ASKED["clean"], model, answer=ASKED["answer"], against=ASKED["against"])
    assert parts.values.ravel() == pytest.approx(RECORDED["heads"], abs=1e-4)
    assert parts.mlps == pytest.approx(RECORDED["mlps"], abs=1e-4)


def test_torch_still_has_the_quick_products(model):
    if not torch.backends.mkldnn.is_available() or model.model.device.type != "cpu":
        pytest.skip("needs oneDNN")
    with torch.profiler.profile() as profile, model.inferring(), quickened(model):
        model.part(torch.tensor([[1, 2]]), Needs(), None, keep_past=False)
    names = {event.name for event in profile.events()}
    assert {"mkldnn::_linear_pointwise", "aten::gelu"} <= names
    assert "aten::addmm" not in names


def test_a_target_gets_its_space_and_an_answer_that_lacks_one_is_refused(model):
    [sample] = from_texts([{"text": ASKED["clean"], "target": "Mary"}], model.tokenizer).samples
    assert "' Mary' and ' John'" in repr(direct_attribution(sample, model, against=" John"))
    for slip in ({"answer": "Mary"}, {"against": "John"}):
        with pytest.raises(ValueError, match=r"finds ' (\w+)' far likelier here than '\1'"):
            patch(**ASKED | slip, model=model)
    with pytest.raises(ValueError, match=r"not one token .* reads it as \[' Kath', 'mand', 'u'\]"):
        patch(**ASKED | {"answer": " Kathmandu"}, model=model)


def test_targets_are_the_tokens_that_a_lens_follows_and_rows_of_fewer_pairs_say_so(model):
    def quiz(**cities):
        doc = from_texts(
            [{"text": f"{it} has", "target": city} for it, city in cities.items()], model.tokenizer
        )
        doc.find(where="not ends_prompt").tag("subject")
        return doc

    clean, corrupted = quiz(Iceland="Reykjavik", Japan="Tokyo "), quiz(Sweden="Stockholm", France="Paris")
    effects = patch(clean, corrupted, model, against=TARGET)
    spelled = patch(clean, corrupted, model, answer=[" Rey", " Tokyo"], against=[" Stockholm", " Paris"])
    assert np.array_equal(effects.values, spelled.values, equal_nan=True)
    assert effects.notes[-1] == "A target of several tokens counts by its first: ' Rey' of 'Reykjavik'."
    assert "subject, first (n=1)" in repr(effects)
    assert "subject, last (n=" not in repr(effects)

    add_logit_lens(ends := clean.find(where="ends_prompt"), model, track="target", layers=[-1])
    followed = [row["lens.logprob(target)"] for row in tabulate(ends, "lens.logprob(target)")]
    assert patch(clean, corrupted, model).clean == pytest.approx(np.mean(followed), abs=1e-3)
    with pytest.raises(ValueError, match="there is no such sample here"):
        direct_attribution(clean, model, against=TARGET)

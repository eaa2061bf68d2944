"""Runs through a tuned or Jacobian lens."""

import copy

import numpy as np
import pytest
import torch

from inif.analysis import TARGET, Steer, add_logit_lens, from_prompt, load_lens, load_model, run
from inif.analysis.lenses.fitted import FittedLens
from inif.analysis.lenses.maps import LensMaps
from inif.converters.text import from_texts
from inif.samples.provenance import lens_keys, maker_of, record
from tests.analysis.families import FAMILIES
from tests.analysis.model.interventions.by_hand import adding, hooked, vector
from tests.analysis.model.test_devices import DEVICES
from tests.analysis.oracle import assert_matches, plain_logprobs


def made_up(kind, layers=(0, 1), seed=0, width=32):
    """A lens, and the plain computation of it."""
    generator = torch.Generator().manual_seed(seed)
    matrices = {layer: torch.randn(width, width, generator=generator) / 4 for layer in layers}
    biases = {layer: torch.randn(width, generator=generator) for layer in layers if kind == "tuned"}

    def mapped(layer, states):
        if layer not in layers or layer == 2:
            return states
        product = states.float() @ matrices[layer].T.to(states.device)
        return (states + (product + biases[layer].to(states.device)) if biases else product).to(states)

    lens = FittedLens(LensMaps(kind, width, matrices, biases))
    return lens, lambda model, ids: plain_logprobs(model, ids, mapped)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", ["tuned", "jacobian"])
def test_earlier_layers_are_mapped_and_the_last_is_the_models_own(tiny, tokenizer, kind, device, dtype):
    model, (lens, oracle) = tiny("gpt2").to(device, dtype), made_up(kind, layers=(0, 1, 2))
    [sample] = from_texts(["import torch as it is"], tokenizer).samples
    add_logit_lens(sample, model, tokenizer=tokenizer, lens=lens)
    assert_matches(sample, model, oracle=oracle, key=f"{kind}_lens")
    maker = maker_of(sample, f"{kind}_lens")
    assert (maker.lens, maker.lens_digest, lens_keys(sample)) == (kind, lens.digest, [f"{kind}_lens"])
    assert maker.label == f"GPT2LMHeadModel through a {kind} lens"


@pytest.mark.parametrize("kind", ["tuned", "jacobian"])
def test_a_lens_maps_the_states_as_an_intervention_leaves_them(tiny, tokenizer, kind):
    family, (lens, oracle) = FAMILIES["llama"], made_up(kind)
    model = load_model(family.make(tiny), tokenizer)
    [sample] = from_texts(["import torch as it is"], tokenizer).samples
    sample.annotate("here", [(1, 3)])
    add_logit_lens(sample, model, lens=lens)
    steered = model.with_interventions(Steer(vector(), layer=0, at="here"))
    add_logit_lens(sample, steered, lens=lens, name="steered")
    assert_matches(sample, model.model, oracle=oracle, key=f"{kind}_lens")
    with hooked(model.model, family, 0, "output", adding(vector(), slice(1, 3))):
        assert_matches(sample, model.model, oracle=oracle, key="steered")
    assert sample.find(where=f"abs(steered.entropy(0) - {kind}_lens.entropy(0)) > 1e-4").starts.tolist() == [
        1,
        2,
    ]
    maker = maker_of(sample, "steered")
    assert (maker.lens_digest, list(maker.interventions)) == (lens.digest, [repr(steered.interventions[0])])
    with pytest.raises(ValueError, match="already holds"):
        add_logit_lens(sample, steered, lens=lens)


def test_layers_that_a_lens_lacks_are_left_out_and_cannot_be_asked_for(tiny, tokenizer):
    model, (lens, oracle) = load_model(tiny(), tokenizer), made_up("jacobian", layers=[1])
    sample = from_prompt("import", model, lens=lens, max_new_tokens=2)
    assert_matches(sample, model.model, layers=[1, 2], oracle=oracle, key="jacobian_lens")
    with pytest.raises(ValueError, match=r"has the layers \[1\], not 0"):
        add_logit_lens(sample, model, lens=lens, layers=[0, 1])


def test_two_lenses_never_mix_under_one_name(tiny, tokenizer, tmp_path):
    model, doc = load_model(tiny(), tokenizer), from_texts(["import torch", "return model"], tokenizer)
    (one, _), (other, _), (first, second) = made_up("jacobian"), made_up("jacobian", seed=1), doc.samples
    for name, lens in [(None, one), ("mine", one), ("plain", None), ("unrecorded", None)]:
        add_logit_lens(first, model, lens=lens, name=name)
    record(first, "unrecorded", None)
    before = copy.deepcopy(doc)
    for options, cause in [
        ({"lens": other}, "'jacobian_lens' already holds .* jacobian lens that has other maps"),
        ({"name": "mine"}, "'mine' already holds .* through a jacobian lens"),
        ({"lens": one, "name": "plain"}, "'plain' already holds"),
        ({"lens": one, "name": "unrecorded"}, "may be those of another lens"),
        ({"lens": one, "name": "logit_lens"}, "means something else"),
        ({"name": "tuned_lens"}, "means something else"),
        ({"lens": made_up("tuned", width=8)[0]}, "for another model"),
        ({"lens": "lens.pt"}, "what load_lens or fit_lens returned"),
    ]:
        with pytest.raises(ValueError, match=cause):
            add_logit_lens(second, model, **options)
    assert doc == before
    one.save(tmp_path / "lens.pt")
    add_logit_lens(second, model, lens=load_lens(tmp_path / "lens.pt"))
    assert maker_of(second, "jacobian_lens") == maker_of(first, "jacobian_lens")


@pytest.mark.parametrize("track", ["target", ["a", "b"], [TARGET, "z"]])
def test_a_store_holds_what_the_tokens_would(tiny, tokenizer, tmp_path, track):
    model, (lens, _) = load_model(tiny(), tokenizer), made_up("tuned")
    doc = from_texts(["quiz: " * 5 + ending + "\n" for ending in "xyz"], tokenizer)
    ops = ["logprobs", {"logit_lens": {"lens": lens, "track": track}}, "logit_lens"]
    if track == "target":
        with pytest.raises(ValueError, match="no target"):
            run(doc, ops, model, tmp_path / "store")
        assert not (tmp_path / "store").exists()
    # Rows are not kept for targets that have changed.
    for targets in ("abc", "cab"):
        for sample, target in zip(doc.samples, targets, strict=True):
            sample.target = target
        store = run(doc, ops, model, tmp_path / "store")
    add_logit_lens(doc, model, lens=lens, track=track)
    for row, sample in enumerate(doc.samples):
        layers = [token.tuned_lens["layer_0"]["tracking"] for token in sample.get_expanded_tokens()]
        for column, key in [("ids", "id"), ("ranks", "rank"), ("logprobs", "logprob")]:
            stored = store.array(f"tuned_lens_tracking_{column}", row)
            expected = [[entry[key] for entry in entries] for entries in layers]
            np.testing.assert_allclose(stored if column == "ids" else stored[:, 0], expected, rtol=1e-5)
    ops[1]["logit_lens"]["lens"] = made_up("tuned", seed=1)[0]
    with pytest.raises(ValueError, match="with other options or weights"):
        run(doc, ops, model, tmp_path / "store")

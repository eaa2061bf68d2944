"""A word that is typed into the chart is tracked by the model and the map that made the lens."""

import copy

import numpy as np
import pytest
import torch
import transformers

from inif.analysis import add_logit_lens, load_lens, load_model
from inif.converters.text import from_texts
from inif.view.export.lenses import Lenses
from inif_widget import Explorer
from tests.editor.page import Page
from tests.lens.made_up import store_of
from tests.widget.browser import Browser, Refused
from tests.widget.documents import flat


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")


def tiny(tokenizer, seed):
    torch.manual_seed(seed)
    config = transformers.GPT2Config(n_embd=32, n_layer=3, n_head=4, n_positions=64, initializer_range=0.3)
    return load_model(transformers.GPT2LMHeadModel(config).eval(), tokenizer)


@pytest.fixture(scope="module")
def model(tokenizer):
    return tiny(tokenizer, 0)


@pytest.fixture
def doc(tokenizer):
    doc = from_texts(["The tower is in the city of"], tokenizer)
    doc.samples[0].target = "Paris"
    return doc


@pytest.fixture
def fitted(tmp_path):
    matrices = dict(enumerate(torch.randn(2, 32, 32, generator=torch.Generator().manual_seed(0))))
    torch.save({"J": matrices, "source_layers": [0, 1], "n_prompts": 1, "d_model": 32}, tmp_path / "j.pt")
    return load_lens(tmp_path / "j.pt")


def track(browser, word, name="logit_lens"):
    return browser.request("track", target=browser.place(), name=name, word=word)


def tracked(sample, position, name="logit_lens"):
    return [it["token"] for it in sample.get_extras(name)[position]["layer_2"]["tracking"]]


def test_a_word_gets_its_exact_rank_and_the_lens_keeps_its_shape(doc, model, tokenizer):
    [sample] = doc.samples
    add_logit_lens(sample.find("tower is"), model, top_k=2, layers=[0], track=[" Rome"])
    add_logit_lens(sample.find("city"), model, top_k=3)
    before, explorer = copy.deepcopy(doc), Explorer(doc, model=model)
    browser = Browser(explorer)
    track(browser, "Paris")
    lenses = sample.get_extras("logit_lens")
    assert (~lenses.mask).nonzero()[0].tolist() == [1, 2, 5]
    assert [(len(it), len(it["layer_0"]["top_k"])) for it in lenses.compressed()] == [(2, 2), (2, 2), (3, 3)]
    assert tracked(sample, 5) == [" Rome", " Paris"]
    logits = model.model(torch.tensor([[token.id for token in sample.tokens]])).logits[0, 5]
    [paris], entry = tokenizer.encode(" Paris"), lenses[5]["layer_2"]["tracking"][1]
    assert entry["rank"] == int((logits > logits[paris]).sum()) + 1
    assert entry["logprob"] == pytest.approx(logits.log_softmax(-1)[paris].item(), abs=1e-4)
    assert track(browser, "Paris") == "That word is tracked already."

    scripted = copy.deepcopy(before)
    exec(explorer.to_script(), {"doc": scripted, "model": model})
    assert flat(scripted) == flat(doc)
    explorer.undo()
    assert flat(doc) == flat(before)


def test_the_target_stays_tracked_through_a_word_and_a_new_run(doc, model):
    add_logit_lens(doc, model, track="target")
    scripted, explorer = copy.deepcopy(doc), Explorer(doc, model=model)
    browser = Browser(explorer)
    track(browser, '"the"')
    browser.request("compute_lens", target=browser.place(), every=2)
    assert sorted(tracked(doc.samples[0], 0)) == [" Paris", "the"]
    assert len(doc.find(where="lens.rank(target) > 0")) == len(doc.find(where="position >= 0"))
    exec(explorer.to_script(), {"doc": scripted, "model": model})
    assert flat(scripted) == flat(doc)


def test_a_fitted_lens_is_tracked_only_through_its_own_map(doc, model, fitted):
    expected = copy.deepcopy(doc)
    add_logit_lens(doc, model, lens=fitted)
    add_logit_lens(expected, model, lens=fitted, track=[" Paris"])
    scripted = copy.deepcopy(doc)
    with pytest.raises(Refused, match=r"through a jacobian lens.*lenses=\[lens\]"):
        track(Browser(Explorer(doc, model=model)), "Paris", "jacobian_lens")
    assert flat(doc) == flat(scripted)
    explorer = Explorer(doc, model=model, lenses=[fitted])
    track(Browser(explorer), "Paris", "jacobian_lens")
    exec(explorer.to_script(), {"doc": scripted, "model": model, "lenses": [fitted]})
    assert flat(doc) == flat(scripted) == flat(expected)


def test_what_cannot_be_tracked_is_refused_with_the_reason(doc, model, tokenizer, tmp_path):
    add_logit_lens(doc, model)
    doc.samples[0].set_extras("theirs", [{"layer_0": " a"}], [0])
    before, browser = flat(doc), Browser(Explorer(doc, model=model))
    with pytest.raises(Refused, match=r"' Colosseum' is not one token.*' Col'"):
        track(browser, "Colosseum")
    with pytest.raises(Refused, match="nothing records which model made theirs"):
        track(browser, "Paris", "theirs")
    with pytest.raises(Refused, match="not by this explorer's"):
        track(Browser(Explorer(doc, model=tiny(tokenizer, 1))), "Paris")
    with pytest.raises(Refused, match="the store's"):
        track(Browser(Explorer(doc, model=model, store=store_of(doc, tmp_path / "s", "logit_lens"))), "Paris")
    with pytest.raises(ValueError, match="lenses must be"):
        Explorer(doc, model=model, lenses=["lens.pt"])
    assert flat(doc) == before


def test_the_grid_does_not_draw_an_earlier_target_as_the_target(doc, model):
    add_logit_lens(doc, model, track="target")
    page, [sample] = Page(doc), doc.samples

    def drawn():
        page.after_python()
        tile = page.request("tile", sample=page.key(0), start=0, layers=[2], tracked="target")
        prediction = page.request("prediction", sample=page.key(0), position=6)
        column, offsets = sample.expanded_columns().extras["logit_lens"], np.array([0, 7])
        [exported] = Lenses("logit_lens", column, offsets, [sample.target]).payload()["parts"]
        assert len(prediction["tracked"]) == 1
        return [
            bool(page.part("lens")["targeted"]),
            tile["rank"][6] is not None and tile["rank"][6] > 0,
            prediction["sampleTarget"] is not None,
            exported["isTarget"].any(),
        ]

    assert all(drawn())
    sample.target = "Rome"
    assert not any(drawn())
    sample.target = "Paris"
    assert all(drawn())

"""Interventions, patching and branches in the editor, against plain hooks and the Python API."""

import copy
import queue

import numpy as np
import pytest
import torch

from inif.analysis import Ablate, Steer, add_logit_lens, branch, load_model, patch, run
from inif.converters.text import from_texts
from inif.editor.edits.model_runs import ModelRunner
from tests.editor.page import Page, Refused
from tests.editor.test_journal import after_a_crash
from tests.widget.documents import flat

TEXTS = ["The capital of France is", "The capital of Italy is", "We flew from Paris to Rome"]
CITY = {"source": "model", "name": "city", "index": 0}


@pytest.fixture(scope="module")
def model():
    return load_model("distilbert/distilgpt2")


@pytest.fixture
def doc(model):
    document = from_texts(TEXTS, model.tokenizer, ["clean", "corrupted", "trip"])
    document.find(regex="Paris|Rome").tag("city")
    return document


def opened(source, model, **options):
    return Page(source, model=ModelRunner(model), sample_id="corrupted", **options)


@pytest.fixture
def page(doc, model):
    return opened(doc, model)


def add(page, *ranges, **recipe):
    page.request("add_intervention", target=page.place(*ranges), recipe=recipe)


def odds(page, draft=None):
    found = page.request("odds", sample=page.key(1), position=None, draft=draft)
    return {side: {it["id"]: it[side] for it in found["chances"]} for side in ("before", "after")} | found


def listed(page):
    return [
        (it["label"], it["where"], it["setting"]["on"]) for it in page.part("experiment")["interventions"]
    ]


def pair_up(page, **tokens):
    page.request(
        "set_pair", sample=page.key(1), clean=page.key(0), **{"answer": None, "against": None} | tokens
    )


def ids_of(model, text):
    return torch.tensor([model.tokenizer.encode(text)])


def states(model, text, layer):
    with torch.no_grad():
        return model.model(ids_of(model, text), output_hidden_states=True).hidden_states[layer + 1][0]


def hooked(model, module, change, ids):
    """These tokens' odds after the corrupted text, where a plain hook changes the states at " Italy"."""

    def hook(_module, _given, output):
        own = output[0] if isinstance(output, tuple) else output
        own[0, 3] = change(own[0, 3])

    with torch.no_grad(), module.register_forward_hook(hook):
        probs = model.model(ids_of(model, TEXTS[1])).logits[0, -1].softmax(-1)
    return pytest.approx({it: probs[it].item() for it in ids}, rel=2e-3)


def scripted(page, fresh, model, **more):
    exec(page.editor.script(), scope := {"doc": fresh, "model": model, **more})
    assert flat(fresh) == flat(page.document)
    return scope


def assert_script_gives_the_odds(page, fresh, model, **more):
    scope, shown = scripted(page, fresh, model, **more), odds(page)
    for side in ("before", "after"):
        top = scope[side].get_extras("what_if_lens")[shown["position"]]["layer_5"]["top_k"][0]
        assert top["prob"] == pytest.approx(max(shown[side].values()), rel=2e-3)
    assert shown["before"] != pytest.approx(shown["after"], rel=1e-2)


def test_an_ablation_changes_the_odds_and_the_lens_but_not_the_documents_own(doc, model, page):
    add_logit_lens(sample := doc.samples[1], model)
    own = sample.tokens.columns()
    add(page, (3, 4), action="ablate", layer=0, part="mlp")
    assert listed(page) == [("Ablate MLP 0", "at “Italy”", True)]
    shown = odds(page)
    assert shown["before"] == hooked(model, model.blocks[0].mlp, lambda it: it, shown["before"])
    assert shown["after"] == hooked(model, model.blocks[0].mlp, torch.zeros_like, shown["after"])
    lenses = page.request("lenses", sample=page.key(1), start=2, count=16, draft=None)
    before, after = (np.reshape(lenses[side]["prob"], (-1, 6)) for side in ("before", "after"))
    assert before[0] == pytest.approx(after[0], rel=1e-4)
    assert after[2, 5] == pytest.approx(max(shown["after"].values()), rel=2e-3)
    assert sample.tokens.columns() is own


def test_a_slider_steers_along_a_tags_difference_of_means_and_only_its_end_is_an_edit(doc, model, page):
    fresh = copy.deepcopy(doc)
    add(page, (3, 4), action="steer", layer=2, direction=CITY, scale=2)
    rows = torch.cat([states(model, text, 2)[1:] for text in TEXTS])
    is_city = torch.isin(torch.arange(len(rows)), torch.tensor([len(rows) - 3, len(rows) - 1]))
    vector = rows[is_city].mean(0) - rows[~is_city].mean(0)
    dragged = odds(page, {"id": "steer-1", "scale": -3})["after"]
    assert dragged == hooked(model, model.blocks[2], lambda it: it - 3 * vector, dragged)
    page.request("adjust_intervention", sample=page.key(1), id="steer-1", on=True, scale=-3)
    assert (odds(page)["after"], len(page.part("history")["done"])) == (dragged, 2)
    assert_script_gives_the_odds(page, fresh, model)
    doc.samples[2].find("flew").tag("city")
    assert odds(page)["after"] != dragged


@pytest.mark.parametrize(
    "recipe",
    [
        {"part": "attention", "head": 0, "layer": 0},
        {"mean": "document", "layer": 1},
        {"mean": "sample", "layer": 3, "direction": CITY, "tag": "tail"},
    ],
)
def test_the_script_gives_the_numbers_of_each_ablation(doc, model, page, recipe):
    doc.samples[1].annotate("tail", [(3, 5)])
    fresh = copy.deepcopy(doc)
    add(page, *[(3, 5)] * ("tag" not in recipe), action="ablate", **recipe)
    assert_script_gives_the_odds(page, fresh, model)


def test_the_script_of_a_lone_sample_averages_over_no_other(doc, model):
    fresh, page = copy.deepcopy(doc), Page(doc.samples[2], model=ModelRunner(model))
    add(page, (5, 6), action="ablate", layer=4, mean="document", direction=CITY)
    top = page.request("odds", sample=page.key(0), position=None, draft=None)["chances"][0]
    exec(page.editor.script(), scope := {"doc": fresh, "model": model})
    lens = scope["after"].get_extras("what_if_lens")[5]
    assert lens["layer_5"]["top_k"][0]["prob"] == pytest.approx(top["after"], rel=1e-3)


def test_a_store_gives_the_same_direction_as_the_model(doc, model, tmp_path):
    store, fresh = run(doc, ["hidden_states"], model, tmp_path / "store"), copy.deepcopy(doc)
    page = opened(doc, model, store=store)
    add(page, action="steer", layer=2, direction=CITY)
    expected = odds(page)["after"]
    page.request("undo")
    add(page, action="steer", layer=2, direction=CITY | {"source": "store"})
    assert odds(page)["after"] == pytest.approx(expected, rel=2e-2)
    assert_script_gives_the_odds(page, fresh, model)


def test_a_given_models_interventions_can_be_switched_scaled_and_reused(doc, model):
    vector, fresh = torch.linspace(-3, 3, 768), copy.deepcopy(doc)
    steer = Steer(vector, layer=2, scale=4, at=doc.samples[1].find("Italy"))
    page = opened(doc, given := model.with_interventions(steer, Ablate(layer=1, head=2)))
    assert listed(page) == [
        ("Steer layer 2", "at chosen tokens", True),
        ("Ablate head 1.2", "everywhere", True),
    ]
    first, second = (it["setting"] for it in page.part("experiment")["interventions"])
    page.request("adjust_intervention", sample=page.key(1), id=second["id"], on=False)
    page.request("adjust_intervention", sample=page.key(1), id=first["id"], on=True, scale=1)
    add(page, (3, 4), action="steer", layer=2, direction=first["direction"], scale=0.5)
    after = odds(page)["after"]
    assert after == hooked(model, model.blocks[2], lambda it: it + 1.5 * vector, after)
    assert_script_gives_the_odds(page, fresh, given)
    with pytest.raises(Refused, match="was not given"):
        odds(opened(doc, model))


def test_patching_gives_the_grids_of_patch_and_a_cell_restores_its_share(doc, model, page):
    fresh = copy.deepcopy(doc)
    pair_up(page)
    pair = page.part("experiment")["pair"]
    assert pair["answer"] != pair["against"]
    pair_up(page, answer=" Paris", against=" Rome")
    grids = page.request("patching", sample=page.key(1))
    for site, ranges, share in [
        ({"layer": 3}, [(3, 4)], grids["byToken"][3 * 6 + 3]),
        ({"layer": 4, "part": "attention", "head": 8}, [], grids["byHead"][8 * 6 + 4]),
    ]:
        add(page, *ranges, action="patch", **site)
        metric = odds(page)["metric"]
        gap = grids["metric"]["after"] - metric["before"]
        assert (metric["after"] - metric["before"]) / gap == pytest.approx(share, abs=1e-3)
    assert listed(page) == [("Patch head 4.8", "everywhere", True)]
    doc.samples[1].set_extras("patch", [7], [0])
    fresh.samples[1].set_extras("patch", [7], [0])
    page.request("color_by_patching", sample=page.key(1), layer=3)
    expected = patch(*TEXTS[:2], model, answer=" Paris", against=" Rome").values
    assert page.part("heat")["key"] == "patch_2(3)"
    assert page.part("heat")["values"] == pytest.approx(expected[:, 3], abs=1e-5)
    scope = scripted(page, fresh, model)
    assert grids["byToken"] == pytest.approx(scope["effects"].values.ravel())
    assert grids["byHead"] == pytest.approx(scope["heads"].values.T.ravel())
    page.request("rename_sample", sample=page.key(0), to="france")
    assert page.request("patching", sample=page.key(1)) == grids


def test_the_suggested_answers_are_the_targets(doc, model):
    doc.samples[0].target, doc.samples[1].target = "Lyon", "Reykjavik"
    pair_up(page := opened(doc, model))
    pair = page.part("experiment")["pair"]
    assert (pair["answer"], pair["against"]) == (" Lyon", " Rey")


def test_a_branch_goes_under_its_origin_with_or_without_the_interventions(doc, model, page, monkeypatch):
    monkeypatch.setattr("inif.editor.what_if.plans.BRANCH_TOKENS", 4)
    fresh, token = copy.deepcopy(doc), model.tokenizer.encode(" Rome")[0]
    add(page, action="ablate", layer=0, part="mlp")
    for intervened in (False, True):
        page.request("show", sample=page.key(1), ranges=[])
        page.request("branch", target=page.place((4, 5)), token=token, intervened=intervened)
    table = page.part("samples")
    assert (table["ids"][2:], table["origins"]) == (
        ["branch-at-5", "what-if-at-5", "trip"],
        [-1, -1, 1, 1, -1],
    )
    assert page.part("status")["view"]["selection"] == [[5, 6]]
    assert "under interventions: Ablate(layer=0, part='mlp')" in page.part("details")["notices"][0]
    expected = branch(fresh.samples[1], 5, model, token=token, max_new_tokens=4)
    assert doc.samples[2].tokens == expected.tokens != doc.samples[3].tokens
    scripted(page, copy.deepcopy(fresh), model)
    for _ in range(3):
        page.request("undo")
    assert doc == fresh


def test_what_cannot_be_applied_is_refused_before_anything_is_written(doc, model, page):
    for recipe, reason in [
        ({"action": "ablate", "layer": 6}, "layers 0 to 5"),
        ({"action": "ablate", "part": "attention", "head": 12}, "heads 0 to 11"),
        ({"action": "steer", "direction": CITY | {"name": "absent"}}, "absent"),
        ({"action": "steer", "direction": CITY | {"source": "store"}}, "store="),
        ({"action": "patch"}, "clean sample"),
        ({"action": "ablate", "model": "gpt2"}, "Extra inputs"),
    ]:
        with pytest.raises(Refused, match=reason):
            add(page, **recipe)
    with pytest.raises(Refused, match="not one token"):
        pair_up(page, answer=" Ouagadougou")
    with pytest.raises(Refused, match="equally long"):
        page.request("set_pair", sample=page.key(1), clean=page.key(2), answer=None, against=None)
    doc.samples[1].metadata["what_if"] = "somebody's note"
    with pytest.raises(Refused, match="something else"):
        add(page, action="ablate")
    assert page.part("history")["done"] == []


def test_tokens_that_python_has_changed_give_an_error_and_no_numbers(doc, page):
    add(page, (3, 4), action="ablate")
    add(page, action="ablate", layer=1)
    del doc.samples[1].tokens[0]
    with pytest.raises(Refused, match="has changed the tokens"):
        odds(page)
    for name in ("ablate-2", "ablate-1"):
        page.request("remove_intervention", sample=page.key(1), id=name)
    assert doc.samples[1].metadata == {}


def test_the_list_is_journalled_and_shared_but_needs_a_model_and_the_right_to_edit(doc, model, tmp_path):
    doc.deduplicate_sequences(min_length=2).save(path := tmp_path / "run.inif")
    page = opened(path, model)
    other = opened(page.document, model)
    add(page, (3, 4), action="ablate")
    restored = opened(after_a_crash(path), model)
    assert listed(restored) == listed(other) == [("Ablate layer 0", "at “Italy”", True)]
    assert (odds(restored), restored.editor.script()) == (odds(page), page.editor.script())
    for view in (Page(page.document), opened(page.document, model, read_only=True)):
        assert view.part("experiment") is None
        with pytest.raises(Refused, match=r"no model|read-only"):
            odds(view)


def test_the_odds_are_read_where_the_answer_starts_unless_that_is_far_away(model):
    doc = from_texts(["a", " one" * 100], model.tokenizer, ["clean", "corrupted"])
    doc.samples[1].annotate("generated", [(80, 100)])
    page = opened(doc, model)
    for changed, read in [(2, 2), (70, 79), (85, 99)]:
        add(page, (changed, changed + 1), action="ablate")
        assert odds(page)["position"] == read


def test_numbers_follow_a_hook_that_python_adds(model, page):
    add(page, (3, 4), action="ablate")
    plain = odds(page)["before"]
    with model.blocks[1].mlp.register_forward_hook(lambda _module, _given, output: output * 0):
        assert odds(page)["before"] != plain
    assert odds(page)["before"] == plain


def test_patching_is_a_job_that_stop_ends_without_a_change(doc, model):
    runner = ModelRunner(model)
    page = Page(doc, model=runner, schedule=queue.SimpleQueue().put)
    with runner.running(lambda *_: None, "Busy"):
        asked = page.start("set_pair", sample=page.key(1), clean=page.key(0), answer=None, against=None)
        page.post({"type": "stop", "client": "page"})
    with pytest.raises(Refused, match="Stopped"):
        page.reply(asked)
    assert doc.samples[1].metadata == {}


def test_a_label_of_replies_is_set_against_the_other_replies_and_read_where_it_acts(doc, model):
    doc.find(regex=r"of \w+|from .+").tag("generated")
    doc.find(regex="Paris|Rome").add_spans("place", by="judge")
    fresh, page = copy.deepcopy(doc), opened(doc, model)
    add(page, (3, 4), action="steer", layer=2, direction=CITY | {"name": "place"})
    for scale in (2, 3):
        page.request("adjust_intervention", sample=page.key(1), id="steer-1", on=True, scale=scale)
    assert listed(page) == [("Steer “place” in layer 2", "at “Italy”, direction against generated", True)]
    rows = torch.cat([states(model, text, 2)[2:end] for text, end in zip(TEXTS, (4, 4, 6), strict=True)])
    is_place = torch.isin(torch.arange(len(rows)), torch.tensor([len(rows) - 3, len(rows) - 1]))
    vector = rows[is_place].mean(0) - rows[~is_place].mean(0)
    last = page.request("odds", sample=page.key(1), position=4, draft=None)
    after = {it["id"]: it["after"] for it in last["chances"]}
    assert after == hooked(model, model.blocks[2], lambda it: it + 3 * vector, after)
    assert odds(page)["position"] == 3
    assert page.editor.script().count("direction(doc") == 1
    assert_script_gives_the_odds(page, fresh, model)
    before = odds(page)["after"]
    doc.samples[0].find("capital").tag("generated")
    assert odds(page)["after"] != before


def test_the_script_reads_where_the_page_does_behind_a_shared_start(model):
    start = "Here is a list of things that everybody who has been to school knows. "
    doc = from_texts([start + text for text in TEXTS], model.tokenizer, ["clean", "corrupted", "trip"])
    fresh, page = copy.deepcopy(doc), opened(doc, model)
    assert len(doc.samples[1].tokens) < 10
    add(page, action="ablate", layer=0, part="mlp")
    assert_script_gives_the_odds(page, fresh, model)


@pytest.mark.parametrize("is_given", [False, True])
def test_the_odds_are_read_after_a_label_in_the_reply_and_not_before_it(doc, model, is_given):
    doc.samples[1].annotate("generated", [(2, 4)])
    doc.samples[1].find("Italy").add_spans("place", by="judge")
    page = opened(doc, model.with_interventions(*[Ablate(layer=1, at="place")] * is_given))
    if not is_given:
        add(page, action="ablate", layer=1, tag="place")
    shown = odds(page)
    assert shown["position"] == 3
    assert shown["before"] != pytest.approx(shown["after"], rel=1e-2)

"""Interventions are plain data, and one that cannot be applied is refused before anything is written."""

import json
from dataclasses import replace

import pytest

from inif.analysis import Ablate, Intervention, Patch, Steer, add_logprobs, load_model, run
from tests.analysis.model.interventions.by_hand import document, random_ids, values, vector


@pytest.fixture(scope="module")
def model(tiny, tokenizer):
    return load_model(tiny(), tokenizer)


@pytest.fixture
def doc(tokenizer):
    made = document(tokenizer, random_ids(8), random_ids(8, 1), random_ids(6, 2))
    made.samples[0].annotate("hedge", [(3, 6)])
    return made


def test_a_trip_through_json_changes_nothing(doc, model):
    one, two, _ = doc.samples
    given = [
        Steer(vector(), layer=-1, scale=-2, at=doc.find(within="hedge")),
        Ablate(
            layer=1, head=0, direction=vector(8).numpy(), mean_over=doc, at=one.select_by_position([2, 1])
        ),
        Patch(two, layer=0, part="mlp", at="hedge"),
        Patch(two.find(where="position == 2"), layer=1, at="position == 4"),
    ]
    loaded = [Intervention.from_dict(json.loads(json.dumps(it.to_dict()))) for it in given]
    assert loaded == given == list(map(replace, given))
    add_logprobs(doc, model.with_interventions(*given), name="given")
    add_logprobs(doc, model.with_interventions(*loaded[:2]).with_interventions(*loaded[2:]), name="loaded")
    assert values(one, "given") == values(one, "loaded")
    assert model.interventions == ()


def test_a_vector_that_is_changed_afterwards_changes_no_intervention():
    own = vector()
    steer = Steer(own, layer=0)
    own.zero_()
    assert steer == Steer(vector(), layer=0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda _: Steer(vector(31), layer=0), "it has 31 numbers, and the states of .* have 32"),
        (lambda _: Steer(vector(), layer=0, head=1), "the heads of .* have 8"),
        (lambda _: Steer(vector()[None], layer=0), r"not the shape \[1, 32\]"),
        (lambda _: Steer(vector().log(), layer=0), "NaN"),
        (lambda _: Steer(vector(), layer=0, scale=float("inf")), "scale of Steer"),
        (lambda _: Steer(vector(), layer=0, scale=1e300), "do not fit"),
        (lambda _: Ablate(layer=3), "layers 0 to 2, not 3"),
        (lambda _: Ablate(layer=-4), "layers 0 to 2, not -4"),
        (lambda _: Ablate(layer=[0, 1]), "one whole number"),
        (lambda _: Ablate(layer=0, head=4), "heads 0 to 3, not 4"),
        (lambda _: Ablate(layer=0, part="MLP"), "part must be"),
        (lambda _: Ablate(layer=0, part="mlp", head=0), "no heads"),
        (lambda _: Ablate(layer=0, direction=[0] * 32), "all zeros"),
        (lambda _: Ablate(layer=0, mean_over="hedge"), "expected a document"),
        (lambda _: Ablate(layer=0, at="hedgee"), "did you mean 'hedge'"),
        (lambda _: Ablate(layer=0, at="generated"), "matches no token.*the document has 'hedge'"),
        (lambda _: Ablate(layer=0, at="position > 99"), "matches no token"),
        (lambda _: Ablate(layer=0, at="position >"), "invalid syntax"),
        (lambda _: Ablate(layer=0, at=[1, 2]), "expected a tag"),
        (lambda doc: Ablate(layer=0, at=doc.find("absent")), "matches no token"),
        (lambda doc: Patch(doc.samples[2], layer=0), "'c' has 6 tokens and 'a' has 8"),
        (lambda doc: Patch(doc.samples[1].find(where="position < 2"), layer=0, at="hedge"), "has 2 tokens"),
        (lambda doc: Patch(doc, layer=0), "one sample"),
        (lambda _: [Ablate(layer=0)], "pass a list as"),
        (lambda _: Intervention.from_dict({"type": "Steer", "layer": 1}), "describes no Steer"),
    ],
)
def test_what_cannot_be_applied_is_refused_before_anything_is_written(make, message, doc, model, tmp_path):
    before = doc.to_dict()
    with pytest.raises(ValueError, match=message):
        add_logprobs(doc, model.with_interventions(make(doc)))
    with pytest.raises(ValueError, match=message):
        run(doc, "logprobs", model.with_interventions(make(doc)), tmp_path / "store")
    assert doc.to_dict() == before
    assert not list(tmp_path.iterdir())


def test_hits_hold_only_for_the_tokens_that_they_were_found_at(doc, model, tokenizer):
    ablated = model.with_interventions(Ablate(layer=0, at=doc.find(within="hedge")))
    add_logprobs(doc.samples[1], ablated)
    with pytest.raises(ValueError, match="It is in other samples, such as 'a'"):
        add_logprobs(doc.subset(lambda sample: sample.id == "c"), ablated)
    del doc.samples[0].tokens[0]
    with pytest.raises(ValueError, match="sample 'a' has other tokens there"):
        add_logprobs(doc, ablated)

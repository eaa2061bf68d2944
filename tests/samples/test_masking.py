"""A secret that is deleted or masked in the tokens is not given away by ids or by a model's predictions."""

import json

import pytest

import inif
from inif import Sample
from inif.samples.masking import is_mask
from tests.builders import document, shared_pair

WORDS, SECRET_ID = ["The", " key", " zebra", " is", " safe"], 987654


def lens_of(at):
    secret, other = {"token": " Zebra", "id": 876543, "prob": 0.5}, {"token": " is", "id": 3, "prob": 0.25}
    return {
        "layer_0": {"top_k": [other], "tracked": {"876543": 0.125}, "target_rank": at + 1},
        "layer_1": {"top_k": [secret, other], "target_rank": at + 1, "target_prob": 0.1},
    }


@pytest.fixture
def made():
    tokens = [
        {
            "token": word,
            "id": SECRET_ID if word == " zebra" else at,
            "logprob": -1.0 - at,
            "top_logprobs": [{"token": " zebra", "logprob": -0.5}],
            "logit_lens": lens_of(at),
        }
        for at, word in enumerate(WORDS)
    ]
    return Sample(id="s", tokens=tokens)


@pytest.mark.parametrize(
    "edit",
    [
        "del s.tokens[2]",
        "s.tokens[2].token = ' ***'",
        "s.tokens[2].token, s.tokens[2].id = ' ***', 0",
        "s.tokens[2] = {'token': ' ***', 'id': 0}",
        "s.tokens = [t.model_copy(update={'token': '*'}) if 'z' in t.token else t for t in s.tokens]",
    ],
)
def test_nothing_of_it_is_saved(made, edit, tmp_path):
    doc = document(made)
    exec(edit, {"s": made})
    doc.save(path := tmp_path / "run.json")
    saved = path.read_text("utf-8").lower()
    assert [it for it in ("zebra", str(SECRET_ID), "876543", "-3.0") if it in saved] == []
    assert made.get_extras("logprob").compressed().tolist() == [-1, -2, -4, -5]
    assert made.find(where="lens.rank(1) > 0").texts == ["The", " is", " safe"]
    assert made.tokens[0].logit_lens == json.loads(
        json.dumps(lens_of(0)).replace("876543", "-2").replace(" Zebra", "[removed]")
    )


def test_a_real_lens_still_draws_without_it():
    doc = inif.example().subset(lambda it: it.id == "eiffel-tower").expand_sequences()
    [made] = doc.samples
    for _, start, end in reversed(made.find(" Paris")):
        del made.tokens[start:end]
    assert made.find(where='lens.top() == "[removed]"').texts[-1] == " in"
    assert "Paris" not in json.dumps(doc.to_dict()["samples"][0]["tokens"])
    assert doc.render_html(color_by="lens.depth")


def test_cutting_off_the_end_keeps_the_guesses_but_not_the_target(made):
    del made.tokens[2:]
    assert made.find(where='lens.top() == " Zebra"').texts == ["The", " key"]
    assert made.find(where="lens.rank > 0").texts == ["The"]


def test_values_that_came_with_new_tokens_or_after_the_edit_stay(made):
    made.tokens[2] = {"token": " horse", "id": 7, "logprob": -9.0, "logit_lens": lens_of(8)}
    made.set_extras("logit_lens", [lens_of(1)], [1])
    assert made.get_extras("logit_lens")[1:3].tolist() == [lens_of(1), lens_of(8)]
    assert made.get_extras("logprob")[2] == -9


def test_another_spelling_changes_nothing_else(made):
    before = made.model_dump()["tokens"]
    for token in made.tokens:
        token.token = token.token.strip().upper()
    assert made.model_dump()["tokens"] == [it | {"token": it["token"].strip().upper()} for it in before]


@pytest.mark.parametrize(
    ("old", "new", "hides"),
    [
        ("Ġthe", " the", False),
        ("▁the", " the", False),
        ("##ing", "ing", False),
        ("ĠcafÃ©", " café", False),
        ("<0x0A>", "\n", False),
        ("中", "�", False),
        (" the", "[the]", False),
        ("a", "[MASKED]", True),
        ("-", "*", True),
        ("中", "█", True),
        (" 42", "", True),
    ],
)
def test_what_counts_as_a_mask(old, new, hides):
    assert is_mask(old, new) == hides


def test_the_empty_pieces_of_a_masked_character_lose_their_ids():
    made = Sample(id="s", tokens=[{"token": it, "id": at} for at, it in enumerate(["a", "中", "", "b"])])
    made.tokens[1].token = "*"
    assert [it["id"] for it in made.model_dump()["tokens"]] == [0, -1, -1, 3]


def test_a_token_that_is_masked_in_a_shared_sequence_loses_its_id():
    doc = shared_pair()
    doc.sequences[0].tokens[1].token = "*"
    assert doc.samples[0].materialize_position(1)[1].id == -1
    assert doc.to_dict()["sequences"][0]["tokens"][1] == {"token": "*", "id": -1}


def test_tokens_that_change_places_keep_equal_logprobs(made):
    made.set_extras("logprob", [0.0] * len(WORDS))
    made.tokens.reverse()
    assert made.get_extras("logprob").tolist() == [0] * len(WORDS)


def test_stripping_markers_hides_no_candidate():
    made = inif.example().expand_sequences().samples[0]
    made.tokens = [it for it in made.tokens if not it.token.startswith("<|")]
    assert made.find(where='lens.top() == "<|im_end|>"')
    assert "[removed]" not in made.model_dump_json()

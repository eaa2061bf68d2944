import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif import QueryError
from inif.lens.columns import lenses_in
from inif.lens.measures import MEASURES, TRACKED_MEASURES, OwnTarget, measure
from inif.tokens.extra_column import Column
from tests.builders import document, json_values


def top(*pairs, **rest):
    return {
        "top_k": [{"token": text, "id": token_id, "prob": prob} for text, token_id, prob in pairs],
        **rest,
    }


OURS = {
    "layer_0": top(("�", 1, 0.5), entropy=3.0, kl=4.0, target_rank=9, target_prob=0.01, tracked={"2": 0.1}),
    "layer_1": top(("�", 2, 0.6), entropy=2.0, kl=1.0, target_rank=1, target_prob=0.6, tracked={"1": 0.2}),
    "layer_2": top(("�", 2, 0.9), entropy=1.0, kl=0.0, target_rank=1, target_prob=0.9, tracked={"1": 0.0}),
}


def read(value):
    return [lens for lens in lenses_in(Column.pack(np.arange(1), [value])) if lens.is_readable.all()]


def tops(value):
    (lens,) = read(value)
    return list(zip(lens.layers, lens.tokens(lens.top[0, :, 0]), strict=True))


@pytest.mark.parametrize(
    "layer",
    [
        " x",
        {"top_token": " x"},
        {"top_k": [{"token": " x"}]},
        top((" y", 1, 0.1), (" x", 2, 0.7), entropy=math.nan),
    ],
)
def test_every_known_shape_is_read_with_layers_sparse_empty_or_out_of_order(layer):
    assert tops({"layer_10": layer, "layer_2": {}, "layer_5": None, "layer_0": layer}) == [
        (0, " x"),
        (2, None),
        (5, None),
        (10, " x"),
    ]


@pytest.mark.parametrize(
    "value",
    [
        [1],
        {"layer": "x"},
        {"layer_0": 5},
        {"layer_0": {"top_k": "x"}},
        {"layer_0": {"best": "x"}},
        {"layer_01": "x"},
    ],
)
def test_any_other_shape_is_not_taken_for_a_lens(value):
    assert not read(value)


def test_trajectories_tell_candidates_apart_by_id_and_leave_gaps():
    (lens,) = read(OURS | {"layer_3": {}})
    _, candidates, probs = lens.trajectories
    assert lens.ids(candidates).tolist() == [1, 2]
    np.testing.assert_equal(probs, [[0.5, 0.2, 0.0, np.nan], [0.1, 0.6, 0.9, np.nan]])


def example():
    doc = document("abcde")
    others = {"layer_7": "y", "layer_2": "y", "layer_4": "x", "layer_5": {}}
    doc.samples[0].set_extras("logit_lens", [OURS, others, "odd", {}], [0, 1, 2, 3])
    return doc


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("lens.entropy(0) == 3 and lens.kl(1) == 1 and lens.rank(0) == 9", "a"),
        ("lens.prob(-1) == 0.9 and lens.target_prob(-3) == 0.01 and lens.entropy() == 1", "a"),
        ("not lens.entropy(2) > 5", "a"),
        ('lens.top(2) == "y"', "b"),
        ('prev(lens.top(4)) == "x"', "c"),
        ("lens.depth == 1", "a"),
        ("lens.depth == 7", "b"),
    ],
)
def test_lens_values_work_in_where(where, expected):
    assert "".join(example().find(where=where).texts) == expected


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("lens.entrpy(3) > 1", r"did you mean lens\.entropy"),
        ("lens.kl(1, 2) > 1", r"write lens\.kl\(layer\)"),
        ('lens.kl("a")', r"write lens\.kl\(layer\)"),
        ("lens.depth(3)", "without brackets"),
    ],
)
def test_a_mistaken_lens_value_gets_advice(where, cause):
    with pytest.raises(QueryError, match=cause):
        example().find(where=where)


fields = st.sampled_from(
    ["top_k", "tracked", "entropy", "target_rank", "top_token", "tracked_tokens", "tracking"]
)


@given(json_values | st.dictionaries(st.just("layer_0"), json_values | st.dictionaries(fields, json_values)))
def test_no_value_makes_reading_fail(value):
    doc = document("a")
    doc.samples[0].set_extras("logit_lens", [value])
    column = doc.samples[0].expanded_columns().extras["logit_lens"]
    for lens in lenses_in(column):
        assert set(lens.layers) == {layer for part in lenses_in(column) for layer in part.layers}
        assert lens.trajectories.probs.shape[1] == len(lens.layers)
        assert all(len(measure(lens, name)) == 1 for name in MEASURES)
        for name, (count, _) in TRACKED_MEASURES.items():
            assert np.isnan(measure(lens, name, ["x", OwnTarget.TARGET][:count])).all()

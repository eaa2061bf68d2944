import numpy as np
import pytest

from inif.view.inspector import inspected_payload
from inif.view.lens import lens_column, outline_payload, prediction_payload, tile_payload
from tests.widget.documents import lensed, ranked, sample_of


@pytest.fixture
def columns():
    return lensed().samples[0].expanded_columns()


def rows(values, width=3):
    """With None for a gap."""
    return [
        [None if np.isnan(it) else round(float(it), 6) for it in row] for row in values.reshape(-1, width)
    ]


def test_the_outline_has_the_layers_in_order(columns):
    assert outline_payload(lens_column(columns)) == {
        "layers": [0, 3, 7],
        "counts": [2, 2, 2],
        "first": 1,
        "last": 3,
    }


def test_a_tile_has_gaps_and_judges_each_cell_by_the_next_token(columns):
    tile = tile_payload(columns, 0, [0, 3, 7])
    tokens = [tile["candidates"][top]["token"] if top >= 0 else None for top in tile["tops"][:12]]
    assert tokens == [None] * 3 + [" the", None, " in", " paris", " Rome", " Paris"] + [None] * 3
    assert tile["correct"].nonzero()[0].tolist() == [5, 8]
    assert rows(tile["prob"])[1:3] == [[None] * 3, [0.2, 0.8, 0.5]]
    assert rows(tile["kl"])[2] == [6, 2, 0]
    assert rows(tile["rank"])[1:3] == [[None, None, 1], [900, 2, 1]]
    assert tile["odd"] == [3]


def test_trajectories_come_by_peak_and_an_inexact_rank_is_a_gap(columns):
    found = prediction_payload(columns, 2)
    assert [it["token"] for it in found["candidates"]] == [" Rome", " Paris", " paris"]
    assert rows(found["probs"]) == [[0.1, 0.8, 0.125], [0.001, 0.1, 0.5], [0.2, 0.01, 0.25]]
    assert rows(found["ranks"]) == [[2, 1, None], [900, 2, 1], [1, None, 2]]
    assert (found["target"], found["topK"]) == (1, [[2, 0], [0, 1], [1, 2]])


def test_candidates_that_read_alike_stay_apart_and_an_unlisted_target_is_added():
    sample = sample_of("a", ["x", "\ufffd"])
    layer = ranked(
        ("\ufffd", 2**60, 0.5), ("\ufffd", 2**60 + 1, float("nan")), target_prob=1e-60, target_rank=7
    )
    sample.set_extras("logit_lens", [{"layer_0": layer}] * 2)
    found = prediction_payload(sample.expanded_columns(), 0)
    assert len({it["key"] for it in found["candidates"]}) == 3
    assert (found["target"], found["probs"][2], found["ranks"][2]) == (2, 1e-60, 7)
    assert prediction_payload(sample.expanded_columns(), 1)["target"] is None


@pytest.mark.parametrize("value", [0.5, "text", None, [1], {}, {"layer_0": 3}, {"layer_0": {"top_k": 1}}])
def test_an_odd_value_draws_nothing(value):
    sample = sample_of("a", "x y")
    sample.set_extras("logit_lens", [value, value])
    columns = sample.expanded_columns()
    assert prediction_payload(columns, 0) is None
    assert (tile_payload(columns, 0, [0])["tops"] == -1).all()


def test_positions_past_the_end_have_nothing(columns):
    assert prediction_payload(columns, 2**32 + 2) is None
    assert tile_payload(columns, 2**32, [0])["candidates"] == []


def test_the_inspector_counts_layers_and_shows_anything_else_as_json(columns):
    summaries = [inspected_payload(columns, position)["extras"][0]["summary"] for position in (2, 3)]
    assert summaries == ["3 layers", '{"weights": [1, 2]}']

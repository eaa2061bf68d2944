import pickle
import zlib

import numpy as np
import pytest

from inif.lens.columns import lenses_in
from inif.lens.packed import arrays_of, packed_from
from tests.lens.made_up import column_of, label, logprobs_of, predictions, ranks_of


def test_the_json_has_every_candidate_at_every_layer():
    logprobs = logprobs_of(5)
    values = column_of(logprobs, [0, 2, 3, 7]).to_list()
    for position, (value, own) in enumerate(zip(values, logprobs, strict=True)):
        assert list(value) == ["layer_0", "layer_2", "layer_3", "layer_7"]
        tops = (-own).argsort()[:, :3].tolist()
        for layer, top, probs, ranks in zip(value.values(), tops, np.exp(own), ranks_of(own), strict=True):
            near = [pytest.approx(prob, rel=6e-5) for prob in probs]
            assert layer == {
                "top_k": [{"token": label(it), "id": it, "prob": near[it]} for it in top],
                "tracked": {str(it): near[it] for it in set().union(*tops) - set(top)},
                "entropy": pytest.approx(-probs @ np.log(probs), rel=6e-5),
                "kl": pytest.approx(np.exp(own[-1]) @ (own[-1] - np.log(probs)), rel=6e-5, abs=1e-9),
            } | ({"target_rank": ranks[0], "target_prob": near[0]} if position < 4 else {})


def test_a_tracked_token_keeps_its_log_and_rank_where_its_probability_underflows():
    logprobs = logprobs_of(2, spread=900)
    assert logprobs[1, :, 5].min() < -800
    value = column_of(logprobs, track=[5, -1], target=6).to_list()[1]
    for layer, own, ranks in zip(value.values(), logprobs[1], ranks_of(logprobs[1]), strict=True):
        near = [pytest.approx(it, rel=1e-6, abs=1e-30) for it in own]
        assert layer["tracking"] == [
            {"token": " w5", "id": 5, "logprob": near[5], "rank": ranks[5]},
            {"token": " w6", "id": 6, "logprob": near[6], "rank": ranks[6], "target": zlib.crc32(b"w6")},
        ]
        assert layer["tracked"]["5"] == pytest.approx(np.exp(own[5]), rel=1e-3, abs=1e-320)


def contents(column):
    (lens,) = lenses_in(column)
    tracked, paths = lens.tracked, lens.trajectories
    owners = np.arange(len(column)).repeat(np.diff(paths.starts))
    order = np.lexsort((lens.ids(paths.candidates).astype(int), owners))
    named = [lens.top, tracked.candidates, paths.candidates[order]]
    numbers = [lens.top_probs, lens.prob, lens.entropy, lens.kl, lens.target_rank, lens.target_prob]
    return [*map(lens.tokens, named), *map(lens.ids, named), *numbers, *tracked[1:], paths.probs[order]]


@pytest.mark.parametrize("spread", [0.1, 3, 900])
def test_arrays_and_their_json_read_exactly_alike(spread):
    column = column_of(logprobs_of(16, spread=spread), track=[5], target=6)
    np.testing.assert_equal(contents(column), contents(column.as_json()))
    assert column == column.as_json()


def test_distinct_candidates_from_a_device_give_the_same_lens():
    logprobs = logprobs_of(9)
    wide = predictions(logprobs)
    ids = np.array([np.resize(np.unique(top), 12) for top in wide.top_ids])
    narrow = np.take_along_axis(logprobs, ids[:, None].repeat(4, 1), -1).astype(np.float32)
    distinct = wide._replace(candidate_logprobs=narrow, are_distinct=True)
    assert distinct.packed(range(4), label) == wide.packed(range(4), label)


def test_a_lens_comes_back_from_its_arrays_and_from_a_pickle():
    values = column_of(logprobs_of(9), track=[5, -1]).values.tolist()
    assert packed_from(arrays_of(values), range(4), label) == values
    assert pickle.loads(pickle.dumps(values)) == values

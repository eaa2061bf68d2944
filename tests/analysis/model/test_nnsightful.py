from types import SimpleNamespace

import pytest

from inif.analysis import add_nnsightful_lens
from inif.lens.columns import lenses_in
from tests.builders import shared_pair

DATA = {
    "meta": {"version": 2},
    "layers": [0, 4],
    "input": ["d", "e"],
    "topk": [[["x"], ["7"]], [["e"], ["7"]]],
    "tracked": [{"x": [0.5, 0.1], "e": [0.2, 0.8]}, {"7": [0.3, 0.4]}],
    "entropy": [[2.0, 3.0], [1.0, 1.5]],
}


@pytest.mark.parametrize("data", [DATA, SimpleNamespace(**DATA)])
def test_layers_positions_and_trajectories_arrive_whole(data):
    first = shared_pair().samples[0]
    add_nnsightful_lens(first, data, start=3)
    assert first.find(where='lens.top(4) == "e" and lens.entropy(0) == 2').texts == ["d"]
    assert first.find(where="lens.prob(4) == 0.4 and lens.depth == 0").texts == ["e"]
    (lens,) = lenses_in(first.expanded_columns().extras["logit_lens"])
    starts, candidates, probs = lens.trajectories
    paths = dict(zip(lens.tokens(candidates[: starts[1]]), probs[: starts[1]].tolist(), strict=True))
    assert paths == {"e": [0.2, 0.8], "x": [0.5, 0.1]}


@pytest.mark.parametrize(
    ("changes", "start", "cause"),
    [
        ({}, 0, "token 0 is 'a' in sample '0' but 'd'"),
        ({}, 6, "does not fit"),
        ({"topk": None}, 3, "not an nnsightful lens: topk"),
        ({"entropy": [[1.0]]}, 3, "entropy must have 2 layers"),
        ({"tracked": [{}]}, 3, "tracked must have 2 positions"),
        ({"layers": [1, 1]}, 3, "different"),
    ],
)
def test_a_lens_that_does_not_fit_is_refused(changes, start, cause):
    doc = shared_pair()
    with pytest.raises(ValueError, match=cause):
        add_nnsightful_lens(doc.samples[0], DATA | changes, start=start)
    assert doc == shared_pair()

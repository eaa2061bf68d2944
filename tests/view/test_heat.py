import math

import numpy as np
import pytest

from inif.tokens.extra_column import Column
from inif.view.heat import heat_payload
from inif.view.scale import is_logarithmic


def heat(values):
    return heat_payload("k", Column.pack(np.arange(len(values)), values), len(values) + 1)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([-0.1, -2.0, -4.0], (-4, 0)),
        ([-1.0, 3.0], (-3, 3)),
        ([100, 101, None, 102], (100, 102)),
        ([*[1.0, 2.0] * 100, 1e9], (0, 2)),
        ([*[0.0] * 200, 7.0], (0, 7)),
        ([math.nan, math.inf, -math.inf, 5.0], (0, 5)),
        ([math.nan], (0, 0)),
    ],
)
def test_the_scale_ignores_outliers_and_is_even_for_signed_values(values, scale):
    payload = heat(values)
    assert (payload["low"], payload["high"], payload["categories"]) == (*scale, None)


@pytest.mark.parametrize(("values", "scale"), [([-0.01, -0.3], (-5, 0)), ([-8.0, -9.0], (-9, 0))])
def test_likely_tokens_never_get_the_strongest_colour(values, scale):
    payload = heat_payload("logprob", Column.pack(np.arange(2), values), 2)
    assert (payload["low"], payload["high"]) == scale


def test_tokens_without_the_extra_have_no_value_and_huge_integers_fit():
    assert np.isfinite(heat([1, 10**400])["values"]).tolist() == [True, True, False]


def test_other_values_are_categories_and_rare_ones_share_one():
    payload = heat(["b", True, "a", "b"])
    assert (payload["categories"], payload["values"][:4].tolist()) == (["a", "b", "true"], [1, 2, 0, 1])
    many = heat([*"abcdefghi" * 2, "x", "y"])
    assert many["categories"] == [*"abcdefghi", "(other)"]
    assert many["values"][-3:-1].tolist() == [9, 9]


def test_the_rank_of_a_tracked_token_is_coloured_by_its_logarithm():
    assert all(map(is_logarithmic, ["lens.rank(3)", "lens.rank(target)", 'tuned_lens.rank(8, " :)")']))
    assert not is_logarithmic("lens.rank(3) - lens.rank(target)")

import numpy as np

from inif.lens.compact import rounded
from inif.lens.decimals import to_bytes, to_logprobs


def test_a_stored_probability_comes_back_with_the_digits_of_its_json():
    drawn = -np.exp(np.random.default_rng(0).uniform(-15, np.log(425), 200_000))
    logprobs = np.array([*drawn, 0, np.log(0.1), np.log(0.0999996), -np.inf, np.nan], np.float32)
    back = to_logprobs(to_bytes(logprobs)).astype(np.float32)
    np.testing.assert_array_equal(*(rounded(np.exp(it, dtype=np.float64)) for it in (back, logprobs)))


def test_a_probability_below_the_range_is_zero():
    assert to_logprobs(to_bytes(np.array([-427.0, -5000.0]))).tolist() == [-np.inf, -np.inf]


def test_even_the_smallest_probability_has_five_digits():
    probs = np.exp(-np.random.default_rng(0).uniform(0, 740, 5000))
    assert rounded(np.append(probs, 0)).tolist() == [*(float(f"{it:.4e}") for it in probs), 0]

import math

import mpmath
import numpy as np
import pytest
from scipy import stats

from inif.analysis import compare
from inif.samples.provenance import Maker, record
from tests.builders import document, sample


def example():
    """In each sample, `x` is at positions 1 and 2, and `y` at 3."""
    samples = []
    for number, passed in enumerate([True, True, False, None]):
        made = sample(
            "axxy", str(number), scores=[] if passed is None else [{"scorer": "ok", "value": passed}]
        )
        made.set_extras("p", [math.nan, number, number + 2, "text"])
        ranks = [[1, 1], [number + 1, 1], [9, 2], [5, 5]]
        made.set_extras(
            "logit_lens", [{"layer_0": {"target_rank": a}, "layer_3": {"target_rank": b}} for a, b in ranks]
        )
        samples.append(made)
    doc = document(*samples)
    doc.tag_by_regexes([("x", "x"), ("y", "<y>")])
    return doc


def means(comparison):
    return [
        (row["group"], row["layer"], row["mean"], row["n_samples"], row["n_tokens"]) for row in comparison
    ]


def test_tags_are_compared_layer_by_layer():
    assert means(compare(example(), "lens.correct", tags=["x", "<y>", "unknown"])) == [
        ("x", 0, 0.125, 4, 8),
        ("x", 3, 0.5, 4, 8),
        ("<y>", 0, 0, 4, 4),
        ("<y>", 3, 0, 4, 4),
    ]


def test_predicting_looks_at_the_lens_one_token_earlier():
    rows = compare(example(), "lens.rank", tags=["<y>"], predicting=True)
    assert means(rows) == [("<y>", 0, 9, 4, 4), ("<y>", 3, 2, 4, 4)]
    assert "&lt;y&gt;" in rows._repr_html_()
    assert repr(rows).splitlines()[1].split() == ["<y>", "0", "9", "4", "4"]


def test_samples_are_grouped_by_score_or_verdict_and_only_numbers_count():
    assert means(compare(example(), "p", score="ok")) == [
        ("ok=false", None, 3, 1, 2),
        ("ok=true", None, 1.5, 2, 4),
    ]
    failed, passed = compare(example(), "p", verdict=True, tags=["x"])
    assert (failed["group"], failed["low"], passed["group"], passed["mean"]) == (
        "x, fail",
        None,
        "x, pass",
        1.5,
    )
    assert means(compare(example(), "p", within="<y>")) == []
    assert repr(compare(example(), "p")).split()[:2] == ["group", "mean"]


@pytest.mark.parametrize("count", [2, 4, 5, 6, 9, 60])
def test_the_band_is_students_interval_over_sample_means(count):
    doc = document(*["a" * (number + 1) for number in range(count)])
    for number, made in enumerate(doc.samples):
        made.set_extras("p", [number + 0.5] * (number + 1))
    [row] = compare(doc, "p")
    assert row["mean"] == count / 2
    t, degrees = (row["high"] - row["mean"]) / math.sqrt((count + 1) / 12), count - 1
    tails = mpmath.betainc(degrees / 2, 0.5, 0, degrees / (degrees + t * t), regularized=True)
    assert float(tails) == pytest.approx(0.05, abs=1e-4)
    assert row["mean"] - row["low"] == pytest.approx(row["high"] - row["mean"])


def test_a_band_stays_where_its_value_can_be():
    assert compare(example(), "lens.correct", tags=["x"])[0]["low"] == 0


def test_an_unknown_lens_value_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"lens\.entropy"):
        compare(example(), "lens.entrpy")


def hedged():
    doc = document(
        *(
            sample(text, text, scores=[{"scorer": "ok", "value": passed}])
            for text, passed in [("h:hhah", False), ("h:haaa", False), ("h:aaaa", True), ("a:aa", True)]
        )
    )
    doc.tag_by_regex("h", 'a "hedge"')
    doc.tag_by_text_regex("(?<=:).*", "answer")
    return doc


@pytest.mark.parametrize(("measure", "failed"), [("any", 1), ("count", 1.5), ("share", 0.5)])
@pytest.mark.parametrize("name", [r'"a \"hedge\""', """'a "hedge"'"""])
def test_the_use_of_a_tag_is_compared_and_samples_without_it_count_as_zero(measure, failed, name):
    rows = compare(hedged(), f"tag.{measure}({name})", verdict=True, within="answer")
    assert means(rows) == [("fail", None, failed, 2, 8), ("pass", None, 0, 2, 6)]


@pytest.mark.parametrize("value", ['tag.any("x")', 'tagged("x")'])
def test_an_absent_tag_gives_a_reason_and_not_a_table_of_zeros(value):
    rows = compare(hedged(), value)
    assert rows == []
    assert "has the tag 'x'" in repr(rows)


def test_a_tag_that_only_other_samples_have_is_no_mistake():
    doc = hedged()
    assert compare(doc.samples[-1], r'tag.any("a \"hedge\"")')[0]["mean"] == 0


@pytest.mark.parametrize("tagged", [0, 3, 20])
def test_a_proportion_gets_the_interval_of_the_score_test(tagged):
    doc = document(*["ha"] * tagged, *["aa"] * (20 - tagged), "h")
    doc.tag_by_regex("h", "h")
    [row] = compare(doc.samples[:20], 'tag.any("h")')
    assert row["low"] <= row["mean"] == tagged / 20 <= row["high"] > row["low"] + 0.1
    for edge in (row["low"], row["high"]):
        assert (row["mean"] - edge) ** 2 == pytest.approx(1.96**2 * edge * (1 - edge) / 20, abs=1e-5)


def with_values(key, *by_sample):
    doc = document(*("a" * len(values) for values in by_sample))
    for made, values in zip(doc.samples, by_sample, strict=True):
        made.set_extras(key, values)
    return doc


@pytest.mark.parametrize(
    ("value", "sign", "shift", "least", "most"),
    [
        ("logprob", 1, 0, -math.inf, 0),
        ("abs(logprob)", -1, 0, 0, math.inf),
        ("1 - logprob", -1, 1, 1, math.inf),
        ("logprob - 0 * position", 1, 0, -math.inf, 0),
        ("logprob + position", 1, 0, -math.inf, math.inf),
    ],
)
def test_an_interval_is_cut_only_where_its_value_cannot_be(value, sign, shift, least, most):
    logprobs = np.array([-0.01, -0.02, -3.0])
    [row] = compare(with_values("logprob", *logprobs[:, None]), value)
    low, high = stats.ttest_1samp(sign * logprobs + shift, 0).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx((max(low, least), min(high, most)), rel=1e-5)


def test_a_name_bounds_an_interval_only_if_the_values_agree():
    [row] = compare(with_values("logprob", [-0.01], [-3.0]), "2.718 ** logprob")
    assert (row["low"], row["high"]) == (0, 1)
    assert compare(with_values("probe_prob", [0.1], [0.9]), "probe_prob")[0]["high"] == 1
    assert compare(with_values("probe_prob", [0.1], [1.9]), "probe_prob")[0]["low"] < 0


@pytest.mark.parametrize("value", ["low_kl", "low_kl == True", "not not low_kl"])
@pytest.mark.parametrize("flags", [[False, False], [True, False, True], [True] * 3])
def test_any_yes_or_no_gets_wilsons_interval(value, flags):
    [row] = compare(with_values("low_kl", *([flag] * 2 for flag in flags)), value)
    expected = stats.binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected))


def test_scores_of_zero_and_one_are_a_yes_or_no():
    doc = document(*(sample("a", str(it), scores=[{"scorer": "ok", "value": 0.0}]) for it in range(3)))
    expected = stats.binomtest(0, 3).proportion_ci(method="wilson").high
    assert compare(doc, 'score("ok")')[0]["high"] == pytest.approx(expected)


def test_equal_numbers_give_no_interval_and_infinite_ones_a_note():
    assert compare(with_values("latent", [0.0], [0.0]), "latent")[0]["high"] is None
    rows = compare(with_values("p", [0.1] * 3, [0.1, -math.inf]), "p")
    assert (rows[0]["low"], rows[0]["high"], rows[0]["n_tokens"]) == (None, None, 4)
    assert rows.notes == ("The means leave out 1 infinite value.",)


def test_an_expression_goes_through_the_layers_that_it_leaves_open():
    assert means(compare(example(), "next(lens.rank) - next(lens.rank(-1))", within="x")) == [
        ("all", 0, 3.5, 4, 8),
        ("all", 3, 0, 4, 8),
    ]
    assert means(compare(example(), "lens.rank()", within="x")) == [("all", None, 1.5, 4, 8)]


def test_padding_is_left_out():
    doc = with_values("p", [9.0, 1.0, 3.0])
    doc.annotate("padding", [(0, 1)], {"source": "attention_mask"})
    doc.annotate("user", [(0, 2)])
    assert compare(doc, "p")[0]["mean"] == 2
    assert compare(doc, 'tag.share("user")')[0]["mean"] == 0.5
    assert [start for _, start, _ in doc.find(where='role == "user"')] == [1]


def test_the_values_of_two_models_are_never_averaged_unmarked():
    doc = with_values("logprob", [-1.0], [-2.0], [-4.0])
    record(doc.samples[0], "logprob", Maker("big"))
    assert "from big and from an unrecorded source" in repr(compare(doc, "logprob"))
    record(doc.samples[1], "logprob", Maker("small"))
    rows = compare(doc, "-logprob")
    assert [(row["group"], row["mean"]) for row in rows] == [("big", 1), ("small", 2), ("test (presumed)", 4)]


def test_samples_of_two_documents_are_grouped_by_their_models():
    one, other = with_values("logprob", [-1.0]), with_values("logprob", [-2.0])
    other.metadata.model.name = "other"
    rows = compare([*one.samples, *other.samples], "logprob")
    assert [row["group"] for row in rows] == ["other (presumed)", "test (presumed)"]

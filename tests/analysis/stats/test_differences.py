import numpy as np
import pytest
from scipy import stats

from inif.analysis import compare
from inif.analysis.stats.differences import Group, difference
from inif.analysis.stats.student import critical_value, two_sided_p
from tests.builders import document, sample


def corpus(first, second):
    """A sample for each pair of values, which are on the tokens of the tags `x` and `y`. None is no value."""
    samples = [sample("xy", str(number)) for number in range(len(first))]
    for made, values in zip(samples, zip(first, second, strict=True), strict=True):
        for position, (name, value) in enumerate(zip("xy", values, strict=True)):
            if value is not None:
                made.tokens[position].set_extra("v", value)
                made.annotate(name, [(position, position + 1)])
    return document(*samples)


def paired(first, second):
    return compare(corpus(first, second), "v", tags=["x", "y"]).difference()


def apart(first, second):
    return paired([*first, *[None] * len(second)], [*[None] * len(first), *second])


def figures(row):
    return [row[name] for name in ("low", "high", "p")]


@pytest.mark.parametrize("degrees", [1, 1.3, 2, 7.5, 40, 1e3, 2e5])
def test_students_distribution_is_scipys(degrees):
    assert critical_value(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-8)
    for t in 0, 1e-6, -0.4, 1.7, 5, 30:
        assert two_sided_p(t, degrees) == pytest.approx(2 * stats.t.sf(abs(t), degrees), rel=1e-7, abs=0)


@pytest.mark.parametrize("count", [2, 5, 60])
def test_numbers_get_a_paired_or_welchs_test(count):
    rng = np.random.default_rng(count)
    one, other, more = (rng.normal(size, size, count + size // 3).tolist() for size in (1, 2, 9))
    for [row], expected, name in (
        (paired(one, other), stats.ttest_rel(one, other), "paired t"),
        (apart(one, more), stats.ttest_ind(one, more, equal_var=False), "Welch's t"),
    ):
        assert figures(row) == pytest.approx([*expected.confidence_interval(), expected.pvalue])
        assert (row["test"], row["difference"]) == (name, pytest.approx(np.mean(figures(row)[:2])))


@pytest.mark.parametrize("table", [(56, 14, 48, 32), (0, 5, 5, 0), (0, 3, 0, 4), (3, 3, 3, 3), (1, 0, 2, 9)])
def test_a_yes_or_no_gets_an_exact_test(table):
    a, b, c, d = table
    [row] = apart([True] * a + [False] * b, [True] * c + [False] * d)
    assert (row["test"], row["p"]) == (
        "Fisher's exact",
        pytest.approx(stats.fisher_exact([[a, b], [c, d]]).pvalue),
    )
    (low, high), (least, most) = (
        stats.binomtest(k, k + n).proportion_ci(method="wilson") for k, n in [(a, b), (c, d)]
    )
    one, other = a / (a + b), c / (c + d)
    reach = -np.hypot(one - low, most - other), np.hypot(high - one, other - least)
    assert figures(row)[:2] == pytest.approx(one - other + np.array(reach))

    [row] = paired([True] * (a + b) + [False] * (c + d), [True] * a + [False] * b + [True] * c + [False] * d)
    assert (row["test"], row["p"]) == ("McNemar's exact", pytest.approx(stats.binomtest(b, b + c).pvalue))
    assert -1 <= row["low"] <= row["difference"] <= row["high"] <= 1


def test_the_interval_of_paired_shares_covers_the_truth_about_95_times_in_100():
    rng, samples, covered = np.random.default_rng(0), np.arange(40), 0
    for kinds in rng.choice(4, (1000, 40), p=[0.35, 0.05, 0.2, 0.4]):
        row = difference(Group(samples, kinds // 2 * 1.0, True), Group(samples, kinds % 2 * 1.0, True))
        covered += row["low"] <= 0.15 <= row["high"]
    assert 935 <= covered <= 975


def test_groups_that_share_some_samples_are_paired_on_those():
    table = paired([1.0, 2.5, 4.0, 100.0, None], [0.5, 2.5, 1.0, None, -7.0])
    assert table[0]["p"] == pytest.approx(stats.ttest_rel([1, 2.5, 4], [0.5, 2.5, 1]).pvalue)
    assert (table[0]["n_first"], table[0]["difference"]) == (3, pytest.approx(3.5 / 3))
    assert "leaves out the samples" in repr(table)
    table = paired([1.0, 2.5, 4.0, None, None], [0.5, None, None, 3.0, -7.0])
    assert table[0]["p"] == pytest.approx(stats.ttest_ind([2.5, 4], [3, -7], equal_var=False).pvalue)


def test_what_cannot_be_tested_is_none_with_the_reason():
    for table, reason in (
        (paired([0.3, 0.4, 0.8], [0.2, 0.3, 0.7]), "nothing varies"),
        (apart([2.0, 2.0], [3.0, 3.0]), "nothing varies"),
        (apart([2.0], [3.0, 4.0]), "under two samples"),
        (paired([2.0], [3.0]), "under two samples"),
    ):
        assert figures(table[0]) == [None] * 3
        assert reason in table.notes[-1]
    with pytest.raises(ValueError, match=r"two of the groups, which are \['x', 'y'\]"):
        compare(corpus([1], [2]), "v", tags=["x", "y"]).difference("x", "z")


def test_samples_are_grouped_by_their_metadata():
    doc = corpus([1.0, 2.0, 4.0, 8.0, 9.0], [None] * 5)
    for made, level in zip(doc.samples, ["easy", "easy", 2, 2], strict=False):
        made.metadata["level"] = level
    rows = compare(doc, "v", metadata="level")
    assert [(row["group"], row["mean"]) for row in rows] == [("level=2", 6), ("level=easy", 1.5)]
    assert rows.notes == ("The groups leave out 1 sample with no 'level'.",)
    assert rows[::-1].difference()[0]["difference"] == -4.5
    with pytest.raises(ValueError, match="did you mean 'level'"):
        compare(doc, "v", metadata="levle")


def test_each_author_is_a_group_of_their_own_spans_in_the_samples_that_they_rated():
    doc = corpus([1.0] * 4, [2.0] * 4)
    for number, by, positions in (0, "a", [0, 1]), (1, "a", [0]), (2, "a", [1]), (1, "b", [1]):
        for position in positions:
            doc.samples[number].add_span("plan", [position], metadata={"by": by})
    doc.samples[2].finish("b")
    rows = compare(doc, 'tag.count("plan")', authors=True)
    assert [(row["group"], row["mean"], row["n_samples"]) for row in rows] == [("a", 4 / 3, 3), ("b", 0.5, 2)]
    assert rows.notes == ()
    [row] = rows.difference()
    assert (row["test"], row["difference"], row["n_first"]) == ("paired t", 0.5, 2)
    assert [(it["group"], it["mean"]) for it in compare(doc, "v", within="plan", authors=True, by="b")] == [
        ("b", 2)
    ]
    with pytest.raises(ValueError, match="no name here is that of a span"):
        compare(doc, "v", authors=True)

import random
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import inif
from inif.analysis import agreement

NAMES = ["check", "plan", "sum"]
TEXT = "One two three four. Five six seven eight. Nine ten eleven twelve. So it ends."


def document(count=1):
    """Each word and each full stop is a token, so the sentences are 0:5, 5:10, 10:15 and 15:19."""
    strings = [" " + it if it != "." else it for it in TEXT.replace(".", " .").split()]
    tokens = [{"token": it, "id": number} for number, it in enumerate(strings)]
    samples = [{"id": f"s{number}", "tokens": tokens} for number in range(count)]
    return inif.InifDocument.from_dict({"metadata": {"model": {"name": "m"}}, "samples": samples})


def give(doc, by, name, start, end, tags=()):
    doc.samples[0].add_span(name, range(start, end), tags, {"by": by})


def labels_of(doc, by="a", **options):
    """Against an author who finished and labelled nothing, every labelled unit is a disagreement."""
    doc.samples[0].finish("blank")
    result = agreement(doc, **options)
    return {start: result.votes(n)[by] for n, (_, start, _) in enumerate(result.disagreements)}


@pytest.mark.parametrize("unit", ["sentence", "word", "token"])
@pytest.mark.parametrize("seed", range(4))
def test_the_figures_are_those_of_scikit_learn_and_krippendorff(unit, seed):
    rng, doc, authors = random.Random(seed), document(12), ["a", "b", "c", "d"][: 2 + seed % 3]
    doc = doc.deduplicate_sequences() if seed % 2 else doc
    units = doc.units(unit)
    truth = [rng.randrange(4) for _ in units]
    table = np.full((len(authors), len(units)), np.nan)
    for row, author in zip(table, authors, strict=True):
        for number in rng.sample(range(12), 9):
            own = np.flatnonzero(units.numbers == number)
            row[own] = [truth[it] if rng.random() < 0.7 else rng.randrange(4) for it in own]
            if (row[own] == 3).all() or rng.random() < 0.5:
                doc.samples[number].finish(author)
        for code, name in enumerate(NAMES):
            units[row == code].add_spans(name, by=author)

    def alpha(data):
        return pytest.approx(krippendorff.alpha(data, level_of_measurement="nominal"))

    result = agreement(doc, unit)
    assert result.alpha == alpha(table)
    assert result.n_units == ((~np.isnan(table)).sum(0) > 1).sum()
    assert [row["name"] for row in result.by_name] == NAMES
    for code, row in enumerate(result.by_name):
        assert row["alpha"] == alpha(np.where(np.isnan(table), np.nan, table == code))
    for row, (i, j) in zip(result.pairs, combinations(range(len(authors)), 2), strict=True):
        one, other = table[[i, j]][:, ~np.isnan(table[i] + table[j])]
        assert (
            row["kappa"]
            == result.kappa(authors[j], authors[i])
            == pytest.approx(cohen_kappa_score(one, other))
        )
        assert (row["observed"], row["n_units"]) == (pytest.approx((one == other).mean()), len(one))
        assert (
            result.confusion(authors[i], authors[j]).counts.tolist() == confusion_matrix(one, other).tolist()
        )
    disputed = [len(set(column[~np.isnan(column)])) > 1 for column in table.T]
    assert list(result.disagreements) == list(units[disputed])
    assert agreement(doc, unit, by=["a", "b"]).alpha == alpha(table[:2])
    assert agreement(doc, unit, names=["plan"]).alpha == pytest.approx(result.by_name[1]["alpha"])


def test_a_span_labels_a_unit_with_which_it_shares_half_of_the_shorter():
    doc = document()
    give(doc, "a", "plan", 0, 6)
    give(doc, "a", "check", 11, 12)
    doc.samples[0].add_span("sum", [9, 15, 17], metadata={"by": "a"})
    assert labels_of(doc) == {0: ["plan"], 10: ["check"], 15: ["sum"]}
    assert list(labels_of(doc, unit="token")) == [0, 1, 2, 3, 4, 5, 9, 11, 15, 17]


def test_of_names_that_exclude_each_other_the_longer_stands_and_others_are_one_label():
    doc = document()
    for name, start, end in ("plan", 0, 2), ("check", 2, 5), ("sum", 0, 1), ("plan", 5, 7), ("check", 7, 9):
        give(doc, "a", name, start, end)
    assert labels_of(doc)[0] == ["check", "plan", "sum"]
    doc.codebook = {"plan": "", "check": "", "sum": {"group": None}}
    assert labels_of(doc) == {0: ["check", "sum"], 5: ["check", "plan"]}
    assert agreement(doc).confusion().labels == ["check + plan", "check + sum", "(none)"]


def test_suggestions_rejections_tags_and_unsigned_spans_are_no_votes():
    doc = document()
    give(doc, "a", "plan", 0, 5)
    give(doc, "b", "plan", 0, 5, ["suggested"])
    give(doc, "c", "plan", 0, 5, ["rejected"])
    give(doc, None, "plan", 0, 5)
    doc.samples[0].annotate("plan", [(0, 5)])
    result = agreement(doc)
    assert (result.authors, result.alpha, result.observed, result.n_units) == (["a"], None, None, 0)
    assert "only 'a' has" in repr(result)
    assert "1 span with no author" in repr(result)
    with pytest.raises(ValueError, match="name two of the authors"):
        result.kappa()


def test_an_undefined_figure_is_none_with_its_reason():
    doc = document(2)
    assert "nobody has" in agreement(doc).notes[0]
    assert "nobody has" in agreement([]).notes[0]
    doc.samples[0].sentences().add_spans("plan", by="a")
    doc.samples[1].sentences().add_spans("plan", by="b")
    apart = agreement(doc)
    assert (apart.alpha, apart.kappa(), apart.pairs) == (None, None, [])
    assert "No sentence" in apart.notes[0]
    doc.sentences().add_spans("plan", by="a")
    alike = agreement(doc)
    assert (alike.alpha, alike.kappa(), alike.by_name[0]["alpha"], alike.observed) == (None, None, None, 1)
    assert [" no alpha" in it or " no kappa" in it for it in alike.notes] == [True] * 3


def disputed():
    doc = document(2)
    for by, names in {"a": ["plan", "plan", "check"], "b": ["plan", "check", None, "<b>"]}.items():
        for number, name in enumerate(names):
            if name:
                doc.sentences()[[number]].add_spans(name, by=by)
    return doc


def test_a_settled_unit_leaves_the_queue_and_moves_no_figure():
    doc = disputed()
    before = agreement(doc)
    before.settle(0, "sum", by="a")
    before.settle(0, "check", by="a")
    before.settle(2, None, by="lead")
    after = agreement(doc)
    assert [start for _, start, _ in after.disagreements] == [10]
    for figure in "alpha", "pairs", "by_name", "authors", "n_disputed":
        assert getattr(after, figure) == getattr(before, figure)
    assert "3 disputed, 2 of them settled" in repr(after)
    before.settle(0, "plan", by="lead")
    assert len(agreement(doc).disagreements) == 2


def test_a_mistyped_name_settles_nothing_and_the_codebooks_names_are_no_slips():
    doc = disputed()
    with pytest.raises(ValueError, match="did you mean 'plan'"):
        agreement(doc).settle(0, "Plan", by="lead")
    assert len(agreement(doc).disagreements) == 3
    doc.codebook = ["plan", "plans", "check"]
    agreement(doc).settle(0, "plans", by="lead")
    assert len(agreement(doc).disagreements) == 2


def test_a_settlement_is_not_among_its_authors_own_labels():
    doc = disputed()
    tags, selected = doc.to_bio(by="a"), doc.samples[0].select_by_span("check", by="a").positions
    result = agreement(doc)
    result.settle(0, "check", by="a")
    result.settle(2, "check", by="a")
    result.settle(1, "check", by="lead")
    assert (doc.to_bio(by="a"), doc.samples[0].select_by_span("check", by="a").positions) == (tags, selected)
    assert doc.to_bio(by="lead")["labelled"] == [False, False]


def test_settling_a_word_does_not_settle_its_sentence():
    doc = disputed()
    agreement(doc, "word").settle(0, "plan", by="lead")
    assert len(agreement(doc).disagreements) == 3


def test_the_consensus_has_one_final_label_for_each_unit():
    doc = disputed()
    result = agreement(doc)
    result.settle(0, "sum", by="lead")
    before = doc.model_copy(deep=True)
    with pytest.raises(ValueError, match="'s0' is in dispute at 10:15"):
        result.consensus()
    [sample] = result.consensus(prefer="a").samples
    assert sorted((it.positions[0], it.name) for it in sample.spans) == [
        (0, "plan"),
        (5, "sum"),
        (10, "check"),
    ]
    assert {it.metadata["by"] for it in sample.spans} == set(sample.finished_by) == {"consensus"}
    assert doc == before


def test_within_narrows_the_units_and_a_mistyped_name_is_an_error():
    doc = disputed()
    doc.samples[0].annotate("reasoning", [(0, 10)])
    doc.samples[1].finish("judge")
    assert agreement(doc, within="reasoning").n_units == 2
    for options in {"within": "reasonin"}, {"by": ["a", "judg"]}, {"names": ["chek"]}:
        with pytest.raises(ValueError, match="did you mean"):
            agreement(doc, **options)


def test_it_shows_as_tables_in_which_names_stay_text():
    shown = agreement(disputed())._repr_html_()
    assert shown.count("<table>") == 3
    assert "&lt;b&gt;" in shown
    assert shown.count("<b>") == 1


def tokens_of(doc, name, **options):
    return doc.find(within=name, **options).starts.tolist()


def test_a_settled_unit_loses_the_names_that_were_overruled_and_no_others():
    doc = document(2).deduplicate_sequences()
    doc.sentences()[:2].joined().add_spans("plan", by="a")
    doc.sentences()[:1].add_spans("plan", by="b")
    doc.sentences()[1:2].add_spans("check", by="b")
    doc.sentences()[1:2].add_spans("odd", by="b")
    first, second = list(range(5)), list(range(5, 10))
    result = agreement(doc, names=["plan", "check"])
    for name, plans, checks in [("check", [], second), (None, [], []), ("plan", second, [])]:
        result.settle(0, name, by="chair")
        assert (tokens_of(doc, "plan"), tokens_of(doc, "check")) == (first + plans, checks)
        assert (
            bool(doc.find_spans("check"))
            == bool(doc.samples[0].select_by_span("check").tokens)
            == bool(checks)
        )
        assert tokens_of(doc, "odd") == tokens_of(doc, "check", by="b") == second
        assert tokens_of(doc, "plan", by="a") == tokens_of(doc, "plan", status="any") == first + second
        assert agreement(doc, names=["plan", "check"]).alpha == result.alpha
    assert len(doc.span_table(by=["a", "b"])) == 4


def test_what_a_branch_has_from_its_origin_counts_once():
    doc = document(3)
    origin, untouched, labelled = doc.samples
    for sample in doc.samples:
        for author, names in {"a": ["plan", "plan"], "b": ["plan", "check"]}.items():
            for number, name in enumerate(names):
                sample.sentences()[[number]].add_spans(name, by=author)
    for sample in (untouched, labelled):
        sample.metadata["origin"] = {"sample": "s0", "position": 10}
    assert agreement(doc).alpha == agreement(origin).alpha
    labelled.sentences()[[2]].add_spans("plan", by="a")
    labelled.finish("b")
    result = agreement(doc)
    assert result.n_units == 4 + 2
    assert [(sample.id, start) for sample, start, _ in result.disagreements] == [("s0", 5), ("s2", 10)]
    assert any("4 sentences that branches" in note for note in result.notes)

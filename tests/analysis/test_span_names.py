"""A span's name works wherever a tag's does."""

import numpy as np
import pytest

import inif
from inif.analysis import AnalysisOp, ColCfg, compare, run, tabulate, write_store
from inif.analysis.chosen_tokens import chosen_tokens
from inif.view import summary
from inif.view.catalog import catalog_payload, names_in
from tests.builders import document


@pytest.fixture
def doc():
    """Ten tokens in each of two samples, whose value `x` is their position. The first three are shared."""
    tokens = [{"token": f" t{number}", "id": number} for number in range(10)]
    samples = [inif.Sample(id=name, tokens=tokens) for name in "ab"]
    for sample in samples:
        sample.set_extras("x", np.arange(3.0, 10), slice(3, 10))
    made = inif.InifDocument(metadata={"model": {"name": "m"}}, samples=samples).deduplicate_sequences(3)
    first, second = made.samples
    assert len(first.tokens) == 8
    for positions, by, tags in [
        ([3, 4], "judge", []),
        ([5, 6, 7], "judge", []),
        ([4, 3], "reviewer", []),
        ([8], "judge", ["suggested"]),
        ([9], "reviewer", ["rejected"]),
    ]:
        first.add_span("plan", positions, tags, {"by": by}, expanded=True)
    second.add_span("plan", [4, 8], metadata={"by": "judge"}, expanded=True)
    made.annotate("late", [(5, 10)], expanded=True)
    return made


def places(hits):
    return [(sample.id, start) for sample, start, _ in hits]


@pytest.mark.parametrize(
    ("narrowing", "expected"),
    [
        ({}, [("a", 3), ("a", 4), ("a", 5), ("a", 6), ("a", 7), ("b", 4), ("b", 8)]),
        ({"by": "reviewer"}, [("a", 3), ("a", 4)]),
        ({"status": "suggested"}, [("a", 8)]),
        ({"status": "rejected"}, [("a", 9)]),
        ({"by": ["reviewer"], "status": "any"}, [("a", 3), ("a", 4), ("a", 9)]),
    ],
)
def test_every_verb_takes_the_same_tokens(doc, narrowing, expected):
    written = "".join(f", {key}={value!r}" for key, value in narrowing.items())
    assert places(doc.find(within="plan", **narrowing)) == expected
    assert places(doc.find(where='tagged("plan")', **narrowing)) == expected
    assert places(doc.find(where=f'tagged("plan"{written})')) == expected
    assert places(doc.units("token", within="plan", **narrowing)) == expected
    rows = tabulate(doc, within="plan", **narrowing)
    assert [(row["sample_id"], row["position"]) for row in rows] == expected
    rows = doc.to_arrow(**narrowing).to_pylist()
    assert [(row["sample_id"], row["position"]) for row in rows if "plan" in row["annotations"]] == expected
    assert sum("late" in row["annotations"] for row in rows) == 10
    chosen = chosen_tokens(doc, "plan", **narrowing)
    assert [(sample.id, at) for sample, mask in chosen for at in mask.nonzero()[0]] == expected
    assert compare(doc, "x", tags=["plan"], **narrowing)[0]["n_tokens"] == len(expected)
    selected = doc.samples[0].select_by_span("plan", **narrowing)
    assert [token.id for token in selected.tokens] == [at for name, at in expected if name == "a"]


def test_a_run_stores_the_tokens_of_one_authors_spans(doc, tmp_path):
    op = AnalysisOp("n", lambda given: {"n": len(given.ids)}, {"n": ColCfg("int32")})
    store = run(doc, op, None, tmp_path / "s", within="plan", by="reviewer")
    assert (list(store.sample_ids), store.positions(0).tolist()) == (["a"], [3, 4])


def values(doc, value, **options):
    return {row["sample_id"]: row[value] for row in tabulate(doc, value, **options)}


def test_counts_count_records(doc):
    assert values(doc, 'tag.count("plan", by="judge")') == {"a": 2, "b": 1}
    assert values(doc, 'tag.count("plan")') == {"a": 3, "b": 1}
    assert values(doc, 'tag.count("plan")', within="late", by="judge") == {"a": 1, "b": 1}
    assert values(doc, 'tag.share("plan")') == {"a": 0.5, "b": 0.2}
    assert values(doc, 'tag.any("plan", status="rejected")') == {"a": True, "b": False}


def test_a_settlement_is_not_its_authors_own_label(doc):
    doc.find_spans("plan", by="judge").add_spans("plan", by="reviewer", metadata={"settles": True})
    assert values(doc, 'tag.count("plan", by="reviewer")') == {"a": 1, "b": 0}


def test_a_span_made_from_a_tag_is_not_counted_twice(doc):
    doc.create_span_from_tag("late", "late")
    assert values(doc, 'tag.count("late")') == {"a": 1, "b": 1}


def test_counts_say_whose_labels_they_rest_on(doc):
    assert "'judge', 'reviewer' are counted together" in compare(doc, 'tag.count("plan")').notes[0]
    assert "1 of 2 samples are neither" in compare(doc, 'tag.count("plan")', by="reviewer").notes[0]
    doc.samples[1].finish("reviewer")
    assert compare(doc, 'tag.count("plan")', by="reviewer").notes == ()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"within": "plann"}, "no tag or span 'plann'; did you mean 'plan'"),
        ({"within": "plan", "by": "Judge"}, "no author 'Judge'; did you mean 'judge'"),
        ({"where": 'tagged("plan", by="reveiwer")'}, "did you mean 'reviewer'"),
        ({"where": 'tagged("late", by="judge")'}, "'late' is a tag"),
        ({"where": 'tagged("plan", status="accepted")'}, "status must be"),
        ({"where": 'tagged("plan", by=3)'}, "must be text"),
        ({"within": "late", "by": "judge"}, "no name here is that of a span"),
        ({"text": "t", "by": "judge"}, "no name here is that of a span"),
    ],
)
def test_a_mistaken_name_is_an_error(doc, options, cause):
    with pytest.raises(ValueError, match=cause):
        doc.find(**options)


def test_finding_nothing_says_why(doc):
    doc.find("t9").add_spans("guess", status="suggested")
    assert doc.find(within="guess").notes == ("No span named 'guess' that was read is labelled.",)
    with pytest.warns(UserWarning, match="is labelled"):
        assert chosen_tokens(doc, "guess") == []


@pytest.fixture
def store(doc, tmp_path):
    schema = {"h": ColCfg("float16", axes=["token", "d"]), "word": ColCfg("string", axes=["token"])}
    row = {"h": np.arange(10)[:, None] * [1.0, 7000], "word": list("abcdefghij")}
    return write_store(tmp_path / "s", schema, [(sample, row) for sample in doc.samples])


@pytest.mark.parametrize(
    ("pool", "expected", "positions"),
    [
        ("mean", [3.5, 3.5, 6, 6], [3, 3, 5, 4]),
        ("first", [3, 3, 5, 4], [3, 3, 5, 4]),
        ("last", [4, 4, 7, 8], [4, 4, 7, 8]),
    ],
)
def test_pooling_is_by_record(doc, store, pool, expected, positions):
    selected = store.select(doc, "plan", "h", pool=pool)
    np.testing.assert_allclose(selected.values, np.outer(expected, [1, 7000]), rtol=1e-3)
    assert (selected.sample_ids.tolist(), selected.positions.tolist()) == (list("aaab"), positions)


def test_pooling_takes_authors_tags_hits_and_samples(doc, store):
    def means(source, name, **options):
        return store.select(source, name, "h", pool="mean", d=0, **options).values.tolist()

    assert means(doc, "plan", by="reviewer") == [3.5]
    assert means(doc, "late") == [7, 7]
    assert means(doc.find(regex="t[0-3] t."), None) == [0.5, 2.5, 0.5, 2.5]
    assert means(doc.find(within="late"), "plan") == [6, 8]
    assert means(doc, None) == [4.5, 4.5]
    assert store.select(doc, "plan", "word", pool="last", by="judge").values.tolist() == list("ehi")
    with pytest.raises(ValueError, match="holds text"):
        store.select(doc, "plan", "word", pool="mean")
    with pytest.raises(ValueError, match="pool must be"):
        store.select(doc, "plan", "h", pool="max")


def test_the_summary_and_the_menus_list_spans(doc):
    doc.samples[0].finish("reviewer")
    assert {
        ("spans", "plan × 4"),
        ("suggested", "plan × 1"),
        ("author", "judge: 3 spans"),
        ("author", "reviewer: 1 span, 1 sample finished"),
    } <= set(summary.facts(doc))
    names = names_in(doc.samples[0], doc.samples[0].tokens.columns())
    assert catalog_payload({name: {0: count} for name, count in names.items()})["annotations"] == [
        "late",
        "plan",
    ]


def test_samples_that_an_author_has_not_got_to_are_no_zeros():
    doc = document("ab", "ab", "ab", "ab")
    for author in ("reviewer", "judge"):
        doc.samples[0].find("a").add_spans("plan", by=author)
    doc.samples[1].finish("reviewer")
    doc.samples[2].find("a").add_spans("plan", by="reviewer", status="rejected")
    [reviewed], [judged] = (compare(doc, 'tag.any("plan")', by=author) for author in ("reviewer", "judge"))
    assert (reviewed["mean"], reviewed["n_samples"]) == (0.5, 2)
    assert (judged["mean"], judged["n_samples"]) == (0.25, 4)

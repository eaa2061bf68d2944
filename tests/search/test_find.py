import itertools

import pytest

from inif import Hits, QueryError
from inif.samples.tagging import find
from inif.search import patterns
from inif.tokens.batches import BATCH_TOKENS
from tests.builders import document, sample, shared_pair, stored
from tests.tokens.test_loans import kept_by


def places(hits):
    return [(made.id, start, end) for made, start, end in hits]


def test_hits_are_in_expanded_positions_and_finding_changes_nothing():
    doc = shared_pair()
    hits = doc.find("DE")
    assert (len(hits), places(hits), hits.texts) == (2, [("0", 3, 5), ("1", 3, 5)], ["de", "de"])
    assert hits[-1][0] is doc.samples[1]
    assert hits.contexts(2) == [("bc", "de", "XY"), ("bc", "de", "Z")]
    assert doc == shared_pair()


def test_plain_text_is_literal_and_a_regex_minds_case():
    doc = document("a.A(a")
    assert doc.find("a.").texts == ["a."]
    assert doc.find("(").texts == ["("]
    assert doc.find(regex="a.").texts == ["a."]
    assert len(doc.find("")) == len(doc.find(regex="z")) == 0


def test_every_token_of_a_hit_must_meet_the_conditions():
    doc = document("ababab")
    doc.samples[0].annotate("part", [(1, 6)])
    assert places(doc.find("ab", within="part")) == [("0", 2, 4), ("0", 4, 6)]
    assert places(doc.find("ab", within="part", where="position < 5")) == [("0", 2, 4)]
    assert places(doc.find(token_regex="a", within="part")) == [("0", 2, 3), ("0", 4, 5)]
    assert len(doc.find("ab", within="unknown")) == 0
    asked = []
    assert len(doc.find(token_regex="b", predicate=lambda token: asked.append(token.token))) == 0
    assert asked == ["b"] * 3


def test_hits_can_be_narrowed_and_then_edit_their_tokens():
    doc = shared_pair()
    hits = doc.find(token_regex="[cXZ]")
    assert hits.without([0, 3]).texts == hits[[1, 2]].texts == hits[1:3].texts == ["X", "c"]
    hits[[3, 1]].tag("t", {"why": []})
    assert list(map(stored, doc.samples)) == [["seq_0", "X", "Y"], ["seq_0", "Z"]]
    doc.samples[0].annotations[0].metadata["why"].append(1)
    assert doc.samples[1].annotations[0].metadata == {"why": []}
    hits.set_extra("p", {"a": 1})
    assert doc.find(where='p["a"] == 1').texts == ["c", "X", "c", "Z"]
    hits[:2].remove_extra("p")
    hits[:2].untag("t")
    assert doc.find(where='has("p") or tagged("t")').texts == ["c", "Z"]


@pytest.mark.parametrize(
    "edit", ["del s.tokens[1]", "s.tokens = s.tokens[:1] * 2 + s.tokens[1:]", "s.tokens = []"]
)
def test_hits_refuse_a_sample_whose_tokens_have_moved(edit):
    doc = document("aa", "aa")
    hits = doc.find("a")
    exec(edit, {"s": doc.samples[1]})
    with pytest.raises(ValueError, match="lost tokens"):
        hits[:].joined().tag("t")
    assert doc.samples[0].annotations == []
    doc.find("a").tag("t")
    assert doc.samples[0].annotation_ranges("t") == [(0, 2)]


def test_the_concordance_is_short_and_keeps_text_as_text():
    hits = Hits.of_ranges(sample(["<img src=x>", "\n"] * 100, "<b>"), [(n, n + 1) for n in range(0, 200, 2)])
    page = hits._repr_html_()
    assert "100 hits in 1 sample" in page
    assert (page.count("<tr>"), "<img" in page, "<b>" in page) == (20, False, False)
    assert len(repr(hits).splitlines()) == 22


def test_a_runaway_pattern_is_stopped():
    doc = document(sample(["a" * 60 + "!"]))
    for query in ({"regex": "(a|aa)+$"}, {"token_regex": "(a|aa)+$"}, {"where": 'matches("(a|aa)+$")'}):
        with pytest.raises(QueryError, match="stopped after"):
            doc.find(**query, timeout=0.05)


def test_only_a_runaway_is_stopped_when_each_batch_has_its_own_time(monkeypatch):
    doc = document("1" + "a" * BATCH_TOKENS)
    monkeypatch.setattr(patterns, "RUNAWAY_SECONDS", 0.05)
    with pytest.raises(QueryError, match="stopped after"):
        find([sample(["a" * 60 + "!"])], regex="(a|aa)+$", stop_runaway=True)
    monkeypatch.setattr(patterns, "RUNAWAY_SECONDS", 2)
    monkeypatch.setattr(patterns, "monotonic", itertools.count().__next__)
    assert len(find(doc.samples * 5, regex=r"\d+", stop_runaway=True)) == 5
    with pytest.raises(QueryError, match="stopped after"):
        find(doc.samples * 5, regex=r"\d+", timeout=2)


def test_a_search_reports_progress_between_batches_and_can_be_cancelled():
    samples, told = document("a" * BATCH_TOKENS).samples * 4, []

    def progress(done, total):
        told.append((done, total))
        if done == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        find(samples, "b", progress=progress)
    assert told == [(1, 4), (2, 4)]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({}, "say what to find"),
        ({"text": "a", "regex": "a"}, "not both"),
        ({"text": len}, "predicate="),
        ({"where": len}, "predicate="),
        ({"regex": "a**b"}, "multiple repeat"),
        ({"regex": "((a{999}){999}){999}"}, "repeats"),
        ({"regex": "(" * 5000 + ")" * 5000}, "nests"),
    ],
)
def test_a_bad_query_names_its_cause(query, cause):
    with pytest.raises(ValueError, match=cause):
        document("a").find(**query)


def test_hits_that_touch_are_joined_within_their_sample():
    doc = document("xaabxa", "ab")
    assert doc.find(token_regex="[ab]").joined().texts == ["aab", "a", "ab"]
    assert doc.find("none").joined().texts == []


def test_a_predicate_that_reads_a_lens_keeps_nothing():
    doc = document("a" * 2000)
    doc.samples[0].set_extras("logit_lens", [{f"layer_{layer}": {"kl": 1.0} for layer in range(8)}] * 2000)
    assert kept_by(lambda: doc.find(predicate=lambda token: not token.logit_lens)) < 100_000

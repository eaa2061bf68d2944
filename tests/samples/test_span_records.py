import copy
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inif
from inif.base.ranges import to_positions
from inif.search.spans import span_arrays

EXAMPLE = inif.example()


@pytest.fixture
def doc():
    return copy.deepcopy(EXAMPLE)


def test_neighbouring_hits_stay_apart_and_are_added_once(doc, tmp_path):
    hits = doc.sentences(within="system")
    assert hits[::-1].add_spans("rule", by=" first ", note="hm", confidence=0.5, metadata={"k": [1]}) == 24
    before = copy.deepcopy(doc)
    assert hits.add_spans("rule", by="first", metadata={"at": "later"}) == 0
    assert doc == before
    doc.save(tmp_path / "a.inif")
    loaded = inif.InifDocument.load(tmp_path / "a.inif")
    assert loaded.find_spans("rule", by="first").texts == hits.texts
    one, other = doc.samples[0].spans
    assert one.metadata["k"] is not other.metadata["k"]
    assert datetime.now(UTC) - datetime.fromisoformat(one.metadata.pop("at")) < timedelta(hours=1)
    assert one.metadata == {"by": "first", "note": "hm", "confidence": 0.5, "k": [1]}


def test_another_author_or_a_settlement_is_another_record_and_nobody_is_assumed(doc):
    hit = doc.sentences()[:1]
    added = [
        hit.add_spans("x"),
        hit.add_spans("x", by="a"),
        hit.add_spans("x", by="a", metadata={"settles": True}),
    ]
    assert added == [1, 1, 1]
    assert list(doc.samples[0].spans[0].metadata) == ["at"]


def test_a_single_span_takes_an_author_and_a_note(doc):
    span = doc.samples[0].add_span("x", [1], metadata={"k": 1}, by="a", note="hm")
    assert span.metadata == {"k": 1, "by": "a", "note": "hm", "at": span.metadata["at"]}
    assert doc.samples[0].add_span("x", [1]).metadata == {}


def test_a_span_made_from_a_tag_counts_whatever_the_tag_is_called(doc):
    sample = doc.samples[0]
    sample.annotate("rejected", [(1, 3)])
    sample.create_span_from_tag("rejected", "worse")
    assert sample.select_by_span("worse").positions == [1, 2]


def test_a_decision_replaces_a_suggestion_and_never_the_reverse(doc):
    hit, seen = doc.sentences()[:1], []
    for status in ("suggested", "labelled", "suggested", "rejected", "suggested"):
        hit.add_spans("x", status=status)
        seen.append([span.tags for span in doc.samples[0].spans])
    assert seen == [[["suggested"]], [[]], [[]], [["rejected"]], [["rejected"]]]


@pytest.mark.parametrize(
    "options",
    [{"name": " "}, {"by": ""}, {"by": 3}, {"note": 3}, {"confidence": "high"}, {"status": "any"}],
)
def test_a_faulty_detail_changes_nothing(doc, options):
    with pytest.raises(ValueError, match=r"must be|is text|is a number"):
        doc.sentences().add_spans(**{"name": "x"} | options)
    assert doc == EXAMPLE


def test_hits_whose_tokens_moved_make_no_spans(doc):
    hits = doc.sentences()
    del doc.samples[-1].tokens[-1]
    with pytest.raises(ValueError, match="since these hits were found"):
        hits.add_spans("x")
    assert not doc.samples[0].spans


def test_first_and_last_are_one_token_of_each_hit(doc):
    hits = doc.find("travel guide")[:2]
    assert (hits.first().texts, hits.last().texts) == ([" travel"] * 2, [" guide"] * 2)


def test_finishing_can_be_taken_back(doc):
    sample = doc.samples[0]
    for name in ("b", "a", "b"):
        sample.finish(name)
    assert sample.finished_by == doc.authors == ["a", "b"]
    sample.finish("a", False)
    sample.finish("b", False)
    assert doc == EXAMPLE


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), st.lists(st.integers(0, 6), max_size=5)), max_size=6))
def test_arrays_have_each_spans_expanded_tokens(drawn):
    doc = EXAMPLE.subset(lambda sample: sample.id in [it.id for it in EXAMPLE.samples[:3]])
    for number, positions in drawn:
        doc.samples[number].add_span("x", positions)
    found = span_arrays(doc.samples, "x")
    covered = [to_positions(zip(edges[::2], edges[1::2], strict=True)) for _, _, edges, _ in found.keys]
    flat = doc.expand_sequences().samples
    assert covered == [sorted(set(span.positions)) for sample in flat for span in sample.spans]
    assert found.numbers.tolist() == sorted(number for number, _ in drawn)

import pytest

from inif import Sample, Sequence, Span, Text, TokenAnnotation
from tests.builders import calls_made, document, flat_pair, sample, sequence, shared_pair, stored, tokens

UNFOLDINGS = {
    "expansion": lambda doc: doc.expand_sequences(),
    "materialize_position": lambda doc: doc.samples[0].materialize_position(2, doc.sequences) and doc,
    "tagging": lambda doc: doc.tag_by_regex("c", "new") or doc,
    "extras": lambda doc: doc.samples[0].set_extras("p", [1], [0]) or doc,
    "annotate": lambda doc: doc.samples[0].annotate("new", [(1, 2)], expanded=True) and doc,
}


def extent(text):
    return text.start, text.end


@pytest.mark.parametrize("how", UNFOLDINGS)
def test_spans_texts_children_and_tags_move_with_their_tokens(how):
    doc = shared_pair(
        spans=[Span(name="s", positions=[6, 5])],
        texts=[Text(name="t", start=0, end=7, children=[Text(name="c", start=5, end=7)]), Text(name="none")],
        annotations=[TokenAnnotation(name="a", ranges=[(6, 7)])],
    )

    def places(made):
        parent, rangeless = made.texts
        extents = [extent(text) for text in (parent, *parent.children, rangeless)]
        return made.spans[0].positions, extents, made.annotation_ranges("a")

    assert places(doc.samples[0]) == ([2, 1], [(0, 3), (1, 3), (None, None)], [(2, 3)])
    assert places(UNFOLDINGS[how](doc).samples[0]) == ([6, 5], [(0, 7), (5, 7), (None, None)], [(6, 7)])


@pytest.mark.parametrize("how", UNFOLDINGS)
def test_what_points_at_a_ref_comes_to_cover_its_tokens(how):
    doc = shared_pair()
    first = doc.samples[0]
    first.texts = [Text(name="a", start=0, end=1), Text(name="b", start=1, end=3)]
    first.add_span("s", [1, 0])
    first.annotate("whole", [(0, 1)])
    first = UNFOLDINGS[how](doc).samples[0]
    assert list(map(extent, first.texts)) == [(0, 5), (5, 7)]
    assert first.spans[0].positions == [5, 0, 1, 2, 3, 4]
    assert first.annotation_ranges("whole") == [(0, 5)]


def test_overlapping_texts_are_left_alone_by_expansion():
    doc = flat_pair(texts=[Text(name="a", start=0, end=6), Text(name="b", start=2, end=4)])
    assert doc.expand_sequences() == doc


def test_a_record_that_two_samples_hold_is_not_moved_under_the_other():
    doc = shared_pair()
    span = Span(name="s", positions=[1])
    for made in doc.samples:
        made.spans.append(span)
    doc.samples[0].materialize_position(0)
    assert [made.select_by_span("s").tokens[0].token for made in doc.samples] == ["X", "Z"]


def test_materializing_expands_one_ref_and_keeps_tokens_live():
    made = Sample(id="s", tokens=[{"token": "r"}, *tokens("X"), {"token": "r", "p": 1}, *tokens("Y")])
    document(made, sequences=[sequence("r", "abc")])
    last = made.tokens[-1]
    assert made.materialize_position(3) == (1, made.tokens[1])
    index, token = made.materialize_position(5)
    assert (index, token.model_dump()) == (3, {"token": "b", "id": 98, "p": 1})
    assert stored(made) == ["r", *"XabcY"]
    assert made.tokens[3] is token
    assert made.materialize_position(-1)[1] is last
    with pytest.raises(IndexError):
        made.materialize_position(8)


def test_an_edit_to_a_sequence_shows_in_its_refs():
    doc = shared_pair()
    assert doc.samples[0].position_map().expanded_length == 7
    doc.sequences[0].tokens.append({"token": "f", "id": 102})
    doc.sequences[0].tokens[0].token = "A"
    assert doc.find(regex="A.*").texts == ["AbcdefXY", "AbcdefZ"]


def test_an_empty_sequence_takes_no_positions():
    made = Sample(id="s", tokens=[*tokens("a"), {"token": "e"}, *tokens("b")])
    doc = document(made, sequences=[Sequence(id="e", n_tokens=0, tokens=[])])
    made.set_extras("p", [1, 2])
    doc.tag_by_regex("b", "b")
    assert made.select_by_annotation("b").tokens[0].model_dump() == {"token": "b", "id": 98, "p": 2}
    assert stored(doc.expand_sequences().samples[0]) == ["a", "b"]


def test_materializing_every_position_is_linear():
    def work(length):
        made = document(sample("a" * length), sample("a" * length)).deduplicate_sequences().samples[0]
        return calls_made(lambda: [made.materialize_position(position) for position in range(length)])

    assert work(20_000) < 11 * work(2_000)


@pytest.mark.parametrize("step", [1, -1])
def test_materializing_every_position_takes_the_same_steps_for_each_ref(step):
    def work(refs):
        made = Sample(id="s", tokens=[{"token": "r"}, *tokens("x")] * refs)
        made.annotate_positions("x", range(1, 2 * refs, 2))
        document(made, sequences=[sequence("r", "ab")])
        found = []
        calls = calls_made(lambda: found.extend(map(made.materialize_position, range(3 * refs)[::step])))
        assert [token for _, token in found[::step]] == made.tokens
        assert made.annotation_positions("x") == list(range(2, 3 * refs, 3))
        return calls

    assert work(400) < 4.4 * work(100)


def test_materializing_expands_no_other_ref_however_often_it_is_done():
    made = Sample(id="s", tokens=[{"token": "r"}] * 100)
    document(made, sequences=[sequence("r", "ab")])
    for position in range(0, 180, 2):
        made.materialize_position(position)
    assert len(made.select_by_sequence_id("r").positions) == 10

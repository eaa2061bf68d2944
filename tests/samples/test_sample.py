import copy

import numpy as np
import pytest

from inif import Span
from inif.samples import provenance
from tests.builders import sample, shared_pair, stored
from tests.optional_torch import with_torch


def strings(selection):
    return "".join(token.token for token in selection.tokens)


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([3, 0], [3, 0]),
        (-1, [4]),
        (np.int64(2), [2]),
        (slice(None, None, -2), [4, 2, 0]),
        (range(2), [0, 1]),
        ([], []),
        *with_torch(
            lambda torch: [
                (torch.tensor([3, 0]), [3, 0]),
                (torch.tensor(1), [1]),
                ([torch.tensor(1), 1], [1, 1]),
                (torch.arange(5) > 2, [3, 4]),
            ]
        ),
    ],
)
def test_selecting_by_position_keeps_the_order_asked(positions, expected):
    made = sample("abcde")
    selection = made.select_by_position(positions)
    assert (selection.sample_id, selection.positions) == ("s", expected)
    assert all(token is made.tokens[place] for token, place in zip(selection.tokens, expected, strict=True))
    assert made.get_tokens_by_positions(positions) == selection.tokens


@pytest.mark.parametrize("positions", [99, -6, [0, 5]])
def test_selecting_outside_the_sample_is_an_index_error(positions):
    with pytest.raises(IndexError, match="outside the 5 tokens"):
        sample("abcde").select_by_position(positions)


def test_selecting_by_name():
    made = sample("abcde", spans=[Span(name="s", positions=[3, 1]), Span(name="s", positions=[1, 0])])
    made.annotate("a", [(3, 5), (0, 1)])
    assert strings(made.select_by_span("s")) == "abd"
    assert strings(made.select_by_annotation("a")) == "ade"
    assert made.select_by_span("other").tokens == made.select_by_annotation("other").tokens == []
    first = shared_pair().samples[0]
    assert first.select_by_sequence_id("seq_0").positions == [0]
    assert first.select_by_sequence_id("X").positions == []


def test_annotating_merges_and_keeps_the_first_metadata():
    made = sample("a" * 12)
    first = made.annotate("a", [(5, 7)], {"by": "first"})
    assert made.annotate("a", iter([(6, 10), (2, 2)]), {"by": "second"}) is first
    made.annotate_positions("a", np.array([11, 0, 10]))
    assert (made.annotations, first.ranges, first.metadata) == ([first], [(0, 1), (5, 12)], {"by": "first"})


def test_empty_ranges_leave_no_annotation():
    made = sample("abc")
    assert made.annotate("a", [(1, 1)]).ranges == made.annotate_positions("a", []).ranges == []
    assert made.annotations == []


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda made: made.annotate("a", [(0, 1), (2, 1)], expanded=True), "reversed"),
        (lambda made: made.annotate("a", [(0, 1), (0, 8)], expanded=True), "outside the 7"),
        (lambda made: made.annotate("a", [(0, 4)]), "outside the 3"),
        (lambda made: made.annotate("a", (0, 1)), "pairs"),
        (lambda made: made.annotate("a", [(0.5, 1)]), "pairs"),
        (lambda made: made.annotate(None, [(0, 1)], expanded=True), "string"),
        (lambda made: made.annotate("a", [(0, 1)], {"x": object()}, expanded=True), "saved"),
        (lambda made: made.annotate_positions("a", [-1]), "outside"),
        (lambda made: made.add_span("s", [1, 7], expanded=True), "outside"),
    ],
)
def test_a_bad_edit_changes_nothing(edit, cause):
    doc = shared_pair()
    with pytest.raises(ValueError, match=cause):
        edit(doc.samples[0])
    assert doc == shared_pair()


def test_expanded_positions_reach_inside_refs():
    first = shared_pair().samples[0]
    first.annotate("whole", [(0, 6)], expanded=True, keep_whole_refs=True)
    assert first.annotation_positions("whole") == [0, 1]
    assert strings(first.select_by_annotation("whole", expanded=True)) == "abcdeX"
    assert stored(first) == ["seq_0", "X", "Y"]
    first.unannotate("whole", [(1, 5)], expanded=True)
    assert first.annotation_ranges("whole") == [(0, 1), (5, 6)]
    first.unannotate("whole", [(0, 7)])
    assert first.annotations == []


def test_spans_keep_their_order_and_never_merge():
    first = shared_pair().samples[0]
    assert first.add_span("s", [6, 5], expanded=True).positions == [2, 1]
    first.annotate_positions("a", [3, 1], expanded=True)
    span = first.create_span_from_tag("a", "s")
    assert first.spans == [Span(name="s", positions=[6, 5]), span]
    assert (span.positions, span.tags) == ([1, 3], ["a"])


def test_renaming_keeps_the_place_or_merges():
    made = sample("abcde")
    for name, start in [("a", 0), ("b", 1), ("c", 4)]:
        made.annotate(name, [(start, start + 1)], {"was": name})
    made.rename_annotation("a", "x")
    made.rename_annotation("b", "x")
    made.rename_annotation("unknown", "c")
    assert [(tag.name, tag.ranges, tag.metadata["was"]) for tag in made.annotations] == [
        ("x", [(0, 2)], "a"),
        ("c", [(4, 5)], "c"),
    ]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda made: made.model_copy()])
def test_tagging_a_copy_leaves_the_original_alone(duplicate):
    doc = shared_pair(spans=[Span(name="s", positions=[5])])
    doc.samples[0].annotate("a", [(2, 3)])
    before = doc.to_dict()
    twin = duplicate(doc.samples[0])
    twin.tag_by_regex("[bX]", "a")
    assert twin.annotation_positions("a") == [1, 5, 6]
    assert doc.to_dict() == before


def test_a_models_name_goes_when_the_user_has_replaced_all_of_its_values():
    made = sample("ab")
    made.set_extras("p", [1.0, 2.0])
    provenance.record(made, "p", provenance.Maker("gpt2"))
    made.set_extras("p", [3.0], [0])
    assert provenance.recorded_keys(made) == ["p"]
    made.set_extras("p", [3.0, 4.0])
    assert provenance.recorded_keys(made) == []

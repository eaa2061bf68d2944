"""Hits never stand for other tokens than those that were found."""

import pytest

from tests.builders import sample, shared_pair, spelled, tokens


@pytest.mark.parametrize(
    "edit", ["del run.tokens[0]", "run.tokens.append(new)", "run.tokens = run.tokens[1:]"]
)
def test_hits_from_before_a_sequence_changed_its_length_are_refused(edit):
    doc = shared_pair()
    hits = doc.find("X")
    exec(edit, {"run": doc.sequences[0], "new": tokens("q")[0]})
    with pytest.raises(ValueError, match="since these hits were found"):
        hits.tag("late")
    assert hits.texts == ["X"]
    assert "[X]" in repr(hits)
    doc.find("X").tag("fresh")
    assert doc.find(within="fresh").texts == ["X"]


def test_hits_outlive_a_mask_in_a_sequence_and_the_expansion_of_a_ref():
    doc = shared_pair()
    hits = doc.find("X")
    doc.sequences[0].tokens[0].token = "*"
    doc.samples[0].materialize_position(0)
    hits.tag("kept")
    assert doc.find(within="kept").texts == ["X"]


def mask(hits):
    for made, start, end in hits:
        made.tokens[start:end] = tokens("*")


def test_a_loop_that_shifts_later_hits_is_stopped_and_works_backwards():
    made = sample("-ab-ab-")
    with pytest.raises(ValueError, match="reversed"):
        mask(made.find("ab"))
    assert spelled(made) == "-*-ab-"
    made = sample("-ab-ab-")
    mask(reversed(made.find("ab")))
    assert spelled(made) == "-*-*-"

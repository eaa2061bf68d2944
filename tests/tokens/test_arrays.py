import numpy as np
import pandas
import pytest

from inif import Sample, TokenOrSeqRef
from inif.base.values import same
from tests.builders import document, sample, sequence, shared_pair, stored, tokens
from tests.optional_torch import with_torch


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        iter,
        np.float32,
        *with_torch(lambda torch: [lambda values: torch.tensor(values, requires_grad=True)]),
    ],
)
def test_floats_come_back_as_a_masked_float_array(wrap):
    made = sample("abc")
    made.set_extras("p", wrap([0.5, -2.0]), positions=[-1, 0])
    got = made.get_extras("p")
    assert (got.dtype, got.tolist()) == (np.float64, [-2.0, None, 0.5])
    assert same(made.tokens[2].p, 0.5)


def test_values_that_floats_would_change_come_back_as_objects():
    values = [1, 1.0, True, None, 2**53 + 1, "x", [1], {"a": 1}]
    made = sample("abcdefgh")
    made.set_extras("p", values)
    assert same(made.get_extras("p").tolist(), values)
    assert same([token.p for token in made.tokens], values)


def test_rows_of_a_matrix_become_lists():
    made = sample("ab")
    made.set_extras("v", np.arange(4).reshape(2, 2))
    assert [token.v for token in made.tokens] == [[0, 1], [2, 3]]


def test_a_masked_entry_removes_and_the_last_of_a_repeated_position_wins():
    made = sample("abc")
    made.set_extras("p", [1.0, 2.0, 3.0, 4.0], [0, 1, 1, 2])
    made.set_extras("p", np.ma.masked_less(made.get_extras("p"), 2))
    assert made.get_extras("p").tolist() == [None, 3.0, 4.0]
    made.remove_extras("p", np.array([False, True, False]))
    assert [token.extras for token in made.tokens] == [{}, {}, {"p": 4.0}]


def test_setting_what_was_got_changes_nothing_not_even_a_ref():
    run = sequence("r", "abc")
    run.tokens[0].p = float("nan")
    doc = document(Sample(id="s", tokens=[TokenOrSeqRef(token="r", q=1), *tokens("XY")]), sequences=[run])
    made, before = doc.samples[0], doc.to_dict()
    for key in ("p", "q", "absent"):
        made.set_extras(key, made.get_extras(key))
    assert same(doc.to_dict(), before)
    assert made.get_extras("q").tolist() == [1, 1, 1, None, None]


def test_only_a_write_inside_a_ref_expands_it():
    doc = shared_pair()
    doc.samples[0].set_extras("p", [1.0], [5])
    assert stored(doc.samples[0]) == ["seq_0", "X", "Y"]
    doc.samples[0].set_extras("p", [2.0], [1])
    assert doc.samples[0].get_extras("p").tolist() == [None, 2.0, None, None, None, 1.0, None]
    assert stored(doc.samples[1]) == ["seq_0", "Z"]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        (("id", [1] * 7), ValueError, "another name"),
        (("p", [1, 2]), ValueError, "2 values for 7 positions"),
        (("p", "abcdefg"), ValueError, "one entry for each"),
        (("p", 1.0), ValueError, "one entry for each"),
        (("p", [1, object()], [0, 1]), ValueError, "cannot be saved"),
        (("p", [1], [7]), IndexError, "position 7"),
        (("p", [1], [0.5]), ValueError, "whole numbers"),
        (("p", [1], [True]), IndexError, "mask"),
    ],
)
def test_bad_input_changes_nothing(arguments, error, cause):
    doc = shared_pair()
    with pytest.raises(error, match=cause):
        doc.samples[0].set_extras(*arguments)
    assert doc == shared_pair()


def test_a_write_by_position_reaches_no_other_place_that_holds_the_token():
    original = sample("ab")
    original.set_extras("p", [1.0, 2.0])
    first, last = original.tokens
    variant = Sample(id="variant", tokens=[first, last, last])
    original.set_extras("q", [0.0], [0])
    variant.set_extras("p", [3.0, 4.0, 5.0])
    assert [token.extras for token in original.tokens] == [{"p": 1.0, "q": 0.0}, {"p": 2.0}]
    assert [token.extras for token in variant.tokens] == [{"p": 3.0}, {"p": 4.0}, {"p": 5.0}]


def test_a_token_that_has_only_moved_stays_live_through_a_bulk_write():
    source, target = sample("ab"), sample("")
    target.tokens.append(moved := source.tokens.pop())
    target.tokens = target.tokens[:]
    target.set_extras("p", [1.0])
    assert target.tokens[0] is moved
    assert moved.p == 1.0


def test_masked_entries_of_a_list_and_rows_of_a_data_frame_are_understood():
    made = sample("abc")
    made.set_extras("p", [1.0], [1])
    made.set_extras("double", [value * 2 for value in made.get_extras("p")])
    made.set_extras("row", pandas.DataFrame({"a": [1, 2], "b": [3, 4]}), [0, 1])
    assert [token.extras for token in made.tokens] == [
        {"row": [1, 3]},
        {"p": 1.0, "double": 2.0, "row": [2, 4]},
        {},
    ]


def test_numeric_always_gives_floats():
    made = sample("abcde")
    made.set_extras("p", [None, 0, -1.5, "x", True])
    assert same(made.get_extras("p", numeric=True).tolist(), [None, 0.0, -1.5, None, 1.0])

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif.tokens import diff

LISTS = st.lists(st.integers(0, 3), max_size=25).map(lambda items: np.array(items, np.int32))


def longest_common(old, new):
    row = [0] * (len(new) + 1)
    for item in old:
        above, row = row, [0]
        for at, other in enumerate(new):
            row.append(above[at] + 1 if item == other else max(row[-1], above[at + 1]))
    return row[-1]


def kept(old, new):
    runs = diff.equal_runs(old, new)
    assert all(np.array_equal(old[a : a + size], new[b : b + size]) for a, b, size in runs)
    assert all(a + size <= c and b + size <= d for (a, b, size), (c, d, _) in pairwise(runs))
    return sum(size for *_, size in runs)


@given(LISTS, LISTS)
def test_it_keeps_as_many_items_as_the_textbook_table(old, new):
    assert kept(old, new) == longest_common(old, new)


@given(LISTS, LISTS, st.sampled_from([0, 10**6]))
def test_the_ways_for_long_lists_pair_equal_items_in_order(old, new, budget):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diff, "_MAX_PAIRS", 4)
        patch.setattr(diff, "_MAX_ITEMS_TIMES_EDITS", budget)
        patch.setattr(diff, "_ANCHOR_WIDTH", 2)
        assert kept(old, new) <= longest_common(old, new)
        assert kept(old, old[::2]) == kept(old[::2], old) == len(old[::2])


def test_items_replaced_in_place_do_not_shift_their_equal_neighbours():
    assert diff.partners(np.array([5, 1, 1, 6]), np.array([7, 8, 1, 9])).tolist() == [-1, -1, 2, -1]
    assert diff.partners(np.array([5, 1, 1, 6]), np.array([7, 1, 8, 9])).tolist() == [-1, 1, -1, -1]


@pytest.mark.parametrize("budget", [diff._MAX_ITEMS_TIMES_EDITS, 0])
def test_scattered_edits_in_a_long_list_are_all_that_is_found(budget, monkeypatch):
    monkeypatch.setattr(diff, "_MAX_ITEMS_TIMES_EDITS", budget)
    random = np.random.default_rng(0)
    old = random.integers(0, 50, 100_000)
    new = np.insert(np.delete(old, np.arange(100, 50_000, 100)), np.arange(60_000, 90_000, 100), 7)
    assert kept(old, new) == len(old) - 499

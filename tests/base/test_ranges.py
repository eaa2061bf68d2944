from hypothesis import given
from hypothesis import strategies as st

from inif.base import ranges
from tests.builders import ranges_in

some_ranges = st.lists(ranges_in(30), max_size=6)


def covered(pairs):
    return set(ranges.to_positions(pairs))


@given(some_ranges)
def test_fusing_keeps_the_positions_and_leaves_gaps(pairs):
    fused = ranges.fuse(pairs)
    edges = [edge for pair in fused for edge in pair]
    assert covered(fused) == covered(pairs)
    assert edges == sorted(set(edges))
    assert ranges.from_positions(covered(pairs)) == fused
    assert ranges.spread(*ranges.to_arrays(pairs)).tolist() == ranges.to_positions(pairs)


@given(some_ranges, some_ranges)
def test_algebra_agrees_with_sets(left, right):
    left, right = ranges.fuse(left), ranges.fuse(right)
    assert ranges.subtract(left, right) == ranges.from_positions(covered(left) - covered(right))
    assert ranges.intersect(left, right) == ranges.from_positions(covered(left) & covered(right))
    union = ranges.from_positions(covered(left) | covered(right))
    ranges.merge_into(left, right)
    assert left == union

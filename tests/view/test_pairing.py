from hypothesis import given
from hypothesis import strategies as st

from inif.view.pairing import pairing_payload
from tests.widget.documents import sample_of

STRINGS = st.lists(st.sampled_from(["a", " b", "\n", "", "語", " a long one"]), max_size=30)


def paired(left, right, width=40, most=5):
    found = pairing_payload(
        *(sample_of("s", text).expanded_columns().codes for text in (left, right)), width, most
    )
    return found["rows"].reshape(-1, 4).tolist(), [side.tolist() for side in found["partners"]]


def test_like_lines_stay_level_and_changed_words_have_no_partner():
    rows, (left, right) = paired("Hi\nIn old Rome now", "Extra\nHi\nIn Paris now")
    assert rows == [[0, 0, 0, 2], [0, 2, 2, 4], [2, 6, 4, 7]]
    assert (left, right) == ([2, 3, 4, -1, -1, 6], [-1, -1, 0, 1, 2, -1, 5])


@given(STRINGS, STRINGS)
def test_every_token_is_drawn_once_and_partners_are_equal(left, right):
    rows, partners = paired(left, right, width=8)
    assert [position for row in rows for position in range(*row[:2])] == list(range(len(left)))
    assert [position for row in rows for position in range(*row[2:])] == list(range(len(right)))
    for here, there in enumerate(partners[0]):
        assert there < 0 or (left[here] == right[there] and partners[1][there] == here)


def test_ten_changes_in_a_long_paragraph_of_arithmetic_are_the_only_marks():
    left = [piece for number in range(52) for piece in (f" {number % 7}", " +", f" {number % 5}", " =", " 9")]
    changed = list(range(4, 260, 25))[:10]
    right = [" 8" if position in changed else piece for position, piece in enumerate(left)]
    _, partners = paired(left, right)
    assert partners == [[-1 if position in changed else position for position in range(260)]] * 2


def test_an_added_first_line_shifts_no_other_line_even_if_they_all_changed():
    old = [["Q", ":", f" {number}", " +", f" {number}", " is", " odd", "\n"] for number in range(3)]
    new = [["Q", ":", " new", "\n"], *([*line[:6], " even", "\n"] for line in old)]
    rows, (left, _) = paired(*([piece for line in side for piece in line] for side in (old, new)), most=9)
    assert rows == [[0, 0, 0, 4], [0, 8, 4, 12], [8, 16, 12, 20], [16, 24, 20, 28]]
    assert left == [-1 if position % 8 == 6 else position + 4 for position in range(24)]

from hypothesis import given
from hypothesis import strategies as st

from inif.view.pairing import pairing_payload
from tests.widget.documents import sample_of

STRINGS = st.lists(st.sampled_from(["a", " b", "\n", "", "語", " a long one"]), max_size=30)


def paired(left, right, width=40):
    found = pairing_payload(
        *(sample_of("s", text).expanded_columns().codes for text in (left, right)), width, 5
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

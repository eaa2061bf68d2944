import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from inif.base import brackets

values = st.recursive(
    st.text('[]{}"\\|a'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('[}"\\'), inner),
    max_leaves=20,
)


def levels_of(value, level=1):
    if isinstance(value, str):
        return []
    parts = value.values() if isinstance(value, dict) else value
    return [level, *(it for part in parts for it in levels_of(part, level + 1)), level]


@given(values, st.sampled_from([8, 64, 1000]))
def test_brackets_in_strings_do_not_count_wherever_the_text_is_cut(value, size):
    text = json.dumps(value).encode()
    with patch.object(brackets, "_AT_ONCE", size):
        parts = list(brackets.brackets(text))
    assert [level for _, levels in parts for level in levels] == levels_of(value)
    assert all(text[place] in b"[]{}" for places, _ in parts for place in places)

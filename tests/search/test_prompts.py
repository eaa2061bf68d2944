"""The token after which a sample's target would follow."""

import pytest

from tests.builders import document


@pytest.mark.parametrize(
    ("tags", "end"),
    [
        ({}, ["f"]),
        ({"generated": (3, 6)}, ["c"]),
        ({"generated": (0, 6)}, []),
        ({"generated": (3, 5), "assistant": (3, 5)}, ["c"]),
        ({"generated": (3, 6), "assistant": (3, 6)}, ["f"]),
    ],
)
def test_a_prompt_ends_before_a_reply_that_is_not_a_prefill(tags, end):
    doc = document("abcdef", "", "xy")
    for name, where in tags.items():
        doc.samples[0].annotate(name, [where])
    assert doc.find(where="ends_prompt").texts == [*end, "y"]

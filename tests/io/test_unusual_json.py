"""Valid files that strict, quick JSON parsing refuses load as leanly as any other."""

import json
import math
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif import InifDocument
from tests.builders import METADATA

WORDS = st.sampled_from(["NaN", "-Infinity", "Infinity", '": NaN, "', "[NaN]", "\\", "a"])
VALUES = st.recursive(
    WORDS | st.sampled_from([math.nan, math.inf, -math.inf, 1.5, None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
KEYS = st.dictionaries(WORDS, VALUES, max_size=2)
TOKENS = st.lists(st.builds(lambda text, extras: {"token": text, "id": 1} | extras, WORDS, KEYS), max_size=4)


@given(KEYS, KEYS, TOKENS, st.sampled_from([None, 1]))
def test_they_load_as_pythons_json_reads_them(tmp_path, own, in_sample, tokens, indent):
    data = {"metadata": METADATA, "samples": [{"id": "NaN", "tokens": tokens} | in_sample]} | own
    expected = InifDocument.from_dict(data)
    (tmp_path / "a.json").write_text(json.dumps(data, indent=indent))
    expected.save(tmp_path / "a.inif")
    for name in ("a.json", "a.inif"):
        loaded = InifDocument.load(tmp_path / name)
        assert json.dumps(loaded.to_dict(), sort_keys=True) == json.dumps(expected.to_dict(), sort_keys=True)


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("oddity", ["infinity", "own key", "many extras"])
def test_they_make_no_object_for_each_token(tmp_path, oddity, count):
    def peak():
        (tmp_path / "a.json").write_text(json.dumps(data))
        tracemalloc.start()
        try:
            InifDocument.load(tmp_path / "a.json")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    tokens = [{"token": " the", "id": 262, "logprob": -1.5}] * (50_000 // count)
    data = {"metadata": METADATA, "samples": [{"id": str(n), "tokens": list(tokens)} for n in range(count)]}
    clean, last = peak(), data["samples"][-1]["tokens"]
    if oddity == "own key":
        data["notes"] = ["mine"]
    else:
        last[-1] = last[-1] | (
            {"logprob": -math.inf} if oddity == "infinity" else dict.fromkeys("abcdefghijk", 1)
        )
    # The text itself may be held twice for a moment. A dict for each token would take six times as much.
    assert peak() < clean + 1.2 * (tmp_path / "a.json").stat().st_size

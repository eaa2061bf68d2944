"""The files in `stored/` are never rewritten: every later release must open them whole."""

import json
from pathlib import Path

import pytest

from inif import InifDocument
from inif.base.values import same

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("suffix", [".inif.json", ".json.zst", ".inif"])
def test_version_0_1_opens_whole(suffix):
    expected = json.loads((STORED / "0.1.inif.json").read_bytes())
    assert same(InifDocument.load(STORED / f"0.1{suffix}").to_dict(), expected)

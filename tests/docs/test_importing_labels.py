from pathlib import Path

import pytest

from tests.docs.pages import follow


def test_importing_labels():
    with pytest.warns(UserWarning, match="were left behind"):
        page = follow("importing-labels")
    assert (page.report.added, page.report.unmatched[0]["quote"]) == (1, "Red Square")
    assert page.table[0]["metadata"] == {"why": "a named sight"}
    assert page.back.span_table() == page.table
    assert sum(tags.count("B-landmark") for tags in page.data["ner_tags"]) == 1
    assert page.landmarks == [" the Kremlin"]
    assert "Names a sight" in Path("tasks.config.xml").read_text("utf-8")
    assert "Kremlin" in Path("judge.jsonl").read_text("utf-8")

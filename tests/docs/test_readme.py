from pathlib import Path

from tests.docs.pages import follow, text_in


def test_readme():
    page = follow("README")
    assert text_in(page.doc.samples[0], "number") == "1889330"
    assert "<html" in Path("numbers.html").read_text("utf-8")

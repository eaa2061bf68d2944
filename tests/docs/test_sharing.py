from pathlib import Path

from tests.docs.pages import follow


def test_sharing():
    page = follow("sharing")
    assert [sample.id for sample in page.failed.samples] == ["kinkaku-ji", "atomium"]
    assert "<title>Where are the landmarks?</title>" in Path("landmarks.html").read_text("utf-8")
    assert page.failed.render_html() in Path("lesson.html").read_text("utf-8")

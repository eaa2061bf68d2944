from pathlib import Path

import inif
from tests.docs.pages import blocks_of, follow


def test_labelling():
    page = follow("labelling")
    assert [row["group"] for row in page.by_label] == ["question", "answer"]
    assert page.full_stops.texts[:2] == [".", "."]
    assert page.keys == {"question": "1", "answer": "2", "unclear": "9"}
    assert "".join(page.firsts.texts) == "".join(page.sentences.texts)
    assert set(page.guesses.texts) == {" Paris"}
    assert page.per_sample[0]["mean"] >= 1
    assert inif.InifDocument.load("merged.inif").authors == ["first", "second"]

    handed = next(text for language, text, _ in blocks_of("labelling") if '"inif-labels"' in text)
    Path("third.json").write_text(handed)
    merged = inif.merge(["merged.inif", "third.json"])
    assert merged.find_spans(by="third").texts == ["You are a travel guide."]

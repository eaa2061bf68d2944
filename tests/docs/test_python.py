from tests.docs.pages import follow, text_in


def test_python():
    page = follow("python")
    assert text_in(page.doc.samples[0], "number") == "1889330"
    assert text_in(page.doc.samples[0], "last word") == " Italy"
    assert [sample.id for sample in page.wrong] == ["kinkaku-ji", "atomium"]
    assert " ***" in page.edited.texts[0].value
    assert page.table.num_rows == sum(len(sample.get_expanded_tokens()) for sample in page.doc.samples)
    assert (page.kremlin.id, len(page.lengths)) == ("kremlin", 12)

from tests.docs.pages import follow, text_in


def test_interventions():
    page = follow("interventions")
    assert page.moved
    for sample in page.doc.samples:
        [(start, _)] = sample.annotation_ranges("generated", expanded=True)
        moved = abs(sample.get_extras("steered") - sample.get_extras("logprob"))
        assert moved[: start + 1].max() < 1e-3 < moved[start + 1 :].min()
    assert page.other.texts[0].value.startswith("Q: Is it true? A: No")
    assert page.again.interventions == page.ablated.interventions
    assert len(page.story.samples) == 9
    assert text_in(page.story.samples[1], "generated")
    assert page.row["effect"] == page.row["after"] - page.row["before"] > 0.5
    assert "".join(page.story.find(where='has("effect")').texts) == " She loves dogs."

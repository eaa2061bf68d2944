from tests.docs.pages import blocks_of, follow


def test_reading_a_lens():
    page = follow("reading-a-lens")
    assert page.w.sample.get_extras("logit_lens").count() > 0
    assert f'model="{page.w.document.metadata.model.name}"' in blocks_of("reading-a-lens")[0][1]

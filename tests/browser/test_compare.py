"""The Compare tab."""

import pytest
from playwright.sync_api import expect

from tests.browser.charts import drawn, saved, texts_in
from tests.browser.test_narrow import check


def test_groups_draw_the_numbers_of_the_call_that_is_shown(notebook):
    view = notebook.show("from inif.analysis import compare\nw = Explorer(inif.example()); w")
    view.tab("Compare").click()
    view.choose("Value", "Value: lens.entropy")
    view.root.get_by_role("checkbox", name="landmark").check()
    for option, shift in [("Read one token earlier", ", predicting=True"), ("Read at the token itself", "")]:
        view.choose("Where the value is read", option)
        call = f'compare(w.document, "lens.entropy", tags=["landmark"], verdict=True{shift})'
        expect(view.root.locator(".inif-call code")).to_have_text(call)
        rows = [row for row in notebook.value(f"list({call})") if row["group"] == "landmark, pass"]
        layers, means, lows, highs = (
            [row[name] for row in rows] for name in ("layer", "mean", "low", "high")
        )
        assert drawn(view, "landmark, pass") == (layers, pytest.approx(means, abs=0.02))
        assert drawn(view, "landmark, pass", part="band")[1] == pytest.approx(lows + highs[::-1], abs=0.02)
        expect(view.root.locator(".inif-label").last).to_have_text(f"landmark, passn={rows[-1]['n_samples']}")


def test_an_extra_is_tabulated_and_follows_the_document(notebook, view):
    view.tab("Compare").click()
    cells = view.root.get_by_role("row").filter(has_text="fail").get_by_role("cell")
    expect(cells).to_have_text(["fail", "\u22122.25", "\u2013", "1", "10"])
    notebook.execute("doc.samples[1].set_extras('logprob', [7.0] * 10)")
    expect(cells.nth(1)).to_have_text("7")


def test_a_tag_is_compared_between_right_and_wrong_answers_and_saved_as_a_figure(notebook):
    view = notebook.show("""
        doc = inif.example()
        doc.samples[0].find(within="generated")[:2].tag('<a & "b">')
        doc.find(within="user").tag('<a & "b">')
        w = Explorer(doc); w
    """)
    view.tab("Compare").click()
    view.choose("Value", r'Value: tag.any("<a & \"b\">")')
    expect(view.root.locator(".inif-call code")).to_contain_text('verdict=True, within="generated")')
    expect(view.root.locator(".inif-table td:nth-child(2)")).to_have_text(["0", "0.1"])
    texts = texts_in(saved(view, "Comparison"))
    value = r'tag.any("<a & \"b\">")'
    assert {"pass", "n=10", value} <= set(texts)
    assert f'Mean of {value} within "generated", with 95% intervals' in " ".join(texts)


UNEVEN = """
    doc = document_of(*(sample_of(name, "One two three") for name in "abc"))
    for number, made in enumerate(doc.samples):
        count = 2 if number else 4
        layers = {f"layer_{at}": {"target_rank": 70_000 * (1 + at) + number} for at in range(count)}
        made.set_extras("logit_lens", [layers] * 3)
    doc.annotate("a long name of a tag, early", [(1, 2)])
    doc.annotate("a long name of a tag, late", [(2, 3)])
    w = Explorer(doc); w
"""


def test_points_that_rest_on_other_samples_are_marked_and_nothing_is_cut(notebook):
    view = notebook.show(UNEVEN)
    view.tab("Compare").click()
    view.choose("Value", "Value: lens.rank")
    line = view.root.locator("[data-series$=early]")
    expect(line.locator(".inif-count")).to_have_text(["n=3", "n=1"])
    expect(line.locator("title")).to_contain_text(["n=3", "n=3", "n=1", "n=1"])
    assert drawn(view, "a long name of a tag, early", part="join")[0] == [1, 2]
    expect(view.root.locator(".inif-remarks")).to_contain_text("rest on different samples")
    for width in (900, 360):
        view.root.evaluate(f"root => root.style.width = '{width}px'")
        expect(view.root.locator(".inif-key .inif-label")).to_contain_text(
            ["earlyn=1\u20133", "laten=1\u20133"]
        )
        chart = view.root.locator(".inif-chart").bounding_box()
        assert chart["height"] > 100
        assert view.root.locator(".inif-tick text").last.bounding_box()["x"] >= chart["x"]
        check(view)


def test_chosen_groups_outlast_a_change_of_value(notebook):
    view = notebook.show("w = Explorer(inif.example()); w")
    view.tab("Compare").click()
    view.choose("Split samples by", "By score: includes_target")
    view.choose("Only tokens in", "In: user")
    for value in ('tag.share("landmark")', "logprob"):
        view.choose("Value", f"Value: {value}")
        expect(view.root.locator(".inif-call code")).to_contain_text(
            'score="includes_target", within="user")'
        )


def test_two_texts_show_what_differs(view):
    view.tab("Compare").click()
    view.choose("What to compare", "Two samples: text")
    view.choose("Other sample", "prado")
    expect(view.root.locator(".inif-lines > :last-child mark")).to_have_text(["Prado", "Madrid"])


def test_two_lenses_keep_like_tokens_together(notebook):
    view = notebook.show("""
        doc = lensed()
        doc.samples[1] = longer = sample_of("longer", "So")
        longer.tokens = longer.tokens + doc.samples[0].model_copy(deep=True).tokens
        longer.set_extras("logit_lens", [{"layer_7": " Lyon"}], [3])
        Explorer(doc)
    """)
    view.token(2).click()
    view.tab("Compare").click()
    view.choose("What to compare", "Two samples: lens")
    expect(view.root.locator('[data-layer="7"] [data-cursor="true"]')).to_have_text(["Paris", "Lyon"])
    expect(view.root.locator(".inif-differs")).to_have_text("So")


STUDY = """
    from inif.analysis import compare
    doc = inif.example()
    for number, sample in enumerate(doc.samples):
        sample.metadata["level"] = ["easy", "fair", "hard"][number % 3]
        words = sample.units("word", within="generated")
        words[: 1 + number % 4].add_spans("start", by="first")
        words[: 1 + number % 2].add_spans("start", by="second")
    w = Explorer(doc); w
"""


def test_authors_and_metadata_make_groups_whose_difference_is_tested(notebook):
    view = notebook.show(STUDY)
    view.tab("Compare").click()
    view.choose("Value", 'Value: tag.count("start")')
    view.choose("Split samples by", "All samples together")
    call, shown = view.root.locator(".inif-call code"), view.root.locator(".inif-difference")
    expect(call).to_contain_text('authors=True, within="generated")')
    [row] = notebook.value(f"list({call.inner_text()}.difference())")
    expect(shown).to_contain_text("firstminussecond1")
    expect(shown).to_contain_text(f"{row['low']:.3g} to {row['high']:.3g}p = {row['p']:.3g}paired t test")

    view.choose("Whose spans", "Spans by: first")
    view.choose("Split samples by", "By metadata: level")
    expect(call).to_contain_text('metadata="level", within="generated", by="first")')
    view.choose("Second group", "level=hard")
    expect(shown).to_contain_text("Welch's t test, on 4 and 4 samples")
    expect(shown.get_by_label("Second group")).to_have_value('"level=hard"')
    view.choose("First group", "level=hard")
    expect(shown.get_by_label("Second group")).to_have_value('"level=easy"')

    view.choose("Value", "Value: logprob")
    expect(call).to_have_text('compare(w.document, "logprob", metadata="level")')

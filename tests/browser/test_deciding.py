"""Settling disagreements and deciding guesses, by keys alone."""

from playwright.sync_api import expect

from tests.browser.test_narrow import check

SETTLEMENTS = """[
    (s.id, it.name, it.tags, it.metadata["by"])
    for s in doc.samples for it in s.spans if "settles" in it.metadata
]"""


def ready_list(view):
    """The list that has the keys, once it takes decisions."""
    rows = view.root.locator(".inif-deciding > .inif-list")
    expect(rows).to_be_focused()
    expect(rows).to_have_attribute("aria-busy", "false")
    return rows


def current(rows):
    return rows.get_by_role("option", selected=True)


def test_one_author_has_no_agreement_and_no_model_no_guesses(notebook):
    view = notebook.show("doc = cities(); doc.sentences().add_spans('fact', by='first'); Explorer(doc)")
    view.tab("Matches").click()
    expect(view.tab("Agreement")).to_have_count(0)
    expect(view.root.get_by_label("More like")).to_have_count(0)
    notebook.run("doc.sentences()[:1].add_spans('fact', by='second')")
    expect(view.tab("Agreement")).to_be_visible()


def test_a_reviewer_asks_for_the_others_labels_and_settles_each_dispute_with_one_key(notebook):
    view = notebook.show(
        "import inif.analysis; doc = disputed(); Explorer(doc, by='first', codebook=['plan', 'check'])"
    )
    view.text.focus()
    view.press("q")
    expect(view.button("Show everyone’s labels")).to_be_focused()
    expect(view.root).not_to_contain_text("second")
    view.press("Enter")
    rows, alpha, left = (
        ready_list(view),
        view.root.locator(".inif-alpha"),
        view.root.locator(".inif-to-settle"),
    )
    figure = f"α {notebook.value('inif.analysis.agreement(doc).alpha'):.2f}".replace("-", "−")
    expect(alpha).to_have_text(figure)
    expect(current(rows)).to_contain_text("Wait, is that right?")
    expect(current(rows).locator(".inif-vote")).to_have_text(["2checkfirst", "1plansecond"])
    check(view)

    notebook.start("time.sleep(1)")
    rows.focus()
    view.press("2", "2", "Control+z")
    expect(left).to_have_text("2 to settle")
    expect(current(rows)).to_contain_text("Now the pears.")
    view.press("ArrowRight", "Enter", "x")
    expect(left).to_have_text("All 3 settled")
    notebook.finish()
    view.settle()
    assert notebook.value(SETTLEMENTS) == [
        ("a", "check", [], "first"),
        ("b", "plan", [], "first"),
        ("b", "check", ["rejected"], "first"),
    ]
    view.press("ArrowUp", "Backspace")
    view.settle()
    expect(left).to_have_text("1 to settle")
    expect(alpha).to_have_text(figure)
    assert notebook.value("sum(len(s.spans) for s in doc.samples)") == 11 + 2

    view.root.evaluate("root => root.style.width = '360px'")
    check(view)
    view.choose("Show", "Figures")
    view.root.get_by_title("List where first gave plan and second gave check").click()
    expect(rows.get_by_role("option")).to_have_count(1)


def test_guesses_are_decided_by_key_and_each_key_lands_on_the_guess_that_was_shown(notebook):
    view = notebook.show("doc = travels(); w = Explorer(doc, model=SMALL_MODEL); w")
    view.text.focus()
    view.press("g", "y")
    expect(view.root.get_by_role("progressbar")).to_be_visible()
    rows, record = ready_list(view), view.root.locator(".inif-record")
    assert notebook.value("len(doc.find_spans(status='any'))") == 0

    seen = []
    notebook.start("time.sleep(1)")
    rows.focus()
    for key in "yxyx":
        seen.append(current(rows).locator("mark").text_content())
        view.press(key)
        if len(seen) == 2:
            notebook.finish()
    expect(record).to_have_text("2 of 4 accepted (50%)")
    decided = "[sorted(doc.find_spans('city', status=it).texts) for it in ('labelled', 'rejected')]"
    assert notebook.value(decided) == [sorted(seen[::2]), sorted(seen[1::2])]

    view.press("Control+z")
    expect(current(rows).locator("mark")).to_have_text(seen[3])
    view.press("y")
    expect(record).to_have_text("3 of 4 accepted (75%)")
    view.root.evaluate("root => root.style.width = '360px'")
    check(view)

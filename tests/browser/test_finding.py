import pytest
from playwright.sync_api import expect

from tests.browser.test_sync import make_busy, release

FOUND = "[sample.annotation_ranges('found') for sample in doc.samples]"


@pytest.mark.parametrize(
    ("mode", "text", "expected"),
    [
        (None, "in paris", [[(5, 7)], [(3, 5)], []]),
        (None, r"/\d+ m/", [[(13, 15)], [], []]),
        (None, "where logprob < -7", [[(15, 17)], [], []]),
        (None, 'where "ow" in token', [[(2, 3)], [], []]),
        ("Regex", "Prado is", [[], [], [(1, 3)]]),
        ("Where", "prev(token) == ' in' and score('exact')", [[(6, 7)], [], [(4, 5)]]),
    ],
)
def test_each_mode_finds_and_tags_by_keyboard(notebook, view, mode, text, expected):
    if mode:
        view.button(mode).click()
    view.text.focus()
    view.press("/")
    view.enter(text)
    view.press("a")
    view.enter("found")
    expect(view.root).to_contain_text("Done: Tag")
    assert notebook.value(FOUND) == expected


def test_matches_are_reviewed_unticked_and_tagged_in_one_step(notebook, view):
    view.search("the")
    expect(view.count).to_have_text("3 matches")
    expect(view.root.locator(".inif-match-after")).to_contain_text(["The Eiffel", "The Louvre", "The Prado"])
    view.press("Enter", "n", "x")
    expect(view.count).to_have_text("2 of 3")
    expect(view.root.get_by_label("Include match 2")).not_to_be_checked()
    assert notebook.value("w.sample_id, w.selection") == ("louvre", [(0, 1)])

    view.root.get_by_label("Tag for all matches").fill("found")
    view.button("Tag all 2 ticked").click()
    assert notebook.value(FOUND) == [[(0, 1)], [], [(0, 1)]]
    view.button("Undo").click()
    assert notebook.value("doc == cities()")


def test_prose_that_begins_with_where_is_text(notebook):
    view = notebook.show("Explorer(sample_of('a', 'So where is the tower?'))")
    view.search("where is the")
    expect(view.root.locator(".inif-match mark")).to_have_text("where is the")
    expect(view.button("Text")).to_have_attribute("aria-pressed", "true")
    view.search('where "ow" in token')
    expect(view.button("Where")).to_have_attribute("aria-pressed", "true")
    view.button("Text").click()
    expect(view.count).to_have_text("0 matches")


def test_a_search_says_why_a_name_finds_nothing(view):
    view.search('where tagged("planet")')
    expect(view.root.locator(".inif-why")).to_contain_text("planet")


def test_bulk_edits_behind_a_busy_cell_keep_their_own_query_and_are_pending(notebook, view):
    make_busy(notebook)
    view.status.click()
    for word in ("Madrid", "Tower"):
        view.find.fill(word)
        view.root.get_by_label("Tag for all matches").fill("found")
        view.button("Tag all").click()
    expect(view.status).to_have_text("2 edits pending")
    view.press("ControlOrMeta+z")
    view.find.fill("the")
    release(notebook)
    view.settle()
    assert notebook.value(FOUND) == [[], [], [(4, 5)]]


def test_unticks_outlast_a_change_of_scope_and_a_reload(notebook):
    view = notebook.show("doc = chats(); w = Explorer(doc); w")
    view.search(".")
    for number in (1, 2):
        view.root.get_by_label(f"Include match {number}").uncheck()
    view.choose("Within", "within assistant")
    expect(view.button("Tag all 3 ticked")).to_be_visible()
    view.choose("Search in", "This sample")
    expect(view.button("Tag all 1 ticked")).to_be_visible()
    view.choose("Within", "anywhere")
    view.choose("Search in", "All samples")
    view.settle()
    notebook.command("docmanager:save")
    notebook.page.reload()
    notebook.wait_until_ready()
    view.root.get_by_label("Tag for all matches").fill("found")
    view.button("Tag all 4 ticked").click()
    found = notebook.value("[it.annotation_ranges('found', expanded=True) for it in doc.samples]")
    assert found == [[(22, 23)], [(8, 9), (16, 17), (20, 21)]]


def test_tag_all_only_offers_the_name_from_another_search(notebook, view):
    view.search("Madrid")
    view.root.get_by_label("Tag for all matches").fill("found")
    view.button("Tag all").click()
    view.search("Tower")
    view.button("Tag all").click()
    assert notebook.value(FOUND) == [[], [], [(4, 5)]]
    assert notebook.page.evaluate("getSelection().toString()") == "found"
    view.press("Enter")
    assert notebook.value(FOUND) == [[(2, 3)], [], [(4, 5)]]


def test_matches_far_down_the_list_are_fetched_and_jumped_to(notebook):
    view = notebook.show("w = Explorer(long_text(30_000)); w")
    view.search("w96")
    expect(view.count).to_have_text("309 matches")
    view.root.get_by_role("group", name="Matches").evaluate("list => list.scrollTop = list.scrollHeight")
    view.root.locator(".inif-match", has_text="29,972").get_by_role("button").click()
    expect(view.token(29_972)).to_be_in_viewport()
    assert notebook.value("w.selection") == [(29_972, 29_973)]


def test_a_search_within_spans_narrows_by_author(notebook):
    view = notebook.show("""
        doc = chats()
        doc.find(within="assistant").joined().add_spans("answer", by="first")
        doc.find(within="assistant").joined()[:1].add_spans("answer", by="second")
        w = Explorer(doc); w
    """)
    view.search(".")
    view.choose("Within", "within answer")
    expect(view.count).to_have_text("4 matches")
    view.choose("Labelled by", "by second")
    view.root.get_by_label("Tag for all matches").fill("found")
    count = notebook.value("len(doc.find('.', within='answer', by='second'))")
    assert 0 < count < 4
    expect(view.count).to_contain_text(f"{count} match")
    view.root.get_by_role("button", name="Tag all").click()
    view.settle()
    assert 'within="answer", by="second"' in notebook.value("w.to_script()")
    view.choose("Within", "within assistant")
    expect(view.count).to_have_text("4 matches")
    expect(view.root.get_by_label("Labelled by")).to_have_count(0)


def test_scope_and_within_narrow_a_search_and_extras_go_on_matches(notebook):
    view = notebook.show("doc = chats(); w = Explorer(doc); w")
    view.search(".")
    expect(view.count).to_have_text("6 matches")
    view.root.get_by_label("Within").select_option(label="within assistant")
    expect(view.count).to_have_text("4 matches")
    view.root.get_by_label("Search in").select_option(label="This sample")
    expect(view.count).to_have_text("2 matches")
    view.button("Extra…").click()
    view.enter("stop")
    view.enter("true")
    assert notebook.value("[(it.id, start) for it, start, _ in doc.find(where='stop')]") == [
        ("peru", 16),
        ("peru", 22),
    ]


def test_where_completes_names_and_points_at_mistakes(view):
    view.button("Where").click()
    view.press("l", "o", "Tab")
    expect(view.find).to_have_value("logprob")
    view.search("1 < logprb")
    expect(view.alert).to_contain_text("logprob")
    expect(view.alert.locator("mark")).to_have_text("l")
    expect(view.find).to_have_attribute("aria-invalid", "true")
    view.search("a(", "Regex")
    expect(view.alert).to_contain_text("missing )")


def test_a_runaway_pattern_stops_with_a_message(notebook):
    view = notebook.show("w = Explorer(sample_of('a', ['a'] * 60 + ['!'])); w")
    view.search("(a|aa)+$", "Regex")
    expect(view.alert).to_contain_text("stopped after 2 seconds")
    view.search("!")
    expect(view.count).to_have_text("1 match")


def test_ten_thousand_samples_are_filtered_sorted_and_stepped_through(notebook):
    view = notebook.show("""
        doc = document_of(*(
            sample_of(f"s{n}", "word " * (12 + n % 7) + f"end{n}", scores=[dict(scorer="s", value=n % 4 > 0)])
            for n in range(10_000)
        ))
        doc.samples[7777].annotate("rare", [(0, 1)])
        w = Explorer(doc); w
    """)
    ids = view.root.locator(".inif-sample-id")
    view.text.focus()
    view.press("j", "j", "k")
    assert notebook.value("w.sample_id") == "s1"
    assert view.root.locator("*").count() < 1000

    view.root.get_by_label("Filter samples").fill("end9999")
    expect(ids).to_have_text(["s9999"])
    view.root.get_by_label("Filter samples").fill("")
    view.button("Filter and sort").click()
    view.root.get_by_label("Filter by score").select_option(label="Failed")
    view.root.get_by_label("Sort", exact=True).select_option(label="Longest first")
    expect(view.root.locator(".inif-samples")).to_contain_text("2,500 of 10,000")
    expect(ids.first).to_have_text("s20")
    view.root.get_by_label("Filter by score").select_option(label="Any score")
    view.root.get_by_label("Filter by tag").select_option(label="With rare")
    ids.first.click()
    assert notebook.value("w.sample_id") == "s7777"
    view.search("end4242")
    view.root.get_by_label("Filter by tag").select_option(label="With search matches")
    expect(ids).to_have_text(["s4242"])


def test_sample_details_are_one_click_away(notebook, view):
    notebook.execute("s.choices = ['Lyon', 'Paris']; s.error = 'timed out'; s.metadata['topic'] = 'towers'")
    view.button("Details").click()
    for text in ("Lyon", "timed out", "towers", "Score: exact"):
        expect(view.root.get_by_role("dialog")).to_contain_text(text)


def test_samples_are_filtered_by_the_value_of_any_score(notebook, view):
    notebook.execute("""
        for sample, tone in zip(doc.samples, ["calm", "curt", "calm"]):
            sample.scores.append(inif.SampleScore(scorer="tone", value=tone))
    """)
    ids = view.root.locator(".inif-sample-id")
    view.button("Filter and sort").click()
    view.choose("Filter by score", "tone = curt")
    expect(ids).to_have_text(["louvre"])
    notebook.execute("doc.samples[2].scores[-1].value = 'curt'")
    expect(ids).to_have_text(["louvre", "prado"])


def test_a_match_that_has_gone_no_longer_counts_as_unticked(notebook, view):
    view.search("paris")
    view.root.locator(".inif-match").last.get_by_role("checkbox").uncheck()
    expect(view.button("Tag all")).to_have_count(0)
    notebook.execute("del doc.samples[1]")
    expect(view.count).to_contain_text("2")
    expect(view.button("Tag all")).to_be_visible()


def test_two_hundred_tags_leave_the_text_in_view_and_are_found_by_name(notebook, view):
    notebook.execute("for number in range(200): s.annotate(f'tag{number}', [(1, 3)], expanded=True)")
    expect(view.underlines("+192 more")).to_be_visible()
    view.root.get_by_label("Filter tags").fill("TAG199")
    expect(view.root.get_by_role("list", name="Tags", exact=True).locator("bdi")).to_have_text(["tag199"])

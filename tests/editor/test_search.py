import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif import SampleScore
from inif.editor.protocol.fields import Query
from inif.editor.search.query import format_query, parse_query
from inif_widget import Explorer
from tests.widget.browser import Browser


@given(
    st.sampled_from(["text", "regex", "token_regex", "where", "predicate"]),
    st.lists(st.sampled_from(["/", "where ", "token:", "text:", "predicate:", "a"]), min_size=1).map("".join),
)
def test_the_query_trait_can_spell_every_search(mode, text):
    assert parse_query(format_query(Query(mode=mode, text=text))) == (mode, text)


def test_matches_say_where_they_lie(browser):
    browser.request("show", sample=browser.key(1), ranges=[])
    matches = browser.search("paris")
    assert (matches["count"], matches["sampleCount"], matches["perSample"]) == (3, 2, [2, 1, 0])
    assert (matches["here"], matches["earlier"]) == ([4, 5], 2)
    [row] = browser.request("rows", search=matches["search"], start=2, stop=9)
    assert (row["id"], row["before"], row["match"]) == ("louvre", "The Louvre is in", " Paris")


def test_matches_in_one_token_are_unticked_together(doc, browser):
    rows = browser.search("f", everywhere=False)["rows"]
    assert [(row["start"], row["together"]) for row in rows] == [(1, 2), (1, 2), (4, 1), (9, 1)]
    browser.request("tag", target=browser.ticked([[rows[0]["sample"], 1]]), name="f")
    assert doc.samples[0].annotation_ranges("f") == [(4, 5), (9, 10)]


def test_a_search_in_one_sample_follows_the_shown_sample(explorer, browser):
    assert browser.search("paris", everywhere=False)["count"] == 2
    explorer.sample_id = "louvre"
    assert browser.part("hits")["count"] == 1


def test_a_search_for_untagged_tokens_shrinks_as_they_are_tagged(browser):
    assert browser.search('token == " Paris" and not tagged("city")', "where")["count"] == 3
    browser.tag("city", (6, 7))
    assert browser.part("hits")["count"] == 2


def test_matches_that_the_user_has_not_seen_are_not_tagged(doc, browser):
    browser.search("paris")
    seen = browser.ticked()
    doc.samples[2].tokens[4].token = " Paris"
    browser.request("tag", target=seen, name="city")
    assert browser.part("hits")["count"] == 4
    assert [len(sample.annotation_ranges("city")) for sample in doc.samples] == [2, 1, 0]


def test_a_predicate_runs_once_for_a_search_and_its_tagging(doc):
    calls = []
    browser = Browser(Explorer(doc, predicates={"all": lambda token: calls.append(token) or True}))
    browser.search("all", "predicate")
    once = len(calls)
    browser.request("tag", target=browser.ticked(), name="a")
    assert len(calls) == once > 0


@pytest.mark.parametrize(
    ("mode", "text", "message"),
    [
        ("predicate", "broken", "AttributeError"),
        ("predicate", "print", "no predicate named 'print'"),
        ("where", "__import__('os').getcwd()", "getcwd"),
        ("regex", "(", "missing )"),
    ],
)
def test_a_search_that_cannot_run_says_why(doc, mode, text, message):
    browser = Browser(Explorer(doc, predicates={"broken": lambda token: token.nothing}))
    matches = browser.search(text, mode)
    assert message in matches["error"]["message"]
    assert matches["count"] == 0


@pytest.mark.parametrize(
    ("typed", "mode"),
    [
        ('where "ow" in token', "where"),
        ("where logprob <", "where"),
        ("where not logprob", "where"),
        ("/a+/", "regex"),
        ("where he is at", "text"),
        ("where is the", "text"),
        ("token:a", "text"),
    ],
)
def test_the_default_mode_tells_a_condition_from_prose(browser, typed, mode):
    assert browser.search(typed, "auto")["meant"]["mode"] == mode


def test_only_scorers_with_few_values_are_offered_as_filters(doc):
    doc.samples = [doc.samples[0].model_copy(deep=True) for _ in range(21)]
    for number, sample in enumerate(doc.samples):
        sample.scores = [SampleScore(scorer="n", value=number), SampleScore(scorer="late", value=number > 18)]
    groups = Browser(Explorer(doc)).request("score_groups")
    assert [(it["label"], len(it["keys"])) for it in groups] == [("late = false", 19), ("late = true", 2)]


def test_a_search_within_spans_follows_them(doc, explorer, browser):
    assert browser.search("paris", within="city")["count"] == 0
    doc.find("paris")[:2].add_spans("city", by="first")
    explorer.refresh()
    assert browser.part("hits")["count"] == 2
    assert "city" in browser.part("catalog")["annotations"]

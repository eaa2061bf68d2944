"""Any run of edits can be replayed from its script, undone, and redone."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from inif import Span, TokenAnnotation
from inif_widget import Explorer
from tests.widget.browser import Browser
from tests.widget.documents import chat, document_of, flat

AWKWARD = ['"', 'it\'s "x"', "a\\", "\\d", "a\nraise SystemExit", "\r", "{x}", "🙂", "\u2028", "\0"]
names = st.sampled_from(["a", "a", "b", "empty"]) | st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=3)
keys = names.filter(lambda name: name not in ("id", "token"))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=3,
)
searches = st.sampled_from(
    [
        ("text", "a"),
        ("text", '"'),
        ("regex", r"\w+\.\n"),
        ("token_regex", "^ [a-z]"),
        ("where", "not tagged('a') and position < 14"),
        ("where", 'has("b") or role == "user"'),
        ("predicate", "short"),
    ]
)


def original():
    """Shared runs, a repeated id, an awkward id, and annotations that were there before."""
    samples = [
        chat("same", "Capital of Peru?\n", 'Hmm. A "coast".\n', "Lima"),
        chat("same", "And Chad then?\n", "Wait. Near a lake.\n", "Ndjamena"),
        chat("it's\n\\", "Mali?\n", "A river.\n", "Bamako"),
    ]
    samples[0].annotate("a", [(11, 14)], {"by": "python"})
    samples[0].annotations.insert(0, TokenAnnotation(name="empty"))
    samples[0].spans.append(Span(name="old", positions=[14, 12], tags=["x"], note="unknown key"))
    samples[1].set_extras("b", [1, 2.5], [12, 13])
    return document_of(*samples).deduplicate_sequences()


def draw_place(data, browser):
    edges = st.integers(0, browser.part("tokens")["length"])
    pairs = st.lists(st.lists(edges, min_size=2, max_size=2, unique=True).map(sorted), min_size=1, max_size=3)
    return browser.place(*data.draw(pairs))


def draw_target(data, browser):
    if data.draw(st.booleans()):
        return draw_place(data, browser)
    mode, text = data.draw(searches)
    rows = browser.search(text, mode, data.draw(st.booleans()), data.draw(st.sampled_from([None, "system"])))[
        "rows"
    ]
    listed = [[row["sample"], row["start"]] for row in rows[:4] if data.draw(st.booleans())]
    return browser.ticked(listed, only=bool(listed) and data.draw(st.booleans()))


def make_edit(data, browser):
    draw, annotations = data.draw, browser.part("annotations")
    shown = browser.part("tokens")["sample"]
    present = [tag["name"] for tag in annotations["tags"]]
    known = st.sampled_from([*present, "a", "empty"])
    scope = st.sampled_from([shown, None])
    kinds = {
        "show": lambda: {"sample": browser.key(draw(st.integers(0, 2))), "ranges": []},
        "tag": lambda: {"target": draw_target(data, browser), "name": draw(names)},
        "untag": lambda: {"target": draw_target(data, browser), "names": draw(st.lists(known, max_size=2))},
        "set_extra": lambda: {
            "target": draw_target(data, browser),
            "key": draw(keys),
            "type": "json",
            "text": json.dumps(draw(values)),
        },
        "remove_extra": lambda: {"target": draw_target(data, browser), "key": draw(keys)},
        "add_span": lambda: {"target": draw_place(data, browser), "name": draw(names)},
        "rename_tag": lambda: {"sample": draw(scope), "name": draw(known), "to": draw(names)},
        "delete_tag": lambda: {"sample": draw(scope), "name": draw(known)},
        "undo": dict,
        "redo": dict,
    }
    if annotations["spans"]:
        kinds["delete_span"] = lambda: {
            "sample": shown,
            "key": draw(st.sampled_from(annotations["spans"]))["key"],
        }
    if present:
        text = st.dictionaries(names, values, max_size=2).map(json.dumps)
        kinds["set_metadata"] = lambda: {
            "sample": shown,
            "name": draw(st.sampled_from(present)),
            "text": draw(text),
        }
    kind = draw(st.sampled_from(["tag", *kinds]))
    browser.request(kind, **kinds[kind]())


def content(document):
    """As JSON text, in which NaN equals NaN and 1 differs from 1.0."""
    return json.dumps(flat(document).to_dict(), sort_keys=True)


@settings(max_examples=150)
@given(st.data())
def test_the_script_repeats_the_edits_and_undo_takes_them_all_back(data):
    doc = original()
    explorer = Explorer(doc, predicates={"short": lambda token: len(token.token) < 3})
    browser = Browser(explorer)
    for _ in range(data.draw(st.integers(3, 12))):
        make_edit(data, browser)
    edited, steps = content(doc), len(browser.part("history")["done"])

    fresh = original()
    exec(explorer.to_script(), {"doc": fresh})
    assert content(fresh) == edited

    for _ in range(steps):
        explorer.undo()
    assert content(doc) == content(original())
    for _ in range(steps):
        explorer.redo()
    assert content(doc) == edited
    explorer.close()


def test_the_script_is_readable_and_keeps_searches(explorer, browser):
    browser.tag("landmark", (1, 3))
    rows = browser.search(r"\d+|Paris", "regex")["rows"]
    browser.request("tag", target=browser.ticked([[rows[1]["sample"], rows[1]["start"]]]), name="fact")
    assert explorer.to_script().splitlines()[2:] == [
        "# Tag “Eiffel Tower” in eiffel as landmark",
        'doc.get_sample("eiffel").annotate("landmark", [(1, 3)], expanded=True)',
        "",
        r"# Tag 4 matches of “/\d+|Paris/” as fact",
        r'doc.find(regex=r"\d+|Paris").without([1]).tag("fact")',
    ]

"""An edit that has waited behind a busy cell reaches just what the user meant, or nothing."""

import pytest

from tests.editor.page import Page, Refused
from tests.widget.documents import chats, document_of, flat, sample_of


@pytest.fixture
def page(doc):
    return Page(doc)


def word(text):
    return sample_of("", [text]).tokens[0]


def tagged(doc, name):
    return [token.token for it in doc.samples for token in it.select_by_annotation(name).tokens]


@pytest.mark.parametrize("has_seen_them", [True, False])
def test_a_bulk_edit_keeps_to_its_own_query(doc, page, has_seen_them):
    page.search("Paris")
    target = page.ticked([[page.key(0), 6]]) | ({} if has_seen_them else {"search": None})
    page.search("the")
    page.request("tag", target=target, name="city")
    assert tagged(doc, "city") == [" Paris", " Paris"]


def test_a_bulk_edit_is_refused_if_its_unticks_may_have_slipped():
    page = Page(doc := document_of(sample_of("s", "I cat cat cat")))
    page.search("cat")
    target = page.ticked([[page.key(0), 2]])
    doc.samples[0].tokens.insert(0, word("Oh"))
    with pytest.raises(Refused, match="matches have changed"):
        page.request("tag", target=target, name="pet")
    page.request("tag", target=target | {"listed": []}, name="pet")
    assert tagged(doc, "pet") == [" cat"] * 3


def test_an_edit_follows_its_tokens_and_is_refused_only_if_those_have_changed(doc, page):
    tower, paris = page.place((1, 3)), page.place((6, 7))
    tokens = doc.samples[0].tokens
    tokens[6] = word(" Rome")
    tokens.insert(0, word("See:"))
    del tokens[-1]
    page.after_python()
    page.request("tag", target=tower, name="a")
    with pytest.raises(Refused, match="have changed in Python"):
        page.request("tag", target=paris, name="a")
    assert tagged(doc, "a") == [" Eiffel", " Tower"]


def test_an_undo_takes_back_only_the_edit_that_it_names(doc, page):
    page.tag("earlier", (0, 1))
    refused = page.start("tag", target=page.place((0, 99)), name="a")
    assert page.request("undo", edit=f"page:{refused}") == "Nothing was undone."
    page.tag("later", (0, 1))
    with pytest.raises(Refused, match="later edit"):
        page.request("undo", edit="page:1")
    assert tagged(doc, "earlier") == tagged(doc, "later") == ["The"]


def test_ticks_stay_on_their_tokens_while_those_last(doc, page):
    key = page.key(0)
    ticks = {"mode": "text", "text": "a", "only": False, "listed": [[key, 2], [key, 6], [page.key(1), 4]]}
    page.request("tick", ticks=ticks)
    del doc.samples[0].tokens[2], doc.samples[1]
    page.after_python()
    assert page.part("status")["view"]["ticks"]["listed"] == [[key, 5]]


@pytest.mark.parametrize("name", ["assistant", "padding"])
def test_roles_and_padding_are_safe_from_the_page(name):
    doc = chats()
    doc.samples[0].annotate("padding", [(0, 1)], {"source": "attention_mask"})
    page, before = Page(doc), flat(doc).model_copy(deep=True)
    everything, key = page.place((0, page.part("tokens")["length"])), page.key(0)
    page.tag("mine", (0, 2))
    for kind, fields in [
        ("tag", {"target": everything, "name": name}),
        ("untag", {"target": everything, "names": [name]}),
        ("rename_tag", {"sample": None, "name": name, "to": "other"}),
        ("rename_tag", {"sample": key, "name": "mine", "to": name}),
        ("delete_tag", {"sample": None, "name": name}),
        ("set_metadata", {"sample": key, "name": name, "text": "{}"}),
        ("set_metadata", {"sample": key, "name": "mine", "text": '{"source": "message_role"}'}),
    ]:
        with pytest.raises(Refused, match="role or padding"):
            page.request(kind, **fields)
    page.request("untag", target=everything, names=[name, "mine"])
    assert flat(doc) == before
    assert name in page.part("catalog")["protected"]

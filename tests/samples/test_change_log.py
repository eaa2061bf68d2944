"""A document's log reports each change, however it was made, and looks at no other sample."""

import copy
import pickle
import weakref

import pytest

from inif import InifDocument, Sample
from tests.builders import calls_made, document, sample, shared_pair, tokens


def rich():
    doc = shared_pair(
        texts=[{"name": "t", "value": "XY", "start": 5, "end": 7, "children": [{"name": "c"}]}],
        spans=[{"name": "span", "positions": [5]}],
        scores=[{"scorer": "s", "value": [1], "metadata": {"is_correct": True}}],
        metadata={"a": {"b": [None]}, "seed": 2**70},
        unknown=[1],
    )
    doc.samples[0].annotate("tag", [(1, 2)])
    doc.samples[0].set_extras("lens", [{"top": [1]}], [5])
    return doc


EDITS = [
    ("s", "x.annotate('new', [(0, 1)])", ["tags"]),
    ("s", "x.id = 'other'", ["other"]),
    ("s", "x.set_extras('p', [1.0], [6])", ["extras"]),
    ("s", "x.tokens = [*x.tokens, *tokens('Q')]", ["tokens"]),
    ("s", "del x.unknown", ["other"]),
    ("s.annotations", "x.clear()", ["tags"]),
    ("s.annotations[0]", "x.name = 'renamed'", ["tags"]),
    ("s.get_annotation('tag').ranges", "x.append((2, 3))", ["tags"]),
    ("s.annotations[0].metadata", "x['by'] = 'me'", ["tags"]),
    ("s.spans[0].positions", "x.append(2)", ["other"]),
    ("s.scores[0].value", "x[0] = True", ["other"]),
    ("s.texts[0].children[0]", "x.value = 'new'", ["other"]),
    ("s.metadata['a']['b']", "x[0] = float('nan')", ["other"]),
    ("s.unknown", "x.append(2)", ["other"]),
    ("s.model_extra", "x['more'] = 1", ["other"]),
    ("dict(s)['references']", "x.append('r')", ["other"]),
    ("copy.copy(s)", "x.scores.clear()", ["other"]),
    ("s.tokens", "x.append(*tokens('Q'))", ["tokens"]),
    ("s.tokens[2]", "x.token = 'Q'", ["tokens", "other"]),
    ("s.tokens[2]", "x.p = 1", ["extras"]),
    ("s.tokens[1].lens['top']", "x.append(2)", ["extras"]),
    ("iter(s.tokens)", "next(x).p = 1", ["extras"]),
    ("Sample(id='twin', tokens=s.tokens[1:])", "x.tokens[0].p = 1", ["extras"]),
    ("doc.sequences[0].tokens[0]", "x.token = 'Q'", ["tokens", "extras"]),
]


@pytest.mark.parametrize("taken", ["before the log", "in an earlier cell", "at once"])
@pytest.mark.parametrize(("reference", "edit", "aspects"), EDITS)
def test_each_edit_is_reported_once(reference, edit, aspects, taken):
    doc = rich()
    names = {"doc": doc, "s": doc.samples[0], "copy": copy, "tokens": tokens, "Sample": Sample}
    if taken == "before the log":
        names["x"] = eval(reference, names)
    log = doc.change_log()
    log.mark_saved("a.inif")
    cursor = log.since(0).cursor
    if taken == "in an earlier cell":
        names["x"] = eval(reference, names)
    assert log.since(cursor).samples == log.since(cursor).samples == []
    assert log.differs_from("a.inif") is False
    if taken == "at once":
        names["x"] = eval(reference, names)
    exec(edit, names)
    del names["x"]
    changes = log.since(cursor)
    assert {it.id: found for it, found in changes.samples}[doc.samples[0].id] == aspects
    assert len(changes.samples) == 1 + changes.sequences
    assert log.differs_from("a.inif")
    assert log.since(changes.cursor).samples == []
    assert log.since(cursor).samples == changes.samples


@pytest.mark.parametrize(
    "edit",
    ["k.pop()", "k.reverse()", "k.append(new)", "k[0] = new", "del k[0]", "k *= 2", "doc.samples = k[:1]"],
)
def test_the_list_of_samples_is_followed(edit):
    doc = document("a", "b")
    log = doc.change_log()
    log.mark_saved("a.inif")
    cursor, before = log.since(0).cursor, list(doc.samples)
    exec(edit, {"doc": doc, "k": doc.samples, "new": sample("c")})
    assert (log.since(cursor).sample_list, log.differs_from("a.inif")) == (True, True)
    doc.samples[:] = before
    assert log.differs_from("a.inif") is False


def test_saving_and_taking_an_edit_back_both_leave_nothing_unsaved(tmp_path):
    doc, path = rich(), tmp_path / "a.json"
    log = doc.change_log()
    assert log.differs_from(path) is None
    doc.save(path)
    doc.samples[1].annotate("new", [(0, 1)])
    assert log.differs_from(path)
    doc.samples[1].remove_annotation("new")
    assert log.differs_from(path) is False
    doc.metadata.extra["note"] = 1
    doc.save(tmp_path / "elsewhere.json")
    assert log.differs_from(path)
    doc.save(path)
    assert log.differs_from(path) is False


def test_a_sample_tells_each_log_that_watches_it_and_its_copies_tell_none():
    doc = rich()
    first = doc.samples[0]
    roots = [doc, copy.copy(doc), first]
    cursors = [root.change_log().since(0).cursor for root in roots]
    for twin in (copy.deepcopy(doc), pickle.loads(pickle.dumps(doc))):
        twin.samples[0].error = "failed"
    first.annotate("new", [(0, 1)])
    for root, cursor in zip(roots, cursors, strict=True):
        assert root.change_log().since(cursor).samples == [(first, ["tags"])]


def test_samples_that_nobody_holds_are_not_looked_at_again(tmp_path):
    def work(size):
        doc = rich()
        doc.samples = [copy.deepcopy(doc.samples[0]) for _ in range(size)]
        doc.save(tmp_path / "a.json")
        doc = InifDocument.load(tmp_path / "a.json")
        log = doc.change_log()
        doc.tag_by_predicate(lambda token: token.get_extra("lens"), "all")
        assert all(it.tokens[1].lens and it.metadata for it in doc.samples)
        cursor = log.since(0).cursor
        assert all([doc.find(within="all"), doc.find_spans(), doc.sentences(), not doc.authors])
        doc.samples[0].error = "failed"
        return calls_made(lambda: log.since(cursor))

    work(1)
    assert work(3) == work(30)


def test_a_subclass_keeps_the_fields_and_their_defaults():
    class Own(Sample):
        note: str = ""

    assert (Own(id="s").annotations, Own(id="s", metadata={"a": 1}).metadata) == ([], {"a": 1})


def test_a_poll_packs_the_tokens_that_a_loop_has_left_and_keeps_those_in_hand():
    doc = document("abcdef")
    [own], log = doc.samples, doc.change_log()
    for number, token in enumerate(own.tokens):
        token.probe = [number]
    first, nested = weakref.ref(own.tokens[0]), own.tokens[2].probe
    cursor = log.since(0).cursor
    nested.append("late")
    del nested
    assert log.since(cursor).samples == [(own, ["extras"])]
    assert first() is None
    assert own.tokens[5] is token
    cursor = log.since(cursor).cursor
    token.probe.append("last")
    assert log.since(cursor).samples == [(own, ["extras"])]
    assert [it.probe for it in own.tokens] == [[0], [1], [2, "late"], [3], [4], [5, "last"]]


def test_a_poll_in_the_middle_of_a_loop_loses_nothing():
    doc = document("abcdef")
    [own], log = doc.samples, doc.change_log()
    for number, token in enumerate(own.tokens):
        log.since(0)
        token.probe = number
        own.tokens[number - 1].seen = number
    assert [(it.probe, it.seen) for it in own.tokens] == [(at, (at + 1) % 6) for at in range(6)]


def test_what_a_search_predicate_changes_is_reported():
    doc = document("ab")
    cursor = doc.change_log().since(0).cursor
    doc.find(predicate=lambda token: token.set_extra("seen", True))
    assert doc.change_log().since(cursor).samples == [(doc.samples[0], ["extras"])]

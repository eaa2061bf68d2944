"""More like this: the guesses, and the decisions on them."""

import copy
import queue
import threading

import pytest

from inif.analysis import load_model, run, suggest
from inif.editor.edits.model_runs import ModelRunner
from tests.editor.page import Page, Refused
from tests.widget.documents import SMALL_MODEL, flat, travels
from tests.widget.stores import city_store

QUESTION = {"name": "city", "unit": None, "within": None, "everybody": True, "listed": []}


@pytest.fixture(scope="module")
def model():
    return load_model(SMALL_MODEL)


@pytest.fixture
def trips(model):
    return travels(model.tokenizer)


def ask(page, **changes):
    return page.request("guesses", **QUESTION | changes)


def texts(answer):
    return [row["text"] for row in answer["rows"]]


def decide(page, row, status):
    page.request("label", target=row["place"], name="city", status=status, source="suggest")


def test_it_is_offered_only_with_hidden_states(doc, trips, model, tmp_path):
    for page in (Page(doc), Page(doc, store=city_store(doc, tmp_path / "other"))):
        assert not page.part("options")["canGuess"]
        with pytest.raises(Refused, match="needs hidden states"):
            ask(page)
    page = Page(trips, store=run(trips, "hidden_states", model, tmp_path / "states"))
    assert page.part("options")["canGuess"]
    assert texts(ask(page))[0].strip() in ("Berlin", "Madrid", "Vienna", "London")


def test_it_learns_from_each_decision_which_is_undone_scripted_and_journalled(trips, model, tmp_path):
    trips.save(path := tmp_path / "trips.inif")
    page = Page(path, model=ModelRunner(model), by="me")
    doc, first = page.document, ask(page)
    assert (first["unit"], flat(doc)) == ("word", flat(trips))
    listed = [row["place"] for row in first["rows"][:3]]
    decide(page, first["rows"][0], "labelled")
    decide(page, first["rows"][1], "rejected")
    second = ask(page, listed=listed)
    assert (second["accepted"], second["rejected"]) == (1, 1)
    assert second["decisions"] == ["labelled", "rejected", None]
    assert texts(second) == suggest(doc, "city", model=model, unit="word", limit=41).texts
    assert doc.find_spans("city", by="me").texts == texts(first)[:1]

    replayed = copy.deepcopy(trips)
    exec(page.request("script"), {"doc": replayed})
    assert flat(replayed) == flat(doc)
    page.request("undo")
    assert ask(page, listed=listed)["decisions"] == ["labelled", None, None]
    assert flat(Page(path).document) == flat(doc)


def test_an_independent_reviewer_learns_nothing_of_the_others(trips, model):
    page = Page(trips, model=ModelRunner(model), by="me")
    trips.sentences()[:1].add_spans("flight", by="me")
    alone = ask(page, name="flight", everybody=False)
    trips.sentences()[1:3].add_spans("flight", by="judge")
    trips.sentences()[3:4].add_spans("train", by="judge")
    page.after_python()
    assert (alone["unit"], ask(page, name="flight", everybody=False)) == ("sentence", alone)
    assert len(ask(page, name="flight")["rows"]) == len(alone["rows"]) - 2
    with pytest.raises(Refused, match="you have no example of 'train'"):
        ask(page, name="train", everybody=False)


def test_the_states_are_read_once_with_progress_and_can_be_stopped(trips, model, monkeypatch):
    from inif.analysis.labels.state_readers import ModelReader

    loop, go, runs, read = queue.SimpleQueue(), threading.Event(), [], ModelReader.read
    monkeypatch.setattr(ModelReader, "read", lambda *given: runs.append(go.wait()) or read(*given))
    page = Page(trips, model=ModelRunner(model), schedule=loop.put)
    asking = page.start("guesses", **QUESTION)
    assert page.connection.view.jobs.progress["task"] == "Reading hidden states"
    page.post({"type": "stop", "client": "page"})
    with pytest.raises(Refused, match="Stopped"):
        page.reply(asking)
    asking = page.start("guesses", **QUESTION)
    go.set()
    loop.get(timeout=60)()
    count = len(runs)
    decide(page, page.reply(asking)["rows"][0], "labelled")
    assert (ask(page)["accepted"], len(runs)) == (1, count)

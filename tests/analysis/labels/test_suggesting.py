import gc
import random

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from benchmarks.suggest import labelled_corpus, words_read
from inif.analysis import Suggester, load_model, run, suggest
from inif.analysis.labels import probe, suggesting, unit_states
from inif.converters.text import from_texts

WORDS = ["model", "token", "return", "import", "make", "has", "with", "than"]


@pytest.fixture(scope="module")
def model(tiny, tokenizer):
    return load_model(tiny(initializer_range=0.02), tokenizer)


@pytest.fixture
def doc(tokenizer):
    rng = random.Random(0)
    doc = from_texts(["It " + " ".join(rng.choices(WORDS, k=12)) + "." for _ in range(20)], tokenizer)
    doc.find(" model")[:3].tag("wanted")
    return doc


def test_it_suggests_undecided_units_likeliest_first_and_changes_nothing(doc, model):
    before = doc.model_copy(deep=True)
    guesses = suggest(doc, "wanted", model=model, unit="word", limit=None)
    assert len(guesses) == len(doc.units("word")) - 3
    assert guesses.texts[:10] == [" model"] * 10
    assert guesses.scores == sorted(guesses.scores, reverse=True)
    assert guesses[2:4].scores == guesses.scores[2:4]
    assert list(suggest(doc, "wanted", model=model, unit="word", limit=5)) == list(guesses[:5])
    assert doc == before
    assert guesses.acceptance is None


def test_it_learns_from_decisions_and_says_how_often_it_was_right(doc, model):
    doc.find(" make")[:3].tag("wanted")
    first = suggest(doc, "wanted", model=model, unit="word", limit=30)
    texts = np.array(first.texts)
    first[texts == " model"][:2].accept(by="script")
    first[texts == " make"][:8].reject(by="script")
    second = suggest(doc, "wanted", model=model, unit="word", limit=10)
    assert second.texts == [" model"] * 10
    assert (second.n_accepted, second.n_rejected, second.acceptance) == (2, 8, 0.2)
    assert "2 of its 10 guesses" in repr(second)
    assert doc.find_spans("wanted").texts == [" model"] * 2


def test_rival_names_and_finished_samples_are_decided_for_their_author(doc, model):
    suggester = Suggester(doc, model, unit="word")
    doc.samples[-1].finish("script")
    doc.samples[-2].units("word").add_spans("other", by="script")
    doc.samples[-3].finish("second script")

    def samples_left(**options):
        return set(suggester.suggest("wanted", limit=None, **options).numbers.tolist())

    assert samples_left() == set(range(20))
    doc.codebook = ["wanted", "other"]
    assert samples_left() == set(range(17))
    assert samples_left(by="second script") == set(range(20)) - {17}


def test_the_model_runs_again_only_when_the_tokens_or_the_question_change(doc, model):
    def runs(**options):
        told = []
        suggest(
            doc, "wanted", model=model, progress=lambda *it: told.append(it), **{"unit": "word"} | options
        )
        assert not told or told[-1][0] == told[-1][1] > 0
        return bool(told)

    suggester = Suggester(doc, model)
    assert runs()
    assert not runs()
    doc.find(" token").add_spans("wanted")
    assert not runs()
    assert suggester.is_current()
    del doc.samples[-1].tokens[0]
    assert runs()
    assert runs(unit="token")
    doc.units("token")[:150].tag("part")
    assert runs(within="part")
    assert not runs(within="part")
    doc.samples[-1].units("token").tag("part")
    assert runs(within="part")
    with pytest.raises(ValueError, match="have changed"):
        suggester.suggest("wanted")


def test_the_states_go_with_their_document(doc, model):
    copy = doc.model_copy(deep=True)
    gc.collect()
    before = len(suggesting._KEPT)
    suggest(copy, "wanted", model=model)
    assert len(suggesting._KEPT) == before + 1
    del copy
    gc.collect()
    assert len(suggesting._KEPT) == before


def test_progress_can_cancel(doc, model):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        suggest(doc, "wanted", model=model, unit="word", progress=stop)
    assert suggest(doc, "wanted", model=model, unit="word").texts[0] == " model"


def test_a_store_and_a_temporary_file_give_the_models_suggestions(doc, model, tmp_path, monkeypatch):
    monkeypatch.setattr(unit_states, "_PILOT_UNITS", 100)
    expected = Suggester(doc, model, unit="word").suggest("wanted")
    monkeypatch.setattr(unit_states, "_MEMORY_BYTES", 0)
    run(doc, "hidden_states", model, tmp_path / "s.store")
    found = suggest(doc, "wanted", store=tmp_path / "s.store", unit="word")
    assert found.layer == expected.layer
    assert found.scores == pytest.approx(expected.scores, abs=0.01)
    assert found.texts[:10] == [" model"] * 10


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("wantde", {}, "did you mean 'wanted'"),
        ("absent", {}, "label a few"),
        ("wanted", {"model": None}, "either model= or store="),
        ("wanted", {"model": None, "store": 3}, "AnalysisStore"),
        ("wanted", {"unit": "line"}, "unit must be"),
        ("wanted", {"within": "nowhere"}, "no sentence to suggest"),
        ("wanted", {"limit": 0}, "at least 1"),
    ],
)
def test_a_faulty_question_is_refused(doc, model, name, options, message):
    with pytest.raises(ValueError, match=message):
        suggest(doc, name, **{"model": model} | options)


def test_the_probe_is_ridge_regression_on_the_layer_that_knows():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(3, 60, 16)).astype(np.float32)
    positive, negative = states[1, :, 0] > 0.5, states[1, :, 0] < 0
    layer, scores = probe.scores(states, positive, negative)
    weights = np.select([positive, negative], [3, 1], 0.05)
    assert layer == 1
    assert scores == pytest.approx(states[1] @ Ridge(5).fit(states[1], positive, weights).coef_, abs=1e-4)


def test_a_real_model_finds_persons_in_far_fewer_words_than_reading(shared_data):
    model = load_model("distilbert/distilgpt2")
    doc, entities = labelled_corpus(shared_data / "labels" / "wnut17-dev.conll", model.tokenizer, limit=150)
    ours, in_order = words_read(doc, model, entities["person"], random.Random(0))
    assert in_order > 6 * ours

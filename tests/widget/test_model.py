import copy
import subprocess
import sys

import pytest

from inif.analysis import add_logit_lens, load_model
from inif.converters.text import from_texts
from inif_widget import Explorer
from tests.widget.browser import Browser, Refused
from tests.widget.documents import SMALL_MODEL, cities, flat

SHARED = "Answer each question about geography in one short sentence, please.\n"
PROMPT = {"text": 'Say "hi"\nnow', "tokens": 3, "chat": False}


@pytest.fixture(scope="module")
def model():
    return load_model(SMALL_MODEL)


@pytest.fixture
def doc(model):
    document = from_texts([SHARED + "Rome is in Italy.", SHARED + "Oslo is cold."], model.tokenizer)
    return document.deduplicate_sequences()


@pytest.fixture
def explorer(doc, model):
    return Explorer(doc, model=model)


def lens_positions(sample):
    return (~sample.get_extras("logit_lens").mask).nonzero()[0].tolist()


def test_the_selection_gets_its_lens_in_one_step_with_progress(doc, model, explorer, browser):
    before, expected = copy.deepcopy(doc), copy.deepcopy(doc)
    add_logit_lens(expected.samples[0].find("question about"), model)
    browser.request("compute_lens", target=browser.place((2, 4)))
    assert lens_positions(doc.samples[0]) == [2, 3]
    assert flat(doc) == flat(expected)
    progress = [content for content, _ in browser.received if content["type"] == "progress"]
    assert {"type": "progress", "task": "Computing the lens", "done": 0, "total": 2} in progress
    explorer.undo()
    assert flat(doc) == flat(before)


def test_a_prompt_adds_a_sample_that_undo_removes_for_every_explorer(doc, explorer, browser):
    other = Browser(Explorer(doc))
    browser.request("prompt", **PROMPT)
    added = doc.samples[2]
    [(start, end)] = added.annotation_ranges("generated")
    assert (explorer.sample_id, explorer.selection, end - start) == ("prompt-1", [(start - 1, start)], 3)
    assert lens_positions(added) == list(range(end))
    assert other.part("samples")["total"] == 3
    explorer.undo()
    assert len(doc.samples) == other.part("samples")["total"] == 2
    explorer.redo()
    assert doc.samples[2] is added


def test_the_script_repeats_model_runs(doc):
    fresh = copy.deepcopy(doc)
    browser = Browser(Explorer(doc, model=SMALL_MODEL))
    browser.request("compute_lens", target=browser.place((1, 2), (4, 6)), every=2)
    assert list(doc.samples[0].get_extras("logit_lens")[1]) == ["layer_0", "layer_2", "layer_4", "layer_5"]
    browser.request("prompt", **PROMPT, every=4)
    browser.tag("x", (0, 1))
    browser.request("show", sample=browser.key(1), ranges=[])
    browser.request("compute_lens", target=browser.place())
    exec(browser.explorer.to_script(), {"doc": fresh})
    assert flat(fresh) == flat(doc)
    assert len(lens_positions(doc.samples[1])) == len(doc.samples[1].expanded().tokens)


def test_what_cannot_run_is_refused_and_changes_nothing(doc, model):
    foreign = cities()
    for source, options, reason in [
        (doc, {"model": model, "read_only": True}, "read-only"),
        (doc, {}, "has no model"),
        (foreign, {"model": model}, "does not have the tokens of"),
    ]:
        before, browser = copy.deepcopy(source), Browser(Explorer(source, **options))
        with pytest.raises(Refused, match=reason):
            browser.request("compute_lens", target=browser.place())
        with pytest.raises(Refused, match=reason):
            browser.request("prompt", **PROMPT)
        assert source == before


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model": "another"}, "Extra inputs"),
        ({"chat": True}, "no chat template"),
        ({"text": ""}, "must be some text"),
        ({"text": "word " * 3_000}, "tokens of context"),
    ],
)
def test_a_bad_prompt_is_refused(doc, browser, change, reason):
    with pytest.raises(Refused, match=reason):
        browser.request("prompt", **PROMPT | change)
    assert len(doc.samples) == 2


def test_an_interrupted_run_is_answered_and_changes_nothing(doc, model, browser, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(model, "activations", interrupt)
    with pytest.raises(Refused, match="interrupted"):
        browser.request("compute_lens", target=browser.place())
    assert lens_positions(doc.samples[0]) == []


def test_a_model_must_be_one_and_a_prompt_needs_a_document(doc, model):
    with pytest.raises(ValueError, match="not a int"):
        Explorer(doc, model=3)
    with pytest.raises(Refused, match="lone sample"):
        Browser(Explorer(doc.samples[0], model=model.model)).request("prompt", **PROMPT)


def test_naming_a_model_does_not_import_torch():
    code = "import sys, inif, inif_widget as w; w.Explorer(inif.example(), model='a'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "inif.editor.model" in modules
    assert "torch" not in modules


def test_a_model_alone_starts_a_document_that_can_be_saved(model, tmp_path):
    explorer = Explorer(model=model, save_to=tmp_path / "lesson.inif")
    Browser(explorer).request("prompt", **PROMPT)
    explorer.save()
    saved = Explorer(tmp_path / "lesson.inif")
    assert (saved.sample_id, saved.document.metadata.model.name) == ("prompt-1", SMALL_MODEL)
    with pytest.raises(ValueError, match="model="):
        Explorer()

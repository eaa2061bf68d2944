import copy
import subprocess
import sys

import pytest

from inif import InifDocument
from inif.analysis import add_logit_lens, load_model
from inif.converters.text import from_texts
from inif.samples.provenance import maker_of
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
    progress = [content["progress"] for content, _ in browser.received if content["type"] == "progress"]
    assert (progress[0]["task"], progress[-1]) == ("Computing the lens", None)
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

    monkeypatch.setattr(model, "part", interrupt)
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
    assert "inif.editor.edits.model_runs" in modules
    assert "torch" not in modules


def test_a_model_alone_starts_a_document_that_can_be_saved(model, tmp_path):
    explorer = Explorer(model=model, save_to=tmp_path / "lesson.inif")
    Browser(explorer).request("prompt", **PROMPT)
    explorer.save()
    saved = Explorer(tmp_path / "lesson.inif")
    assert (saved.sample_id, saved.document.metadata.model.name) == ("prompt-1", SMALL_MODEL)
    with pytest.raises(ValueError, match="model="):
        Explorer()


def test_runs_come_back_from_the_journal_with_their_maker_and_without_the_model(doc, model, tmp_path):
    doc.save(path := tmp_path / "run.inif")
    browser = Browser(explorer := Explorer(path, model=model))
    browser.request("compute_lens", target=browser.place((2, 4)))
    browser.request("prompt", **PROMPT)
    browser.tag("x", (0, 1))
    restored = Explorer(InifDocument.load(path))
    assert restored.document == explorer.document
    assert maker_of(restored.document.samples[0], "logit_lens").model == SMALL_MODEL
    restored.discard()
    assert flat(restored.document) == flat(doc)


def test_a_second_model_gets_a_key_of_its_own(doc, model, browser):
    browser.request("compute_lens", target=browser.place((2, 4)))
    first, other = doc.samples[0].get_extras("logit_lens").tolist(), copy.deepcopy(model.model)
    other.gpt_neox.layers[0].mlp.dense_4h_to_h.weight.data *= 2
    second = Browser(Explorer(doc, model=other))
    second.request("compute_lens", target=second.place((2, 6)))
    assert doc.samples[0].get_extras("logit_lens").tolist() == first
    assert second.part("lens")["names"] == ["logit_lens", "logit_lens_pythia_70m"]

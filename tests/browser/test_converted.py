"""Converted logs in the explorer."""

import pytest
from playwright.sync_api import expect

from inif.converters.evaleval import from_eval_json
from inif.converters.inspect_ai import from_eval_file, from_eval_log
from inif.converters.legacy import from_legacy_file
from inif.converters.text import from_texts
from tests.chat.chats import SMOL, tokenizer, with_template
from tests.converters.inspect_logs import in_thread, varied_log
from tests.converters.responses import chat_completion

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return varied_log(tmp_path_factory.mktemp("logs"))


@pytest.fixture
def show(notebook, tmp_path):
    def show(document, sample_id=None):
        path = tmp_path / "converted.inif"
        document.save(path)
        return notebook.show(
            f"Explorer(inif.InifDocument.load({str(path)!r}), sample_id={sample_id!r}, height=900)"
        )

    return show


def details_of(view):
    view.button("Details").click()
    return view.root.get_by_role("dialog")


def test_turns_show_and_reasoning_and_calls_fold(show, log):
    document = from_eval_log(log, with_template("qwen3"))
    view = show(document, "tools_epoch1")
    view.token(0).click()
    view.press("ControlOrMeta+End")
    expect(view.root.locator(".inif-role").last).to_contain_text("generated")
    expect(view.root.locator(".inif-role bdi")).to_contain_text(["tool", "tool", "assistant"])
    sample = document.get_sample("tools_epoch1")
    for label, tag in (("reasoning", "reasoning"), ("tool call divide", "tool_call")):
        fold = view.root.locator(".inif-fold", has_text=label).last
        inside = view.token(sample.annotation_positions(tag, expanded=True)[-1])
        was_open = fold.get_attribute("aria-expanded") == "true"
        expect(inside).to_have_count(int(was_open))
        fold.click()
        expect(inside).to_have_count(int(not was_open))


def test_text_that_the_template_dropped_can_be_read(show, log):
    view = show(from_eval_log(log, with_template("deepseekv3")), "tools_epoch1")
    turns = ["system", "user", "assistant", "tool", "tool", "assistant"]
    expect(view.root.locator(".inif-role > bdi:first-child")).to_contain_text(turns)
    expect(view.root.locator(".inif-role").nth(2)).to_contain_text("reasoning")
    details = details_of(view)
    expect(details).to_contain_text("Both need the tool.")


def test_scores_choices_and_errors_show(show, log):
    view = show(from_eval_log(log, tokenizer(SMOL)), "failure_epoch1")
    brief = view.root.get_by_role("list", name="Sample", exact=True)
    expect(view.root.get_by_label("This sample's error")).to_contain_text("the model is unavailable")
    view.root.get_by_role("option", name="choice_epoch1").click()
    expect(brief.get_by_role("listitem").filter(has_text="includes")).to_have_text("includescorrect")
    expect(details_of(view)).to_contain_text("whale")


def test_a_response_shows_its_own_tokens_and_what_is_not_known_of_them(show):
    view = show(from_texts([chat_completion("In", " Paris")]))
    expect(view.token(1)).to_have_text(" Paris")
    for words in ("ids are not the model's", "no prompt"):
        expect(view.root.get_by_role("note")).to_contain_text(words)


def test_every_file_of_other_programs_opens(notebook, show, shared_data):
    smol = tokenizer(SMOL)
    documents = [
        *(in_thread(from_eval_file, path, smol) for path in (shared_data / "inspect").iterdir()),
        *(from_eval_json(None, path, smol) for path in (shared_data / "eee").glob("*.jsonl")),
        *(from_legacy_file(path, smol) for path in (shared_data / "inif").glob("pypi-*")),
    ]
    assert len(documents) == 15
    for document in documents:
        view = show(document)
        if document.samples:
            expect(view.token(0)).to_have_text("<|im_start|>")
        expect(view.alert).to_have_count(0)
        notebook.clear()

import pytest

from inif import InifDocument
from inif_widget import Explorer
from tests.editor.page import Page
from tests.widget.browser import Browser
from tests.widget.documents import chats, cities, flat


def test_save_writes_to_the_opened_path_even_after_a_change_of_directory(doc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doc.save("doc.json")
    explorer = Explorer("doc.json")
    monkeypatch.chdir(tmp_path.parent)
    for name in "ab":
        Browser(explorer, name).tag(name, (0, 1))
        explorer.save()
    assert InifDocument.load(tmp_path / "doc.json") == explorer.document != doc


def test_a_file_that_changed_is_overwritten_only_on_request(doc, tmp_path):
    path = tmp_path / "doc.json"
    doc.save(path)
    explorer = Explorer(path)
    chats().save(path)
    with pytest.raises(FileExistsError, match="changed on disk"):
        explorer.save()
    assert InifDocument.load(path) == chats()
    explorer.save(overwrite=True)
    assert InifDocument.load(path) == doc


def test_save_without_a_path_says_how_to_give_one(explorer):
    with pytest.raises(ValueError, match="save_to="):
        explorer.save()


def test_a_lone_sample_is_saved_with_its_model_and_the_tokens_of_its_refs(tmp_path):
    doc = chats()
    Explorer(doc.samples[1], save_to=tmp_path / "one.json").save()
    saved = InifDocument.load(tmp_path / "one.json")
    assert (flat(saved).samples, saved.metadata) == ([flat(doc).samples[1]], doc.metadata)


def test_a_malformed_file_is_named(tmp_path):
    (tmp_path / "broken.json").write_text("{")
    with pytest.raises(ValueError, match=r"broken\.json"):
        Explorer(tmp_path / "broken.json")


@pytest.fixture
def path(tmp_path):
    chats().save(tmp_path / "work.inif.json")
    return tmp_path / "work.inif.json"


def after_a_colleagues_save(path):
    doc = InifDocument.load(path)
    chats().save(path)
    del doc.samples[0]
    return doc


def from_another_file(path):
    cities().save(raw := path.with_name("raw.inif"))
    return raw


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (from_another_file, "did not come from it"),
        (lambda path: InifDocument.load(path).samples[0], "this one sample"),
        (after_a_colleagues_save, "has changed on disk"),
    ],
)
def test_save_asks_before_it_replaces_other_work(path, source, reason):
    page = Page(source(path), path)
    for answer in (None, "cancel", "replace"):
        page.request("save", answer=answer)
        assert InifDocument.load(path) == chats()
    assert reason in page.part("saving")["conflict"]["reason"]
    assert page.request("save", answer="replace") == page.request("save") == "Saved work.inif.json"
    assert InifDocument.load(path) != chats()
    assert (page.part("saving")["saved"], page.part("saving")["conflict"]) == (True, None)


def test_leave_to_replace_ends_when_the_file_changes_again_and_a_copy_takes_over(path):
    page = Page(cities(), path)
    page.request("save")
    chats().save(path)
    page.request("save", answer="replace")
    assert page.part("saving")["conflict"]["copyName"] == "work-2.inif.json"
    page.request("save", answer="copy")
    page.tag("a", (0, 1))
    page.request("save")
    assert InifDocument.load(path.with_name("work-2.inif.json")) == page.document
    assert InifDocument.load(path) == chats()


def test_unsaved_is_true_across_views_and_for_changes_in_python(path):
    first, second = Page(path), Page(path)

    def state():
        first.after_python()
        second.after_python()
        assert first.part("saving") == second.part("saving")
        saving = second.part("saving")
        return saving["saved"], second.part("history")["unsaved"], saving["pythonChanged"]

    assert state() == (True, 0, False)
    first.tag("a", (2, 3))
    assert state() == (False, 1, False)
    second.request("undo")
    assert state() == (True, 0, False)
    metadata = first.document.samples[1].metadata
    metadata["note"] = 1
    assert state() == (False, 0, True)
    first.document.save(path)
    assert state() == (True, 0, False)
    first.document.save(path)
    metadata["note"] = 2
    assert state() == (False, 0, True)
    second.request("save")
    assert state() == (True, 0, False)
    path.unlink()
    assert state() == (False, 0, False)


def test_a_path_is_loaded_afresh_once_python_has_changed_its_document(path):
    first = Page(path)
    first.tag("a", (2, 3))
    del first.document.samples[1]
    second = Page(path)
    assert len(second.document.samples) == len(chats().samples)
    assert second.document.samples[0].annotation_ranges("a", expanded=True) == [(2, 3)]

import pytest

from inif import InifDocument
from inif_widget import Explorer
from tests.widget.browser import Browser
from tests.widget.documents import chats, flat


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

"""Unsaved edits come back exactly once, and only where they belong."""

import errno
import gc
import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

import inif
from inif import InifDocument
from inif.editor.saving import journal
from inif.editor.saving.journal import journals_beside
from tests.editor.page import Page
from tests.widget.documents import cities, document_of, sample_of


@pytest.fixture
def path(tmp_path):
    cities().save(tmp_path / "run.inif")
    return tmp_path / "run.inif"


def after_a_crash(path):
    """A copy of the folder as it is now, which no editor has open."""
    copy = path.parent.with_name(f"{path.parent.name}-{os.urandom(4).hex()}")
    return shutil.copytree(path.parent, copy) / path.name


def edit_in_every_way(page):
    key = page.key(0)
    page.tag("a", (0, 3))
    page.request("set_metadata", sample=key, name="a", text='{"sure": NaN}')
    page.request("rename_tag", sample=None, name="a", to="b")
    page.request("untag", target=page.place((1, 2)), names=["b"])
    page.request("set_extra", target=page.place((2, 5)), key="logprob", type="json", text="[1, 1.0]")
    page.request("remove_extra", target=page.place((6, 8)), key="logprob")
    for _ in range(3):
        page.request("add_span", target=page.place((1, 3)), name="twin")
    page.request("delete_span", sample=key, key=page.part("annotations")["spans"][0]["key"])
    page.search("Paris")
    page.request("tag", target=page.ticked([[key, 6]]), name="city")
    page.tag("undone", (0, 1))
    page.request("undo")


def names(page):
    return [tag.name for tag in page.document.samples[0].annotations]


def test_every_kind_of_edit_comes_back_with_its_undo_and_script(path):
    first = Page(path)
    edit_in_every_way(first)
    second = Page(after_a_crash(path))
    assert second.document == first.document != cities()
    assert (second.part("saving")["restored"], second.part("saving")["saved"]) == (11, False)
    assert second.editor.script() == first.editor.script()
    second.request("discard")
    assert (second.document, second.part("saving")["saved"]) == (cities(), True)
    assert os.listdir(second.editor.unsaved.path.parent) == ["run.inif"]


def test_an_edit_is_in_the_journal_before_it_is_confirmed_and_save_clears_it(path):
    page, seen = Page(path), []
    page.connection._send = lambda *_: seen.append(journals_beside(path)[0].read_text().count("\n"))
    page.start("tag", target=page.place((0, 1)), name="a")
    assert set(seen) == {2}
    page.connection._send = page._take
    page.request("save")
    assert os.listdir(path.parent) == ["run.inif"]


def test_the_undoing_of_a_saved_edit_comes_back(path):
    page = Page(path)
    page.request("add_span", target=page.place((1, 3)), name="s")
    page.request("save")
    page.request("undo")
    page.tag("a", (0, 1))
    again = Page(after_a_crash(path))
    assert again.document == page.document
    replayed = InifDocument.load(path)
    exec(again.editor.script(), {"doc": replayed})
    assert replayed == page.document
    page.request("discard")
    assert page.document == InifDocument.load(path)


@pytest.mark.parametrize("opening", ["path", "save_to", "load", "same document", "no file"])
def test_a_cell_that_is_run_again_has_the_edits_once(path, opening):
    loaded, other = InifDocument.load(path), path.with_name("tagged.inif")
    cell = {
        "path": lambda: Page(path),
        "save_to": lambda: Page(path, other),
        "load": lambda: Page(InifDocument.load(path)),
        "same document": lambda: Page(loaded),
        "no file": lambda: Page(cities(), other),
    }[opening]
    earlier = []
    for run in range(4):
        page = cell()
        assert [span.name for span in page.document.samples[0].spans] == ["s"] * run
        assert (page.part("history")["unsaved"], page.part("saving")["kept"]) == (run, [])
        assert page.part("saving")["restored"] == (0 if opening == "same document" else run)
        page.request("add_span", target=page.place((1, 3)), name="s")
        # The old explorer may linger, or may be gone.
        earlier = [page] * (run % 2)
        del page
        gc.collect()
    assert earlier
    assert len(list(path.parent.glob("*.journal"))) == 1


def test_an_explorer_says_so_when_a_later_document_takes_over_its_file(path):
    earlier = Page(InifDocument.load(path))
    earlier.tag("a", (0, 3))
    twin = Page(earlier.document)
    earlier.after_python()
    assert earlier.part("saving")["kept"] == twin.part("saving")["kept"] == []

    later = Page(InifDocument.load(path))
    earlier.after_python()
    assert [(it["name"], it["state"]) for it in earlier.part("saving")["kept"]] == [("run.inif", "reopened")]
    assert (later.part("saving")["kept"], later.part("saving")["restored"]) == ([], 1)

    earlier.request("settle_journal", name="run.inif", action="hide")
    assert earlier.part("saving")["kept"] == []
    assert path.exists()


def test_saving_from_python_clears_the_journal_even_with_no_editor_open(path):
    doc = InifDocument.load(path)
    Page(doc).tag("a", (0, 1))
    gc.collect()
    doc.save(path)
    again = Page(InifDocument.load(path))
    assert (names(again), again.part("saving")["kept"], journals_beside(path)) == (["a"], [], [])


def test_a_backup_from_python_leaves_the_opened_file_unsaved(path):
    page = Page(path)
    page.tag("a", (0, 1))
    page.document.save(path.with_name("backup.inif"))
    page.after_python()
    assert names(Page(after_a_crash(path))) == ["a"]


def test_edits_that_need_a_change_from_python_wait_for_it(path):
    def in_python(doc):
        doc.samples[0].annotate("guess", [(0, 5)])

    page = Page(path)
    page.tag("before", (0, 1))
    in_python(page.document)
    page.request("untag", target=page.place((1, 2)), names=["guess"])
    page.tag("after", (0, 1))
    again = Page(after_a_crash(path))
    [kept] = again.part("saving")["kept"]
    assert (names(again), kept["edits"]) == (["before", "after"], 1)
    in_python(again.document)
    again.request("settle_journal", name=kept["name"], action="apply")
    assert again.document.samples[0].annotation_ranges("guess") == [(0, 1), (2, 5)]
    assert again.part("saving")["kept"] == []


def test_a_journal_of_a_file_that_has_changed_is_kept_and_never_lands_on_other_tokens(path):
    Page(path).tag("a", (1, 2))
    path, other = after_a_crash(path), cities()
    other.samples[0].tokens.insert(5, other.samples[1].tokens[0].model_copy())
    other.save(path)
    page = Page(path)
    [kept] = page.part("saving")["kept"]
    assert (kept["edits"], kept["reason"]) == (1, "run.inif has changed since")
    page.request("settle_journal", name=kept["name"], action="apply")
    assert page.document == other
    assert page.part("saving")["kept"][0]["reason"] == "sample 'eiffel' has other tokens"
    page.tag("b", (0, 1))
    page.request("save")
    assert [it.name for it in journals_beside(path)] == [kept["name"]]
    page.request("settle_journal", name=kept["name"], action="delete")
    assert journals_beside(path) == []


def test_a_crash_between_saving_and_clearing_adds_nothing_twice(path):
    page = Page(path)
    edit_in_every_way(page)
    crashed = after_a_crash(path)
    page.document.model_copy().save(crashed)
    assert Page(crashed).document == page.document


def test_samples_with_the_same_id_get_their_own_edits(tmp_path):
    document_of(sample_of("q", "a b"), sample_of("q", "a b")).save(path := tmp_path / "q.json")
    page = Page(path)
    page.request("show", sample=page.key(1), ranges=[])
    page.tag("a", (0, 1))
    assert [len(it.annotations) for it in Page(after_a_crash(path)).document.samples] == [0, 1]


def test_a_journal_cut_anywhere_gives_its_whole_lines(path):
    page = Page(path)
    for name in "ab":
        page.tag(name, (0, 1))
    whole = journals_beside(path)[0].read_bytes()
    for size in range(0, len(whole) + 1, 23):
        [cut] = journals_beside(crashed := after_a_crash(path))
        cut.write_bytes(whole[:size])
        again = Page(crashed)
        assert names(again) == ["a", "b"][: max(0, whole[:size].count(b"\n") - 1)]
        assert again.part("saving")["kept"] == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"version":1', '"version":2', "newer inif"),
        ('"kind"', "kind", "damaged"),
        ('"Retag"', '"os.system"', "damaged"),
        ('"verb":"tag"', '"verb":"save"', "damaged"),
        ("[[6,7]", "[[6,7000000000000]", "outside"),
    ],
)
def test_a_journal_that_cannot_be_used_is_kept_and_reported(path, old, new, reason):
    page = Page(path)
    page.search("Paris")
    page.request("tag", target=page.ticked(), name="city")
    [left] = journals_beside(crashed := after_a_crash(path))
    assert old in left.read_text()
    left.write_text(text := left.read_text().replace(old, new))
    again = Page(crashed)
    assert reason in again.part("saving")["kept"][0]["reason"]
    assert (again.document, left.read_text()) == (cities(), text)


def test_no_text_in_a_journal_becomes_code_in_the_script(path):
    page = Page(path)
    page.search("Paris")
    page.request("tag", target=page.ticked(), name="city")
    [left] = journals_beside(crashed := after_a_crash(path))
    header, edit = map(json.loads, left.read_text().splitlines())
    trap = '")\nraise SystemExit("'
    edit["description"] = edit["calls"][0]["find"]["text"] = trap
    edit["calls"][0]["arguments"] = json.dumps([trap])
    left.write_text(f"{json.dumps(header)}\n{json.dumps(edit)}\n")
    script = Page(crashed).editor.script()
    assert "SystemExit" in script
    exec(script, {"doc": cities()})


def test_two_processes_keep_their_own_edits_and_both_come_back(path):
    code = (
        "import sys; from tests.editor.page import Page; page = Page(sys.argv[1]);"
        "page.tag('theirs', (0, 1)); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        page = Page(path)
        assert (names(page), page.part("saving")["kept"][0]["state"]) == ([], "open")
        page.tag("ours", (0, 1))
        other.kill()
    assert names(Page(InifDocument.load(path))) == ["theirs", "ours"]


def test_a_full_disk_is_reported_and_the_journal_catches_up(path):
    page = Page(path)
    page.tag("a", (0, 1))
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (journals_beside(path)[0].stat().st_size + 20, limits[1]))
    try:
        page.tag("b", (0, 1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert page.part("saving")["journalError"] == os.strerror(errno.EFBIG)
    assert names(Page(after_a_crash(path))) == ["a"]
    page.tag("c", (0, 1))
    assert page.part("saving")["journalError"] is None
    assert names(Page(after_a_crash(path))) == ["a", "b", "c"]


def test_a_read_only_folder_is_reported_and_editing_goes_on(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    # Permissions would not stop a test that runs as root.
    monkeypatch.setattr(journal, "claimed", refuse)
    page = Page(path)
    page.tag("a", (0, 1))
    assert (names(page), page.part("saving")["journalError"]) == (["a"], os.strerror(errno.EROFS))


def test_a_journal_is_as_private_as_its_file_and_a_read_only_view_leaves_it_alone(path):
    path.chmod(0o600)
    Page(path).tag("a", (0, 1))
    [left] = journals_beside(crashed := after_a_crash(path))
    assert left.stat().st_mode & 0o777 == 0o600
    assert names(Page(crashed, read_only=True)) == []
    assert names(Page(crashed)) == ["a"]


def test_the_journal_of_a_read_only_file_has_its_readers_and_can_be_rewritten(tmp_path):
    inif.example().save(path := tmp_path / "locked.inif")
    path.chmod(0o440)
    page = Page(path)
    page.tag("mine", (70, 71))
    [journal] = tmp_path.glob("*.journal")
    assert journal.stat().st_mode & 0o777 == 0o640

"""A page to label in and hand back, from the first screen to the class's agreement."""

import json

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

import inif
from benchmarks.app_server import inif_open
from benchmarks.lab import View
from inif import cli
from inif.analysis import agreement
from tests.browser.test_page import serious_violations
from tests.widget.documents import chats, document_of, sample_of

NAMES = {"1": "plan", "2": "check", "ArrowDown": "(none)"}
NO_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError") } })"""


@pytest.fixture
def doc():
    doc = document_of(*(sample_of(name, f"One {name}. Three four. Five six. Seven up.") for name in "abc"))
    doc.codebook = {"plan": "Says what is next", "check": "Tests a step"}
    return doc


@pytest.fixture
def homework(doc, tmp_path):
    doc.save_html(path := tmp_path / "homework.html", collect=True)
    return path


def start(page, name, path=None):
    if path:
        page.goto(path.as_uri())
    page.get_by_role("textbox", name="Your name").fill(name)
    page.keyboard.press("Enter")
    return labelling(page)


def labelling(page):
    view = View(page.locator(".inif-explorer:not(.inif-welcome)"))
    expect(view.text).to_be_focused()
    return view


def chips(view):
    return view.root.locator(".inif-unit .inif-chip")


def download(view, folder):
    with view.page.expect_download() as started:
        view.button("Download my labels").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_two_people_hand_in_files_that_merge_with_the_right_agreement(page, doc, tmp_path, opened):
    doc.save(source := tmp_path / "study.inif")
    cli.main(["view", str(source), "--collect", "-o", str(path := tmp_path / "homework.html")])
    keys = {
        "first": [["1", "1", "2", "2"], ["1", "ArrowDown", "2", "1"], ["2", "2", "1", "1"]],
        "zweite Ü": [["1", "2", "2", "2"], ["1", "1", "2", "ArrowDown"], ["2", "2", "1", "2"]],
    }
    page.goto(path.as_uri())
    files = []
    for name, samples in keys.items():
        view = start(page, f" {name} ")
        expect(chips(view)).to_have_count(0)
        for own in samples:
            view.press(*own, "d")
        files.append(download(view, tmp_path))
        view.button("Not you?").click()
    assert [it.name for it in files] == ["homework-first.labels.json", "homework-zweite-Ü.labels.json"]

    cli.main(["merge", str(source), *map(str, files), "-o", str(tmp_path / "class.inif")])
    merged = inif.InifDocument.load(tmp_path / "class.inif")
    kappa = cohen_kappa_score(*([NAMES[key] for own in it for key in own] for it in keys.values()))
    result = agreement(merged)
    assert (result.authors, result.n_units, result.n_disputed) == (list(keys), 12, 4)
    assert result.kappa() == pytest.approx(kappa)
    assert [sample.finished_by for sample in merged.samples] == [list(keys)] * 3

    doc.import_spans(files[0])
    assert doc.find_spans("check").texts == merged.find_spans("check", by="first").texts
    doc.samples[1].tokens[0].token = "Won"
    with pytest.raises(ValueError, match="made on other tokens"):
        inif.merge([doc, files[1]])

    shown = opened(merged, agreement=result)
    expect(shown.root.get_by_role("list", name="Cohen's kappa")).to_contain_text(f"κ {kappa:.2f}")
    expect(shown.root.locator(".inif-dispute b")).to_have_text(
        [it.strip() for it in result.disagreements.texts]
    )
    shown.root.get_by_title("List where first gave plan and zweite Ü gave check").click()
    expect(shown.root.locator(".inif-dispute")).to_have_count(2)
    shown.root.locator(".inif-dispute").last.click()
    expect(shown.root.locator(".inif-selected-count")).to_contain_text("[9, 12)")


def test_work_outlasts_a_reload_and_stays_with_its_page_and_person(page, doc, homework, tmp_path):
    view = start(page, "first", homework)
    view.press("1", "2", "d", "2", "m")
    view.enter("a doubt")
    view.press("ArrowDown", "1", "1", "ControlOrMeta+z", "ControlOrMeta+z", "ControlOrMeta+y")
    expect(chips(view)).to_have_text(["check", "plan"])
    page.reload()
    view = labelling(page)
    expect(view.root.locator(".inif-selected-count")).to_have_text("Sentence 3 of 4")
    expect(view.root.locator(".inif-tally")).to_have_text(["2 / 4", "2 / 4", "0 / 4"])
    expect(view.root.locator(".inif-hand-in output")).to_contain_text(
        "4 labels kept in this browser · not yet"
    )
    assert not serious_violations(view)
    handed = json.loads(download(view, tmp_path).read_text())
    assert [(it["id"], it["finished"]) for it in handed["samples"]] == [("a", True), ("b", False)]
    assert handed["samples"][1]["spans"][0]["metadata"]["note"] == "a doubt"

    other = page.context.new_page()
    other.goto(homework.as_uri())
    other.get_by_role("button", name="Go on as first").click()
    labelling(other).press("2")
    expect(chips(view)).to_have_text(["check", "plan", "check"])

    doc.save_html(again := tmp_path / "second-reading.html", collect=True)
    expect(chips(start(other, "first", again))).to_have_count(0)


def test_without_storage_it_says_so_and_goes_on_from_a_downloaded_file(page, doc, homework, tmp_path):
    page.add_init_script(NO_STORAGE)
    view = start(page, "first", homework)
    expect(view.root.locator(".inif-hand-in output")).to_contain_text("not keeping your work")
    view.press("1", "2")
    handed = download(view, tmp_path)
    page.reload()
    (wrong := tmp_path / "wrong.json").write_text(handed.read_text().replace('"id":"a"', '"id":"b"'))
    page.locator("input[type=file]").set_input_files(wrong)
    expect(page.get_by_role("alert")).to_contain_text("a text that this page lacks")
    page.locator("input[type=file]").set_input_files(handed)
    expect(chips(labelling(page))).to_have_text(["plan", "check"])
    with pytest.warns(UserWarning, match="later.* replaces"):
        inif.merge([doc, download(view, tmp_path / "later"), handed])


def test_agreement_is_of_the_part_that_was_asked_and_of_each_persons_latest_file(page, browser, tmp_path):
    inif.example().save(source := tmp_path / "study.inif")
    (codes := tmp_path / "codes.csv").write_text("name\nplan\ncheck\n")
    path = tmp_path / "homework.html"
    cli.main(["view", str(source), "--collect", f"--codebook={codes}", "--within=generated", f"-o{path}"])
    keys, files = {"first": "112211", "second": "211221"}, []
    page.goto(path.as_uri())
    for name, own in keys.items():
        view = start(page, name)
        view.press("2" if own[0] == "1" else "1")
        files.append(download(view, tmp_path / "early"))
        page.reload()
        labelling(page).root.get_by_role("option", name="eiffel-tower").click()
        view.press("Enter", *"d".join(own), "d")
        files.append(download(view, tmp_path))
        view.button("Not you?").click()

    with pytest.warns(UserWarning, match="only each author's latest file counts"):
        merged = inif.merge([source, *files])
    assert list(merged.codebook) == ["plan", "check"]
    result = agreement(merged)
    assert (result.n_units, result.kappa()) == (
        6,
        pytest.approx(cohen_kappa_score(*map(list, keys.values()))),
    )
    merged.save(tmp_path / "class.inif")
    with inif_open(tmp_path, "class.inif") as server, browser.new_page() as elsewhere:
        elsewhere.goto(server.address)
        elsewhere.get_by_role("tab", name="Agreement").click()
        expect(elsewhere.get_by_text("6 sentences, 50% the same")).to_be_visible()

        with inif_open(tmp_path, "class.inif", "--by=adjudicator") as review:
            elsewhere.goto(review.address)
            expect(elsewhere.get_by_text("Sentence 1 of 1")).to_be_visible()

        namesake = start(elsewhere, "First", path)
        namesake.press("2")
        with pytest.raises(ValueError, match="are both by 'First'"):
            inif.merge([source, files[1], download(namesake, tmp_path / "namesake")])


def test_only_labels_of_the_codebook_can_be_edited_and_they_land_past_shared_runs(page, tmp_path):
    doc = chats()
    doc.codebook = {"plan": "", "check": ""}
    doc.save_html(path := tmp_path / "words.html", collect=True, unit="word", within="reasoning")
    view = start(page, "first", path)
    view.press("1", "v")
    view.drag(17, 19)
    view.press("t", "e", "s", "a", "2")
    expect(view.root.get_by_role("toolbar", name="Selection")).to_have_count(0)
    expect(view.button("Add an extra")).to_have_count(0)
    view.button("Edit span check").click()
    for box, text, refusal in [("Span name", "other", "The labels are"), ("Span metadata", "[]", "JSON")]:
        view.root.get_by_role("textbox", name=box).fill(text)
        view.press("Enter")
        expect(view.alert).to_contain_text(refusal)
    for box, text in [("Span metadata", '{"sure": true}'), ("Span end", "21")]:
        view.root.get_by_role("textbox", name=box).fill(text)
        view.press("Enter")
    merged = inif.merge([doc, download(view, tmp_path)])
    assert merged.find_spans("plan").texts + merged.find_spans("check").texts == ["Hmm", " It lies on the"]
    assert merged.samples[0].spans[-1].metadata["sure"] is True

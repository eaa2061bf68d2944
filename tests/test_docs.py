"""Each page is followed from top to bottom in an empty folder, and its text checked against the results."""

import contextlib
import gzip
import io
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import inspect_ai
import ipywidgets
import pytest
from inspect_ai.model import get_model
from inspect_ai.scorer import match

from inif import InifDocument, cli
from inif.analysis import AnalysisStore, compare
from inif.converters.text import from_texts
from tests.chat.chats import GPT2, SMOL, tokenizer
from tests.converters import inspect_logs
from tests.converters.records import AGGREGATE, instance, legacy_document, write_lines
from tests.widget.browser import Browser

ROOT = Path(__file__).parent.parent
PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}

each_page = pytest.mark.parametrize("name", PAGES)


def blocks_of(name):
    """The language, the text and the number of lines above, for each fenced block."""
    page = PAGES[name].read_text("utf-8")
    fenced = re.finditer(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return [(block[1], block[2], page.count("\n", 0, block.start(2))) for block in fenced]


def commands_in(text):
    return [shlex.split(line, comments=True)[1:] for line in text.splitlines() if line.startswith("inif ")]


def follow(name, *, by_hand=None, **names):
    """Run a page's Python and `inif` commands, and give its variables.

    `names` are those that it leaves to the reader. `by_hand` acts for the reader before a `>>>` block.
    """
    for language, text, lines_above in blocks_of(name):
        if language == "python" and text.startswith(">>> "):
            code, _, shown = text.removeprefix(">>> ").partition("\n")
            by_hand(SimpleNamespace(**names))
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            assert printed.getvalue().strip() == shown.strip()
        elif language == "python":
            exec(compile("\n" * lines_above + text, PAGES[name], "exec"), names)
        else:
            for command in commands_in(text):
                assert cli.main(command) == 0, command
    return SimpleNamespace(**names)


def text_in(source, tag):
    return "".join(source.find(within=tag).texts)


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    ipywidgets.Widget.close_all()


@pytest.fixture
def log():
    """`logs/run.eval`, of a scripted model that answers 4 to everything."""
    sums = [inspect_ai.dataset.Sample(f"2 + {n}?", target=str(2 + n), id=f"plus {n}") for n in (2, 3)]
    model = get_model(f"mockllm/{GPT2}", custom_outputs=lambda *_: inspect_logs.reply("4"))
    log = inspect_logs.run(inspect_ai.Task(sums, scorer=match()), model, "logs")
    next(Path("logs").glob("*.eval")).rename("logs/run.eval")
    return log


@each_page
def test_a_page_with_code_has_a_test(name):
    has_code = any(language == "python" or commands_in(text) for language, text, _ in blocks_of(name))
    assert not has_code or f"test_{name.lower().replace('-', '_')}" in globals()


@each_page
def test_links_lead_to_files_and_headings_that_exist(name):
    page = PAGES[name]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = PAGES["README"].read_text("utf-8")
    assert set(re.findall(r"\(docs/([\w-]+)\.md\)", readme)) >= set(PAGES) - {"README"}


def test_readme():
    page = follow("README")
    assert text_in(page.doc.samples[0], "number") == "1889330"
    assert "<html" in Path("numbers.html").read_text("utf-8")


def test_python():
    page = follow("python")
    assert text_in(page.doc.samples[0], "number") == "1889330"
    assert text_in(page.doc.samples[0], "last word") == " Italy"
    assert [sample.id for sample in page.wrong] == ["kinkaku-ji", "atomium"]
    assert page.table.num_rows == sum(len(sample.get_expanded_tokens()) for sample in page.doc.samples)
    assert (page.kremlin.id, len(page.lengths)) == ("kremlin", 12)


def test_explorer():
    def edit(page):
        browser = Browser(page.w)
        [(_, start, end)] = page.w.sample.find("Eiffel Tower", within="user")
        browser.tag("subject", (start, end))
        _, second = browser.search(r"\d+ m", "regex")["rows"]
        browser.request("tag", target=browser.ticked([[second["sample"], second["start"]]]), name="height")

    page = follow("explorer", by_hand=edit)
    assert text_in(page.doc, "height") == "330 m"
    assert page.doc.find(within="unsure")


def test_logit_lens():
    page = follow("logit-lens")
    paris = page.from_texts(["The Eiffel Tower is located in the city of Paris"], page.model.tokenizer)
    page.add_logit_lens(paris, page.model)
    assert paris.find(where='lens.top(11) == " Paris"').texts == [" of"]
    rows = compare(page.doc, "lens.correct", within="place", verdict=True, predicting=True)
    assert {(row["group"], row["n_samples"]) for row in rows} == {("pass", 10), ("fail", 2)}
    assert [row["mean"] for row in page.wordy] == [1, 0.4]
    assert [row["token"] for row in page.depths] == page.doc.find(within="place").texts


def test_store():
    page = follow("store")
    assert text_in(page.doc, "place") == "Paris France Rome Italy China"
    assert page.fired[page.strongest].max() == page.fired.peaks().max() > 0
    along = page.places.values[0] @ page.direction
    assert page.probed.array("placeness", 0)[0] == pytest.approx(along, rel=1e-3)
    assert AnalysisStore("spread.store").sample_ids == page.own.sample_ids == page.store.sample_ids


def test_graphs():
    page = follow("graphs")
    assert text_in(page.doc, "subject") == " cat"
    assert {"pets", "resting"} <= {page.graph.nodes.labels[source] for source in page.pruned.sources}
    assert page.store[0]["graph"] == page.graph


def test_sharing():
    page = follow("sharing")
    assert [sample.id for sample in page.failed.samples] == ["kinkaku-ji", "atomium"]
    assert "<title>Where are the landmarks?</title>" in Path("landmarks.html").read_text("utf-8")
    assert page.failed.render_html() in Path("lesson.html").read_text("utf-8")


def test_text_and_chats():
    page = follow("text-and-chats")
    saved = InifDocument.load("chats.inif.json")
    assert [sample.id for sample in saved.samples] == ["sample_0", "sample_1"]
    assert text_in(saved, "assistant") == text_in(page.doc, "assistant") == "Paris."
    assert page.output.shape[1] == page.inputs["input_ids"].shape[1] + 8


@pytest.mark.usefixtures("log")
def test_command_line():
    [records] = [text for language, text, _ in blocks_of("text-and-chats") if language == "json"]
    Path("chats.jsonl").write_text(records, "utf-8")
    from_texts(["A plain text."], tokenizer(GPT2)).save("run.inif")
    follow("command-line")
    first, second = InifDocument.load("chats.inif.json").samples
    assert (first.id, first.metadata["topic"], second.target) == ("q1", "demo", "Hello")
    assert len(InifDocument.load("traces/run.inif.json").samples) == 2
    assert AnalysisStore("run.store").array("hidden_states", 0).shape == (4, 2, 768)


def test_inspect(log):
    with pytest.warns(UserWarning, match="plain"):  # GPT-2 has no chat template.
        page = follow("inspect", log=log)
    assert [sample.id for sample in page.wrong] == ["plus 3"]
    assert page.doc.metadata.extra["tokenizer"]["name"] == SMOL
    assert text_in(InifDocument.load("run.inif.json"), "generated") == " 4 4"


def test_every_eval_ever():
    records = [instance(sample_id=str(number)) for number in range(101)]
    write_lines(Path("run_samples.jsonl"), records[:2])
    Path("run.json").write_text(json.dumps(AGGREGATE))
    # datasets takes a folder of this name in place of the one on the Hub.
    dataset = Path("evaleval/EEE_datastore")
    dataset.mkdir(parents=True)
    write_lines(dataset / "colours.jsonl", records)
    config = {"config_name": "colours", "data_files": [{"split": "samples", "path": "colours.jsonl"}]}
    (dataset / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
    page = follow("every-eval-ever", records=records[:2], aggregate=AGGREGATE, config="colours")
    assert len(page.doc.samples) == 100
    assert InifDocument.load("run_samples.inif.json").metadata.source_eval.framework == "evaleval"


def test_legacy_files():
    Path("old.inif").write_bytes(gzip.compress(json.dumps(legacy_document(tokenizer(SMOL))).encode()))
    with pytest.warns(UserWarning, match="approximate"):
        page = follow("legacy-files")
    assert text_in(page.doc, "time") == " today again"
    assert InifDocument.load("new.inif").samples == page.doc.samples

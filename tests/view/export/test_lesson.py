"""What a lesson and a page to label in hold, and what they refuse."""

import json

import pytest

import inif
from inif import Text, cli
from inif.analysis import AttributionGraph, agreement, compare, write_graphs
from inif.view import EXPORT_BUNDLE
from inif_widget import Explorer
from tests.analysis.graph.graphs import neuronpedia_file
from tests.lens.made_up import add_lens, store_of
from tests.view.export.test_page import data_in, page_in, strings_in
from tests.widget.browser import Browser
from tests.widget.documents import chats, cities
from tests.widget.stores import city_store

CODEBOOK = {"plan": "Says what is next", "generated": "A model wrote it"}


@pytest.fixture
def graph(tmp_path):
    (path := tmp_path / "cat.json").write_text(json.dumps(neuronpedia_file()))
    return AttributionGraph.from_neuronpedia(path)


def labelled():
    doc = cities()
    doc.codebook = CODEBOOK
    doc.sentences().add_spans("plan", by="first")
    doc.sentences()[1:].add_spans("plan", by="second")
    return doc


def test_a_page_to_label_in_is_the_same_whatever_the_document_knows_of_its_samples():
    bare, knowing = chats(), chats()
    bare.codebook = knowing.codebook = CODEBOOK
    knowing.metadata.model.name = "telling"
    knowing.metadata.extra["key"] = "telling"
    knowing.sentences(within="reasoning").add_spans("plan", by="judge", note="telling")
    knowing.find("Lima").add_spans("plan", status="suggested")
    knowing.find("Hmm").tag("hedge"), knowing.find("Lima").tag("generated")
    knowing.find("Wait").set_extra("probe", 0.9)
    for sample in knowing.samples:
        sample.scores, sample.target, sample.error = [{"scorer": "exact", "value": 1}], "Lima", "telling"
        sample.references, sample.choices = ["Lima"], ["Lima", "Cusco"]
        sample.metadata["condition"] = "telling"
        sample.texts.append(Text(name="user_9", value="telling"))
        sample.texts[2].children.append(Text(name="grader", value="telling"))
        sample.get_annotation("reasoning").metadata["verdict"] = "telling"
        sample.finish("judge")
    page = knowing.render_html(collect=True)
    assert page == bare.render_html(collect=True)
    assert strings_in(page) == strings_in(bare.render_html())
    assert page_in(page, 0)["messages"] == page_in(bare.render_html(), 0)["messages"]
    shown = data_in(knowing.render_html(collect=True, columns=["probe"]))
    assert [it["key"] for it in shown["heatMaps"]] == ["probe"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"collect": True, "within": "plann"}, "did you mean 'plan'"),
        ({"collect": True, "within": "absent"}, "no sentence to label within 'absent'"),
        ({"collect": True, "unit": "line"}, "line"),
        ({"unit": "word"}, "need collect=True"),
        ({"notes": {"eifel": "?"}}, "a note for 'eifel', and the samples are 'eiffel'"),
        ({"notes": {"eiffel": 1}}, "must be text"),
        ({"notes": ["text"]}, "must map the ids"),
        ({"columns": ["logprb"]}, "did you mean 'logprob'"),
        ({"charts": {"A": [1]}}, "must be a result of compare"),
        ({"store": "run.store"}, "must be an AnalysisStore"),
        ({"graph": "graph.json"}, "must be an AttributionGraph"),
        ({"agreement": True}, "must be a result of agreement"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        labelled().render_html(**options)


def test_what_would_mislead_or_could_not_be_handed_in_is_refused(graph):
    doc = labelled()
    with pytest.raises(TypeError, match="no argument 'note'"):
        doc.show(note={})
    with pytest.raises(ValueError, match="no codebook"):
        cities().render_html(collect=True)
    with pytest.raises(ValueError, match="give the others' labels away"):
        doc.render_html(collect=True, agreement=agreement(doc))
    with pytest.raises(ValueError, match="measured on other samples"):
        doc.render_html(agreement=agreement(labelled()))
    with pytest.raises(ValueError, match="no sample begins with the graph's prompt"):
        doc.render_html(graph=graph)
    doc.samples.append(doc.samples[0].model_copy(deep=True))
    with pytest.raises(ValueError, match="2 samples have the id 'eiffel' and the same tokens"):
        doc.render_html(collect=True)


def test_a_plain_export_has_none_of_a_lesson():
    page = labelled().render_html(color_by="abs(logprob)")
    assert EXPORT_BUNDLE.read_text("utf-8") in page
    assert "lesson" not in data_in(page)


def test_agreement_is_that_of_the_spans_in_the_page():
    doc = labelled()
    before = agreement(doc)
    doc.sentences()[:1].add_spans("plan", by="second")
    measured = data_in(doc.render_html(agreement=before))["lesson"]["agreement"]["disputes"]["measurement"]
    assert (before.observed, measured["observed"]) == (0.75, 1)


def test_each_control_of_a_column_offers_what_was_named(tmp_path, monkeypatch):
    doc = cities()
    store = city_store(doc, tmp_path / "store")
    data = data_in(doc.render_html(store=store, columns=["loss", "states", 'latents("early", 7)', "near(2)"]))
    assert {it["key"] for it in data["heatMaps"]} == {
        *("logprob", "store.loss", "prev(store.loss)", 'store.latents("early", 7)', "store.near(2)"),
        *('store.states(0, "norm")', 'store.states(1, "norm")'),
    }
    offered = {
        it["name"]: [axis["labels"] + axis["summaries"] for axis in it["axes"]]
        for it in data["lesson"]["views"]
    }
    assert offered == {"loss": [], "states": [[0, 1], ["norm"]], "latents": [["early"], [7]]}
    monkeypatch.setattr("inif.view.export.chosen_values._MAX_VALUES", 50)
    with pytest.raises(ValueError, match="2 slices of states with 54 values are too much for a page"):
        doc.render_html(store=store, columns=["states"])


def test_a_stored_lens_is_exported_as_the_same_lens_in_the_document_is(tmp_path):
    doc = cities()
    for sample in doc.samples:
        add_lens(sample, "logit_lens"), add_lens(sample, "tuned")
    store = store_of(doc, tmp_path / "store", "logit_lens", "tuned")
    stored, own = data_in(cities().render_html(store=store)), data_in(doc.render_html())
    assert list(stored["lenses"]) == ["logit_lens", "tuned"]
    for name in ("lenses", "heatMaps"):
        assert json.dumps(stored[name]) == json.dumps(own[name])


def test_the_graphs_of_a_store_go_with_their_samples(graph, tmp_path):
    doc = cities()
    doc.samples.append(graph.to_sample())
    store = write_graphs(tmp_path / "graphs", [(doc.samples[3], graph)])
    graphs = data_in(doc.render_html(store=store))["lesson"]["graphs"]
    assert list(graphs) == ["3"]
    assert graphs["3"]["60"] == Browser(Explorer(graph)).request("graph", sample=0, threshold=0.6)


def test_an_explorer_exports_what_it_shows(tmp_path):
    doc, path = labelled(), tmp_path / "page.html"
    explorer = Explorer(
        doc, store=city_store(doc, tmp_path / "store"), sample_id="louvre", color_by="norm(5)"
    )
    explorer.selection = [(2, 4)]
    page = Browser(explorer)
    groups = page.request(
        "groups", value="logprob", tags=None, score=None, verdict=True, within=None, predicting=False
    )
    disputes = page.request("disputes", unit="word", within=None, known=None, update=True)
    explorer.save_html(path, notes={"louvre": "Here"})
    data = data_in(path.read_text("utf-8"))
    assert (data["opening"]["sample"], data["opening"]["selection"], data["colorBy"]) == (
        1,
        [[2, 4]],
        "store.norm(5)",
    )
    [chart] = data["lesson"]["charts"]
    assert chart["groups"]["rows"] == groups["rows"] == compare(doc, "logprob", verdict=True)
    assert data["lesson"]["agreement"]["disputes"]["measurement"] == disputes["measurement"] | {"id": 0}

    explorer.save_html(path, collect=True)
    collecting = path.read_text("utf-8")
    doc.save_html(path, collect=True)
    assert collecting == path.read_text("utf-8")


def test_the_command_line_makes_the_same_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doc = labelled()
    doc.save("run.inif")
    store = city_store(doc, tmp_path / "store")
    (tmp_path / "notes.json").write_text('\ufeff{"prado": "Look"}', "utf-8")
    lesson = "--notes notes.json --store store --column norm --column loss --agreement --unit word"
    cli.main(["view", "run.inif", "--title", "T", *lesson.split()])
    options = {"notes": {"prado": "Look"}, "store": store, "columns": ["norm", "loss"]}
    doc = inif.InifDocument.load("run.inif")
    assert (tmp_path / "run.html").read_text("utf-8") == doc.render_html(
        title="T", agreement=agreement(doc, "word"), **options
    )
    cities().save("bare.inif")
    (tmp_path / "names.csv").write_text("name,definition\nplan,Says what is next\n")
    cli.main(["view", "bare.inif", "--collect", "--codebook", "names.csv", "--unit", "token"])
    data = data_in((tmp_path / "bare.html").read_text("utf-8"))
    assert (data["collect"]["unit"], [code["name"] for code in data["codebook"]]) == ("token", ["plan"])

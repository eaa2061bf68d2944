"""The preview after what stands between a notebook and its reader."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

from inif.view.preview import preview_html
from inif_widget import Explorer
from tests.widget.browser import Browser
from tests.widget.documents import chat, cities, document_of, long_text

LINES = ["system", "You answer geography questions in a few words.", "user", "Is <b>[a<i>] $1?", "Or $2?"]


@pytest.fixture
def doc():
    doc = document_of(chat("peru", "Is <b> $1?\nOr $2?\n", "Hmm.\n", "Lima"))
    doc.find("<b>").tag("a<i>")
    return doc


def lines_in(html):
    divs = BeautifulSoup(html, "html.parser").find_all("div")
    return [div.get_text() for div in divs if not div.div and div.get_text()]


def sanitised(html):
    """More harshly than GitHub does it: no scripts, no attributes, and four tags."""
    soup = BeautifulSoup(html, "html.parser")
    for tag in soup.find_all():
        tag.attrs = {}
        if tag.name == "script":
            tag.decompose()
        elif tag.name not in ("div", "b", "i", "code"):
            tag.unwrap()
    return str(soup)


def bundle_of(doc):
    explorer = Explorer(doc)
    bundle = explorer._repr_mimebundle_()[0]
    explorer.close()
    return bundle


def test_roles_lines_and_tags_survive_with_no_styles_and_few_tags(doc):
    for html in (bundle_of(doc)["text/html"], doc.show().data):
        assert lines_in(sanitised(html))[1:] == [*LINES, "assistant", "Hmm.", "Lima"]


@pytest.mark.parametrize("sanitize", [False, True])
def test_nbconvert_shows_it(doc, sanitize):
    output = nbformat.v4.new_output("display_data", bundle_of(doc))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("w", outputs=[output])])
    html, _ = HTMLExporter(template_name="basic", sanitize_html=sanitize).from_notebook_node(notebook)
    assert "\n".join(LINES) in "\n".join(lines_in(html))


def test_it_is_short_however_long_the_sample():
    html = preview_html(long_text(20_000).samples[0], 1, "")
    assert len(html) < 3_000
    assert "20,000 tokens" in html


def test_it_has_tags_far_into_the_sample_and_in_those_edited_before_and_stays_short():
    doc = document_of(*cities().samples, *long_text(200_000).samples)
    doc.find(" w5").tag("common")
    doc.find(" w7")[:500].add_spans("seven", by="first")
    page = Browser(explorer := Explorer(doc))
    page.tag("landmark", (1, 3))
    explorer.sample_id = "long"
    page.tag("rare", (199_990, 199_991))
    html = explorer._repr_mimebundle_()[0]["text/html"]
    lines = lines_in(html)
    assert all(text in "\n".join(lines) for text in (" needle[rare]", " w7[seven]", "From token 199,982:"))
    assert lines[-2:] == ["The Eiffel Tower[landmark] is found in Paris.", "From Paris…"]
    assert len(html) < 20_000


def test_a_review_keeps_the_labels_of_others_out_of_it():
    doc = cities()
    doc.codebook = {"plan": "", "check": ""}
    doc.sentences().add_spans("check", by="judge")
    doc.find("Tower").tag("check")
    doc.find("Eiffel").add_spans("plan", by="me")
    doc.find("found").add_spans("plan", by="me", status="rejected")
    html = Explorer(doc, by="me")._repr_mimebundle_()[0]["text/html"]
    assert lines_in(html)[1] == "The Eiffel[plan] Tower is found in Paris."

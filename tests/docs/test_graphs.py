from tests.docs.pages import follow, text_in


def test_graphs():
    page = follow("graphs")
    assert text_in(page.doc, "subject") == " cat"
    assert {"pets", "resting"} <= {page.graph.nodes.labels[source] for source in page.pruned.sources}
    assert page.store[0]["graph"] == page.graph

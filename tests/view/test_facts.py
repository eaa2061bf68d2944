import numpy as np

from inif.view.facts import details_payload, inspected_payload
from tests.widget.documents import cities, sample_of


def test_extras_keep_their_type_and_every_digit():
    sample = sample_of("a", "x")
    for key, value in {
        "n": 2**70,
        "p": 0.12345678901,
        "t": "1",
        "b": False,
        "big": list(range(5_000)),
    }.items():
        sample.tokens[0].set_extra(key, value)
    extras = inspected_payload(sample.expanded_columns(), 0)["extras"]
    assert [(extra["type"], extra["text"]) for extra in extras[:4]] == [
        ("number", str(2**70)),
        ("number", "0.12345678901"),
        ("text", "1"),
        ("boolean", "false"),
    ]
    assert (extras[4]["summary"], extras[4]["truncated"]) == ("5,000 items", True)


def test_details_list_what_is_set_and_survive_values_that_cannot_be_saved():
    doc = cities()
    doc.samples[0].metadata.update(array=np.arange(2), odd={(1, 2): 3}, zero=0)
    sections = details_payload(doc.samples[0], doc.metadata)["sections"]
    assert {section["title"]: [fact["text"] for fact in section["facts"]] for section in sections} == {
        "Sample": ["Paris"],
        "Score: exact": ["true"],
        "Metadata": ["[0, 1]", "{(1, 2): 3}", "0"],
        "Document": ["toy"],
    }

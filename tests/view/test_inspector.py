import numpy as np

from inif import Text
from inif.view.inspector import details_payload, inspected_payload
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


def brief_of(sample, metadata=None):
    return [(fact["label"], fact["text"]) for fact in details_payload(sample, metadata)["brief"][1:]]


def test_dropped_texts_with_one_name_are_all_listed_before_the_metadata():
    calls = Text(name="tool_calls", children=[Text(name="f", value="1"), Text(name="f", value="2")])
    sample = sample_of("a", "x", texts=[Text(name="assistant_0", children=[calls])], metadata={"k": 1})
    dropped, metadata = details_payload(sample, None)["sections"]
    assert dropped["facts"] == [{"label": "assistant_0/tool_calls/f", "text": text} for text in "12"]
    assert metadata["title"] == "Metadata"


def test_choices_get_letters_and_the_target_is_marked():
    def choices(target):
        return brief_of(sample_of("a", "x", choices=["B", "whale"], target=target))[1:]

    assert choices("whale") == [("A", "B"), ("B ✓", "whale")]
    assert choices("A") == choices("B") == [("A ✓", "B"), ("B", "whale")]


def test_references_stand_in_for_a_target_and_a_stand_in_tokenizer_is_named():
    metadata = cities().metadata
    metadata.extra["tokenizer"] = {"name": "smol", "stand_in": True}
    assert brief_of(sample_of("a", "x", references=["4", "four"]), metadata) == [
        ("references", "4; four"),
        ("model", "toy"),
        ("tokenizer", "stand-in: smol"),
    ]


def test_an_error_is_sent_in_full():
    assert details_payload(sample_of("a", [], error="e" * 9_000), None)["error"] == "e" * 9_000

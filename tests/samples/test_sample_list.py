import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import calls_made, document, sample

EDITS = [
    "k.append(sample('x', name))",
    "k.insert(0, sample('x', name))",
    "k[:1] = [sample('x', name)]",
    "k += k[:1]",
    "del k[:1]",
    "k.clear()",
    "doc.samples = k[1:]",
    "for it in k[:1]: it.id = name",
    "for it in k[-1:]: it.tokens = []; it.id = name",
    "for it in k[:1]: copy.copy(it).id = name",
    "other = copy.copy(doc); other.samples.with_id(name); other.samples.reverse()",
]


@given(st.lists(st.tuples(st.sampled_from(EDITS), st.sampled_from("012")), max_size=8))
def test_get_sample_agrees_with_a_scan_whatever_changes(edits):
    doc = document("a", "b")
    for edit, new_name in [("", ""), *edits]:
        exec(edit, {"doc": doc, "k": doc.samples, "sample": sample, "name": new_name, "copy": copy})
        for name in "012":
            if len(found := [it for it in doc.samples if it.id == name]) == 1:
                assert doc.get_sample(int(name)) is found[0]
            else:
                with pytest.raises(ValueError if found else KeyError, match=name):
                    doc.get_sample(name)


def test_a_loop_of_get_sample_is_linear_even_if_it_renames_and_appends():
    def work(size):
        doc = document(*"a" * size)

        def loop():
            for number in range(size):
                doc.get_sample(number).id = f"old {number}"
                doc.samples.append(sample("b", f"new {number}"))

        return calls_made(loop)

    assert work(200) < 11 * work(20)


@pytest.mark.parametrize(
    "read",
    [
        lambda doc: doc.filter_samples_by_score("acuracy", bool),
        lambda doc: doc.annotation_positions("acuracy"),
        lambda doc: doc.create_span_from_tag("acuracy", "span"),
        lambda doc: doc.rename_annotation("acuracy", "new"),
        lambda doc: doc.samples[0].select_by_annotation("acuracy"),
    ],
)
def test_a_mistyped_name_is_an_error_with_a_suggestion(read):
    doc = document(sample("a", scores=[{"scorer": "accuracy", "value": 1}]))
    doc.annotate("accuracy", [(0, 1)])
    with pytest.raises(ValueError, match="did you mean 'accuracy'"):
        read(doc)

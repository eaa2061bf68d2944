import copy
import json
import pickle
import subprocess
import sys
import traceback

import numpy as np
import pytest

import inif
from inif import InifDocument, Sample, SampleScore, Span, Text
from inif.tokens.columns import Columns
from tests.builders import METADATA, document, sample, sequence, shared_pair, tokens

COPIES = {
    "deepcopy": copy.deepcopy,
    "model_copy": lambda doc: doc.model_copy(deep=True),
    "pickle": lambda doc: pickle.loads(pickle.dumps(doc)),
    "subset": lambda doc: doc.subset(lambda made: True),
    "deduplicate": lambda doc: doc.deduplicate_sequences(),
    "expand": lambda doc: doc.expand_sequences(),
    "dict": lambda doc: InifDocument.from_dict(doc.to_dict()),
}


@pytest.mark.parametrize("how", COPIES)
def test_copies_never_affect_each_other(how):
    doc = shared_pair(metadata={"m": []}, texts=[Text(name="t")], scores=[SampleScore(scorer="s", value=[1])])
    doc.samples[0].tokens[1].p = [1]
    doc.samples[0].annotate("a", [(2, 3)], {"m": []})
    doc.samples[0].add_span("s", [2])
    before = doc.to_dict()
    twin = COPIES[how](doc)
    assert twin.expand_sequences() == doc.expand_sequences()
    first = twin.samples[0]
    for values in (
        first.tokens[-2].p,
        first.metadata["m"],
        first.scores[0].value,
        first.annotations[0].metadata["m"],
    ):
        values.append(0)
    first.texts[0].value = twin.metadata.model.name = "changed"
    first.spans[0].positions.append(0)
    for run in twin.sequences:
        run.tokens[0].token = "!"
    assert len(twin.find("!")) == 2 * len(twin.sequences)
    twin.tag_by_regex(".", "a")
    assert doc.to_dict() == before


def test_a_subset_keeps_only_the_sequences_that_it_uses():
    samples = [Sample(id=name, tokens=[{"token": name}]) for name in "ab"]
    doc = document(*samples, sequences=[sequence(name, "xyz") for name in "abc"])
    part = doc.subset(lambda made: made.id == "b")
    assert (part.total_samples, list(part.sequence_map), part.metadata) == (1, ["b"], doc.metadata)


def test_filters_return_live_samples():
    scores = [[0, 1], [0], []]
    doc = document(
        *(
            sample("a", str(n), scores=[{"scorer": "s", "value": v} for v in vs])
            for n, vs in enumerate(scores)
        )
    )
    [passed] = doc.filter_samples_by_score("s", bool)
    assert passed is doc.samples[0]
    with pytest.warns(UserWarning, match="scorer 'other'"):
        assert doc.filter_samples_by_score("other", bool) == []
    assert doc.filter_samples(lambda made: not made.scores)[0] is doc.get_sample(2) is doc.get_sample("2")


def test_looking_up_a_missing_or_repeated_id_says_so():
    doc = document(sample("a", "twice"), sample("b", "twice"))
    with pytest.raises(ValueError, match="2 samples with the id 'twice'"):
        doc.get_sample("twice")
    with pytest.raises(KeyError, match="no sample with the id 'never'"):
        doc.get_sample("never")


def test_annotation_verbs_reach_every_sample():
    doc = document("ab", "bb", "c")
    doc.tag_by_regex("b", "old")
    doc.rename_annotation("old", "new")
    assert [span.positions for span in doc.create_span_from_tag("new", "s")] == [[1], [0, 1]]
    doc.remove_annotation("new")
    assert [(made.annotations, len(made.spans)) for made in doc.samples] == [([], 1), ([], 1), ([], 0)]


def test_the_same_positions_can_be_tagged_in_every_sample_or_in_none():
    doc = shared_pair()
    with pytest.raises(ValueError, match=r"sample '1'.*outside the 6 tokens"):
        doc.annotate("t", [(0, 7)], expanded=True)
    assert doc == shared_pair()
    doc.annotate_positions("t", [1])
    assert doc.annotation_positions("t", expanded=True) == [[5], [5]]
    doc.annotate("t", iter([(0, 1)]), expanded=True)
    assert doc.annotation_positions("t") == [[0, 5], [0, 5]]


def test_a_million_tokens_are_never_printed():
    length = 1_000_000
    made = Sample(
        id="s",
        tokens=Columns.from_pairs(["a", "b"] * (length // 2), [1, 2] * (length // 2)),
        texts=[Text(name="t", value="ab" * length)],
        spans=[Span(name="s", positions=np.arange(length))],
        metadata={"big": "x" * length},
    )
    made.tag_by_regex("a", "t")
    doc = document(made, *["a"] * 1000, sequences=[sequence("r", "a" * 5000)])
    with pytest.raises(ValueError, match="past the") as caught:
        Sample(id="s", tokens=tokens("a" * 5000), texts=[Text(name="t", start=0, end=length)])
    shown = [doc, doc.samples, doc.sequences, made, made.tokens, made.texts, made.annotations, made.spans]
    shown += [
        made.find(token_regex="a"),
        made.select_by_position(slice(5000)),
        traceback.format_exception(caught.value),
    ]
    assert max(len(show(item)) for item in shown for show in (repr, str)) < 2000
    assert "1,000,000 tokens" in repr(made)


def test_notebooks_show_the_short_forms():
    from IPython.lib.pretty import pretty

    doc = document(*["a" * 100] * 1000)
    assert [pretty(item) for item in (doc, doc.samples, doc.samples[0].tokens)] == [
        repr(item) for item in (doc, doc.samples, doc.samples[0].tokens)
    ]


def test_importing_loads_nothing_heavy():
    heavy = {"torch", "transformers", "pyarrow", "datasets", "anywidget"}
    program = f"import inif, inif.models, sys; inif.example(); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_the_example_is_fresh_each_time_and_has_something_to_explore():
    doc = inif.example()
    assert doc.sequences
    assert len(doc.find(where='logprob < -2 and role == "assistant"')) > 0
    assert {made.scores[0].value for made in doc.samples} == {True, False}
    late = doc.find(where='lens.top(-1) == " Rome" and lens.depth == 29 and not score("includes_target")')
    assert {made.id for made, _, _ in late} == {"kinkaku-ji", "atomium"}
    assert len(json.dumps(doc.to_dict())) < 2_000_000
    doc.remove_annotation("landmark")
    assert len(inif.example().find(within="landmark")) > 0


def test_from_dict_leaves_its_input_alone():
    data = {"metadata": METADATA, "samples": [{"id": 1, "tokens": [{"token": "a", "id": 1, "p": [1]}]}]}
    before = copy.deepcopy(data)
    InifDocument.from_dict(data).samples[0].tokens[0].p.append(2)
    assert data == before

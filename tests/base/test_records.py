import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from inif import InifDocument, Metadata, Sample, SampleScore, Span, Text, TokenAnnotation, TokenOrSeqRef
from inif.base.values import same
from tests.builders import METADATA, document, sample, tokens
from tests.optional_torch import with_torch


def with_sample(**fields):
    return {"metadata": METADATA, "samples": [{"id": "s", "tokens": tokens("abc"), **fields}]}


def with_sequences(*sequences):
    return {"metadata": METADATA, "sequences": list(sequences)}


def deep_text(levels):
    return {"name": "t", "children": [deep_text(levels - 1)] if levels else []}


RUN = {"id": "r", "n_tokens": 1, "tokens": tokens("a")}
INVALID = {
    "metadata": {"samples": []},
    "not among the sequences": with_sample(tokens=[{"token": "gone"}]),
    "cannot nest": with_sequences(RUN | {"tokens": [{"token": "r"}]}),
    "two sequences": with_sequences(RUN, RUN),
    "n_tokens is 2": with_sequences(RUN | {"n_tokens": 2}),
    "past the 3 tokens": with_sample(texts=[{"name": "t", "start": 0, "end": 4}]),
    "ends at 9": with_sample(texts=[{"name": "t", "children": [{"name": "c", "start": 0, "end": 9}]}]),
    "both start and end": with_sample(texts=[{"name": "t", "start": 0}]),
    "start <= end": with_sample(texts=[{"name": "t", "start": 2, "end": 1}]),
    "outside its parent": with_sample(
        texts=[{"name": "t", "start": 1, "end": 2, "children": [{"name": "c", "start": 0, "end": 2}]}]
    ),
    "32 levels": with_sample(texts=[deep_text(40)]),
    "does not fit": with_sample(annotations=[{"name": "a", "ranges": [[2, 4]]}]),
    "start < end": with_sample(annotations=[{"name": "a", "ranges": [[1, 1]]}]),
    "two annotations": with_sample(annotations=[{"name": "a"}, {"name": "a"}]),
    "position 3 of span": with_sample(spans=[{"name": "s", "positions": [0, 3]}]),
    "position -1 of span": with_sample(spans=[{"name": "s", "positions": [-1]}]),
    "empty token needs an id": with_sample(tokens=[{"token": ""}]),
    r"tokens\.1\.id": with_sample(tokens=[{"token": "a", "id": 1}, {"token": "a", "id": 1.5}]),
    r"tokens\.0\.token": with_sample(tokens=[{"token": 5, "id": 1}]),
    "64 bits": with_sample(tokens=[{"token": "a", "id": 2**64}]),
    r"tokens\.0\.x": with_sample(tokens=[{"token": "a", "id": 1, "x": object()}]),
}


@pytest.mark.parametrize("cause", INVALID)
def test_an_invalid_document_is_refused_with_its_cause(cause):
    with pytest.raises(ValidationError, match=cause):
        InifDocument.from_dict(INVALID[cause])


def test_validation_does_not_rest_on_assert():
    program = (
        "import inif, pickle, pydantic, sys\n"
        "for data in pickle.load(sys.stdin.buffer):\n"
        "    try: inif.validate(data); print('accepted')\n"
        "    except pydantic.ValidationError: print('refused')"
    )
    cases = pickle.dumps(list(INVALID.values()))
    done = subprocess.run([sys.executable, "-O", "-c", program], input=cases, capture_output=True, check=True)
    assert done.stdout.split() == [b"refused"] * len(INVALID)


def test_ranges_are_sorted_and_fused_on_construction():
    assert TokenAnnotation(name="a", ranges=[[6, 10], [0, 1], [5, 7], [10, 11]]).ranges == [(0, 1), (5, 11)]


@pytest.mark.parametrize("value", ["C", 3, 1.0, True, [1, 0.5], {"a": None}, float("nan")])
def test_a_score_keeps_its_type(value):
    score = SampleScore(scorer="s", value=value)
    assert same(SampleScore.model_validate_json(score.model_dump_json()).value, value)


@pytest.mark.parametrize(
    "wrap", [np.array, lambda value: np.array(value)[()], *with_torch(lambda torch: [torch.tensor])]
)
def test_arrays_and_tensors_are_converted_wherever_they_are_set(wrap):
    made = Sample(
        id=wrap(7),
        tokens=[TokenOrSeqRef(token="a", id=wrap(5)), {"token": "b", "id": wrap(6), "p": wrap([1, 2])}],
        scores=[SampleScore(scorer="s", value=wrap(True))],
        spans=[Span(name="s", positions=wrap([1, 0]))],
        annotations=[TokenAnnotation(name="a", ranges=wrap([[0, 1]]))],
        metadata={"m": wrap(0.5)},
        input_tokens=wrap(2),
        unknown=wrap(3),
    )
    assert same(
        [made.id, made.tokens[0].id, made.tokens[1].p, made.scores[0].value, made.spans[0].positions],
        ["7", 5, [1, 2], True, [1, 0]],
    )
    assert same([made.metadata, made.input_tokens, made.unknown], [{"m": 0.5}, 2, 3])
    made.scores[0].value = wrap(2)
    made.unknown = wrap(4)
    assert same([made.scores[0].value, made.unknown], [2, 4])


def test_an_unsavable_value_is_refused_when_set():
    made = sample("ab", scores=[SampleScore(scorer="s", value=1)])
    for target, field in [(made, "metadata"), (made, "unknown"), (made.scores[0], "value")]:
        with pytest.raises(ValidationError, match="cannot be saved"):
            setattr(target, field, {"x": object()})
    assert made == sample("ab", scores=[SampleScore(scorer="s", value=1)])


def test_created_at_is_a_datetime_that_is_written_with_z():
    metadata = Metadata(**METADATA, created_at="2027-01-02T03:04:05+00:00")
    assert metadata.created_at.year == 2027
    assert metadata.model_dump(mode="json")["created_at"] == "2027-01-02T03:04:05Z"


def test_quick_copies_are_whole_pydantic_models():
    """They set pydantic's slots directly, so this fails if pydantic changes those."""
    original = Text(name="t", metadata={"a": [1]}, unknown={"b": [2]})
    twin = copy.deepcopy(original)
    assert set(type(original).__mro__[2].__slots__) == {
        "__dict__",
        "__pydantic_fields_set__",
        "__pydantic_extra__",
        "__pydantic_private__",
    }
    assert twin.__getstate__() == original.__getstate__()
    twin.metadata["a"].append(0)
    twin.unknown["b"].append(0)
    assert original.model_dump(exclude_unset=True) == {
        "name": "t",
        "metadata": {"a": [1]},
        "unknown": {"b": [2]},
    }


def test_a_document_with_nan_equals_the_file_that_it_was_saved_to(tmp_path):
    nan = float("nan")
    scores = [{"scorer": "one", "value": nan}, {"scorer": "many", "value": {"a": [1, nan]}}]
    doc = document(sample("a", scores=scores, metadata={"x": nan}, total_time=nan, unknown=[nan]))
    doc.save(tmp_path / "nan.json")
    loaded = InifDocument.load(tmp_path / "nan.json")
    assert loaded == doc
    loaded.samples[0].scores[1].value["a"][1] = 0.0
    assert loaded != doc


def test_records_that_share_the_names_of_their_fields_share_no_value():
    one, other = (SampleScore(scorer="s", value=value) for value in (1, 2))
    one.answer = "given"
    one.metadata["by"] = "judge"
    assert one.model_dump(exclude_unset=True) == {"scorer": "s", "value": 1, "answer": "given"}
    assert (other.answer, other.metadata, other.model_fields_set) == (None, {}, {"scorer", "value"})

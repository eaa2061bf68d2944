import copy
import gc
import pickle

import pytest

from inif import InifDocument, Sample
from tests.builders import document, sequence, shared_pair, spelled, stored

WAYS_IN = {
    "constructor": lambda doc, made: document(*doc.samples, made, sequences=doc.sequences),
    "append": lambda doc, made: doc.samples.append(made) or doc,
    "extend": lambda doc, made: doc.samples.extend([made]) or doc,
    "insert": lambda doc, made: doc.samples.insert(9, made) or doc,
    "item": lambda doc, made: doc.samples.__setitem__(-1, made) or doc,
    "slice": lambda doc, made: doc.samples.__setitem__(slice(1, None), [made]) or doc,
    "+=": lambda doc, made: setattr(doc, "samples", doc.samples.__iadd__([made])) or doc,
    "assignment": lambda doc, made: setattr(doc, "samples", [*doc.samples, made]) or doc,
    "model_copy": lambda doc, made: doc.model_copy(update={"samples": [*doc.samples, made]}),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("texts", [("12345A", "12345B"), ("abcdeA", "abcdeB"), ("A", "B")])
def test_a_ref_keeps_its_meaning_in_another_document(way, texts):
    home = shared_pair()
    away = WAYS_IN[way](document(*texts).deduplicate_sequences(), home.samples[0])
    assert away.samples[-1] is home.samples[0]
    for doc, expected in [(away, [texts[0], "abcdeXY"]), (home, ["abcdeXY", "abcdeZ"])] * 2:
        reread = InifDocument.from_dict(doc.to_dict())
        assert [spelled(reread.samples[0]), spelled(reread.samples[-1])] == expected


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_detached_sample_learns_the_sequences_of_its_new_document(way):
    made = Sample(id="new", tokens=[{"token": "seq_0"}])
    WAYS_IN[way](shared_pair(), made)
    assert made.find("bcd").texts == ["bcd"]


@pytest.mark.parametrize(
    "travel", [lambda made: made, copy.copy, copy.deepcopy, lambda made: pickle.loads(pickle.dumps(made))]
)
def test_a_sample_outlives_its_document(travel):
    made = travel(shared_pair().samples[0])
    gc.collect()
    assert spelled(made) == "abcdeXY"
    assert spelled(Sample(id="new", tokens=made.tokens)) == "abcdeXY"


@pytest.mark.parametrize(
    "drop", [lambda doc: doc.sequences.clear(), lambda doc: setattr(doc, "sequences", [])]
)
def test_dropping_a_sequence_in_use_writes_no_dangling_ref(drop):
    doc = shared_pair()
    drop(doc)
    assert doc.to_dict() == shared_pair().to_dict()


def test_a_sequence_added_or_replaced_later_is_found():
    doc = shared_pair()
    doc.samples[0].tokens.append({"token": "late"})
    with pytest.raises(ValueError, match=r"sample '0'.*'late'"):
        doc.to_dict()
    doc.sequences.append(sequence("late", "!"))
    doc.sequences[0] = sequence("seq_0", "vw")
    assert spelled(doc.samples[0]) == "vwXY!"
    assert stored(doc.samples[0]) == ["seq_0", "X", "Y", "late"]


@pytest.mark.parametrize(
    "put",
    [
        lambda doc, tokens: doc.samples.append(Sample(id="new", tokens=tokens[:])),
        lambda doc, tokens: doc.samples[-1].tokens.__setitem__(slice(None), tokens),
        lambda doc, tokens: setattr(doc.samples[-1], "tokens", tokens),
        lambda doc, tokens: setattr(doc.samples[-1], "tokens", copy.deepcopy(tokens[:])),
    ],
)
def test_a_ref_keeps_its_meaning_in_a_slice_of_tokens(put):
    doc, other = shared_pair(), document("vwxyz1", "vwxyz2").deduplicate_sequences()
    for _ in range(2):
        put(doc, other.samples[0].tokens)
        assert spelled(doc.samples[-1]) == "vwxyz1"
    reread = InifDocument.from_dict(doc.to_dict())
    assert [spelled(reread.samples[0]), spelled(reread.samples[-1])] == ["abcdeXY", "vwxyz1"]
    assert len(doc.sequences) <= 2
    assert other == document("vwxyz1", "vwxyz2").deduplicate_sequences()


def test_renaming_a_sequence_but_not_its_refs_is_not_saved():
    doc = shared_pair()
    doc.sequences[0].id = "system"
    with pytest.raises(ValueError, match="'seq_0'"):
        doc.to_dict()
    for made in doc.samples:
        made.tokens[0].token = "system"
    assert spelled(InifDocument.from_dict(doc.to_dict()).samples[0]) == "abcdeXY"

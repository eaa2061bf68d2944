"""A lens that is kept as arrays behaves in every way like the same lens as JSON."""

import copy
import pickle
import subprocess
import sys

import pytest

import inif
import inif.analysis
from tests.builders import document, sample
from tests.editor.page import Page
from tests.lens.made_up import add_lens


def pair():
    doc = document(sample([" w1", " w2", *"abcdeXY"], "0"), sample([" w1", " w2", *"abcdeZ"], "1"))
    for seed, own in enumerate(doc.samples):
        add_lens(own, seed=seed, track=[2], target=3)
    return doc, inif.InifDocument.from_dict(doc.to_dict())


def changing(change):
    def changed(doc):
        change(doc.samples[0].tokens)
        return doc

    return changed


def merged(doc):
    other = inif.InifDocument.from_dict(doc.to_dict())
    other.samples[0].annotate("seen", [(0, 2)])
    return inif.merge([doc, other])


def undone(doc):
    page = Page(doc)
    page.request("delete_sample", sample=0)
    page.request("undo")
    return doc


@pytest.mark.parametrize(
    "action",
    [
        changing(lambda tokens: tokens.pop(1)),
        changing(lambda tokens: tokens.insert(3, tokens.pop(5))),
        changing(lambda tokens: tokens.reverse()),
        changing(lambda tokens: setattr(tokens[1], "token", "***")),
        changing(lambda tokens: tokens[2].logit_lens["layer_1"].update(entropy=7.0)),
        changing(lambda tokens: [token.logit_lens for token in tokens]),
        changing(lambda tokens: tokens.append(copy.deepcopy(tokens[0]))),
        lambda doc: doc.deduplicate_sequences().expand_sequences(),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        copy.deepcopy,
        merged,
        undone,
    ],
)
def test_edits_and_copies_give_the_same_document(action):
    ours, theirs = map(action, pair())
    assert ours.to_dict() == theirs.to_dict()
    assert ours == theirs
    values = "lens.entropy(1)", "lens.depth", "lens.top(0)", "lens.rank(target)"
    assert list(inif.analysis.tabulate(ours, *values)) == list(inif.analysis.tabulate(theirs, *values))


def test_a_masked_word_leaves_the_candidates_and_the_tracked_tokens():
    doc, _ = pair()
    doc.samples[0].tokens[1].token = "***"
    assert " w2" not in doc.samples[0].model_dump_json()
    assert b" w2" not in pickle.dumps(doc.subset(lambda sample: sample.id == "0"))


def test_reading_a_lens_is_no_change_and_leaves_it_as_arrays():
    doc, _ = pair()
    log = doc.change_log()
    cursor = log.since(0).cursor
    assert doc.samples[0].tokens[2].logit_lens["layer_0"]["top_k"]
    assert log.since(cursor).samples == []
    values = doc.samples[0].expanded_columns().extras["logit_lens"].values
    assert [type(value) is bytes for value in values].count(True) <= 1


def test_another_process_reads_a_pickled_lens():
    doc, _ = pair()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).model_dump_json())"
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(doc), capture_output=True, check=True
    )
    assert done.stdout.decode().strip() == doc.model_dump_json()

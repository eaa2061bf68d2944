import os
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inif import Sample, Span, Text
from inif.dedup import suffixes
from tests.builders import (
    calls_made,
    document,
    flat_documents,
    flat_pair,
    sample,
    sequence,
    shared_pair,
    spelled,
    stored,
    tokens,
)

ROLE = {"source": "message_role"}


def runs(doc):
    return ["".join(stored(run)) for run in doc.sequences]


def test_a_common_run_is_stored_once_and_the_input_is_untouched():
    flat = flat_pair()
    shared = flat.deduplicate_sequences()
    assert shared.sequences == [sequence("seq_0", "abcde")]
    assert list(map(stored, shared.samples)) == [["seq_0", "X", "Y"], ["seq_0", "Z"]]
    assert flat == flat_pair()
    assert shared.deduplicate_sequences() == shared


@pytest.mark.parametrize(
    "samples", [(), ("abcdeabcde",), ("abcde", "abcde", "abcdX"), ("abcde", "abcde", ""), ("abcd", "abcd")]
)
def test_nothing_is_folded_unless_all_of_several_samples_have_it(samples):
    assert document(*samples).deduplicate_sequences() == document(*samples)


def test_ids_must_match_as_well_as_strings():
    doc = flat_pair()
    doc.samples[0].tokens[2].id = 7
    assert doc.deduplicate_sequences().sequences == []


@pytest.mark.parametrize(
    "mark",
    [
        lambda made: made.annotate("t", [(6, 7)]),
        lambda made: made.set_extras("p", [None], [6]),
        lambda made: made.spans.append(Span(name="s", positions=[6])),
    ],
)
def test_a_marked_token_splits_a_run(mark):
    doc = document("abcdefXghijkl", "abcdefXghijkl")
    for made in doc.samples:
        mark(made)
    shared = doc.deduplicate_sequences()
    assert list(map(stored, shared.samples)) == [["seq_0", "X", "seq_1"]] * 2
    assert runs(shared) == ["abcdef", "ghijkl"]


@pytest.mark.parametrize(
    "cut",
    [
        lambda made: made.texts.append(Text(name="t", start=0, end=5)),
        lambda made: made.texts.append(Text(name="t", children=[Text(name="c", start=5, end=5)])),
        lambda made: made.annotate("system", [(0, 5)], ROLE) and made.annotate("user", [(5, 11)], ROLE),
    ],
)
def test_the_edge_of_a_text_or_role_cuts_a_run_without_blocking_it(cut):
    doc = document("abcdefghijk", "abcdefghijk")
    cut(doc.samples[0])
    shared = doc.deduplicate_sequences()
    assert runs(shared) == ["fghijk", "abcde"]
    assert shared.expand_sequences() == doc


def test_a_chain_of_common_windows_is_not_taken_for_a_common_run():
    shared = document("abcdef", "abcdeXbcdef").deduplicate_sequences()
    assert list(map(stored, shared.samples)) == [["seq_0", "f"], ["seq_0", *"Xbcdef"]]


def test_a_materialised_sample_folds_back_into_the_existing_sequence():
    doc = shared_pair()
    doc.samples[0].materialize_position(0)
    assert doc.deduplicate_sequences() == shared_pair()


def test_new_ids_skip_those_taken_and_unused_sequences_go():
    samples = [Sample(id=name, tokens=[{"token": "seq_0"}, *tokens(name + "vwxyz")]) for name in "AB"]
    shared = document(
        *samples, sequences=[sequence("seq_0", "abcde"), sequence("seq_1", "unused")]
    ).deduplicate_sequences()
    assert shared.sequences == [sequence("seq_0", "abcde"), sequence("seq_2", "vwxyz")]


def test_a_sequence_with_extras_is_never_reused_for_plain_tokens():
    doc = shared_pair()
    doc.samples[0].materialize_position(0)
    doc.sequences[0].tokens[0].p = 1
    assert doc.deduplicate_sequences().expand_sequences() == doc.expand_sequences()


def test_min_length_must_be_positive():
    with pytest.raises(ValueError, match="at least 1"):
        flat_pair().deduplicate_sequences(0)


@given(flat_documents(), st.integers(1, 5))
def test_expanding_gives_back_the_original(flat, min_length):
    shared = flat.deduplicate_sequences(min_length)
    assert shared.expand_sequences() == flat
    assert shared.deduplicate_sequences(2).expand_sequences() == flat
    assert {run.id for run in shared.sequences} == {
        t.sequence_id for s in shared.samples for t in s.tokens
    } - {None}


@settings(max_examples=300)
@given(st.lists(st.text("ab", min_size=4, max_size=24), min_size=2, max_size=4), st.integers(2, 5))
def test_it_agrees_with_a_slow_search(texts, min_length):
    guide, at, wanted = min(texts, key=len), 0, set()
    while at < len(guide):
        common = [
            guide[at:end]
            for end in range(at + min_length, len(guide) + 1)
            if all(guide[at:end] in text for text in texts)
        ]
        wanted.update(common[-1:])
        at += len(common[-1]) if common else 1
    chosen = []
    for text in texts:
        while text:
            run = max((run for run in wanted if text.startswith(run)), key=len, default="")
            chosen.append(run)
            text = text[len(run) or 1 :]
    shared = document(*texts).deduplicate_sequences(min_length)
    assert set(runs(shared)) == {run for run in wanted if chosen.count(run) > 1}
    assert list(map(spelled, shared.samples)) == texts


def test_runs_do_not_reach_across_stretches():
    guide, other = ([np.array(it, np.int32) for it in own] for own in ([[1, 2], [3, 4]], [[1, 2, 3], [4]]))
    assert suffixes.common_lengths(guide, [other]) == [[2, 1], [1, 1]]


@pytest.mark.parametrize("batch", [1, 100, 10_000])
def test_common_lengths_agree_with_a_plain_search(batch, monkeypatch):
    monkeypatch.setattr(suffixes, "BATCH_TOKENS", batch)
    rng = random.Random(batch)

    def stretches(alphabet, fewest):
        return [bytes(rng.choices(alphabet, k=rng.randint(1, 24))) for _ in range(rng.randint(fewest, 4))]

    def is_common(run, samples):
        return all(any(run in stretch for stretch in own) for own in samples)

    for _ in range(60):
        alphabet = range(rng.randint(1, 3))
        guide, others = stretches(alphabet, 1), [stretches(alphabet, 0) for _ in range(rng.randint(1, 4))]
        expected = [
            [sum(is_common(it[at : end + 1], others) for end in range(at, len(it))) for at in range(len(it))]
            for it in guide
        ]
        first, *rest = ([np.array(list(it), np.int32) for it in own] for own in (guide, *others))
        assert suffixes.common_lengths(first, rest) == expected


def test_sequences_are_numbered_alike_in_every_process():
    program = (
        "import random, sys; from tests.builders import document, sample\n"
        "sample(sys.argv[1]); rng = random.Random(0)\n"
        "doc = document(*(''.join(rng.choices('abc', k=300)) for _ in range(3)))\n"
        "print(doc.deduplicate_sequences().to_dict())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program, met_first], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed, met_first in [("1", "abc"), ("2", "xcyba")]
    }
    assert len(outputs) == 1
    assert b"seq_5" in outputs.pop()


def test_two_samples_of_equal_tokens_become_one_ref_each():
    shared = document(sample("a" * 100_000), sample("a" * 100_000)).deduplicate_sequences()
    assert list(map(stored, shared.samples)) == [["seq_0"]] * 2


@pytest.mark.parametrize(
    "texts",
    [
        lambda length: ["a" * length, "a" * (length + 7)],
        lambda length: ["a" * length, ("a" * 50 + "b") * (length // 50)],
        lambda length: ["".join(random.Random(seed).choices("ab", k=length)) for seed in (1, 2)],
        lambda length: [f"abcde{number}" for number in range(length // 10)],
    ],
)
def test_work_grows_linearly(texts):
    small, large = (calls_made(document(*texts(length)).deduplicate_sequences) for length in (1_000, 10_000))
    assert large < 12 * small


def test_a_sample_that_is_listed_twice_keeps_its_tokens():
    doc = flat_pair()
    doc.samples.append(doc.samples[0])
    assert list(map(spelled, doc.deduplicate_sequences().samples)) == ["abcdeXY", "abcdeZ", "abcdeXY"]

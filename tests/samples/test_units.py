import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inif
from inif.converters.text import from_texts


def sample_of(*strings, **fields):
    return inif.Sample(id="a", tokens=[{"token": it, "id": at} for at, it in enumerate(strings)], **fields)


@pytest.mark.parametrize("unit", ["sentence", "word", "token"])
def test_units_hold_all_of_each_message_and_nothing_else(unit):
    doc = inif.example()
    hits = doc.units(unit)
    content = "".join(doc.find(where='role != "template"').texts)
    assert "".join("".join(hits.texts).split()) == "".join(content.split())
    assert ((hits.starts[1:] >= hits.ends[:-1]) | (np.diff(hits.numbers) > 0)).all()
    flat = doc.expand_sequences().units(unit)
    assert (flat.starts.tolist(), flat.ends.tolist()) == (hits.starts.tolist(), hits.ends.tolist())


def test_a_sentence_ends_with_its_message_or_its_reasoning():
    texts = [{"name": "a", "start": 0, "end": 2}, {"name": "b", "start": 2, "end": 8}]
    sample = sample_of("a", " b", " c", " d", " e", "<|endoftext|>", " f", " g", texts=texts)
    sample.annotate("reasoning", [(2, 4)])
    sample.annotate("filler", [(7, 8)], {"source": "attention_mask"})
    assert sample.sentences().texts == ["a b", " c d", " e", " f"]


def test_within_clips_units_and_leaves_no_blank_one():
    sample = sample_of("One", " ", "two", ".", " Three", " four", ".", "\n", "Five")
    sample.annotate("part", [(1, 2), (3, 5), (7, 9)])
    assert sample.sentences(within="part").texts == [".", " Three", "Five"]


def test_a_shared_token_goes_to_the_first_sentence_and_joins_words():
    assert sample_of("好", "。我", "去", "。").sentences().texts == ["好。我", "去。"]
    assert sample_of("f", "(a", "bc", ")", " x").units("word").texts == ["f", "(abc", ")", " x"]


def test_characters_of_several_tokens_stay_whole():
    text = "今天下雨。你去吗？ Yes 🦜. Dr. No paid 3.50."
    [sample] = from_texts([text], "distilbert/distilgpt2").samples
    hits = sample.sentences()
    assert sample.text == text
    assert hits.texts == ["今天下雨。", "你去吗？", " Yes 🦜.", " Dr. No paid 3.50."]
    assert hits.ends.tolist() == [*hits.starts[1:].tolist(), len(sample.tokens)]


def test_nothing_has_no_units_and_an_unknown_unit_is_refused():
    assert len(sample_of().sentences()) == len(sample_of(" ").units("word")) == 0
    assert len(inif.InifDocument(metadata={"model": {"name": "m"}}).sentences()) == 0
    with pytest.raises(ValueError, match="unit must be 'sentence', 'word' or 'token', not 'words'"):
        sample_of("a").units("words")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text("a🦜", max_size=3), max_size=6), st.data())
def test_characters_and_tokens_map_to_all_that_they_touch(strings, data):
    strings = ["a", *strings]
    sample = sample_of(*strings)
    held, length = [], 0
    for string in strings:
        held.append(set(range(length, length := length + len(string))) or {length - 1})
    start = data.draw(st.integers(0, length - 1))
    end = data.draw(st.integers(start + 1, length))
    [first], [last] = sample.characters().to_tokens([start], [end])
    assert list(range(first, last)) == [at for at, own in enumerate(held) if own & set(range(start, end))]
    first = data.draw(st.integers(0, len(strings) - 1))
    last = data.draw(st.integers(first + 1, len(strings)))
    [start], [end] = sample.characters().to_characters([first], [last])
    assert set(range(start, end)) == set().union(*held[first:last])

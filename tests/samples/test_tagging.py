import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from inif import Sample, TextTagMode
from inif.converters.text import from_texts
from tests.builders import document, flat_documents, flat_pair, sample, sequence, shared_pair, stored, tokens


class Specials:
    all_special_ids = (ord("b"), ord("Z"))


VERBS = [
    lambda target: target.tag_by_regex("[bX]", "t"),
    lambda target: target.tag_by_regex(r"\d|seq", "t"),
    lambda target: target.tag_by_regexes([("a", "t"), (re.compile("C", re.I), "u")]),
    lambda target: target.tag_by_text_regex("cde|ab", "t"),
    lambda target: target.tag_by_text_regex("eX|ca", "t", "last"),
    lambda target: target.tag_by_text_regex(r"\d|.$", "t"),
    lambda target: target.tag_by_predicate(lambda token: token.id > 1000, "t"),
    lambda target: target.tag_by_predicates(
        [(lambda token: token.id > 99, "t"), (lambda token: token.extras, "u")]
    ),
    lambda target: target.tag_special_tokens(Specials()),
    lambda target: target.find(where='prev(token) == "a" and role == "user"').tag("t"),
    lambda target: target.find("bc", within="user").set_extra("p", [1]),
    lambda target: target.find("b").untag("user"),
]


@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_gives_the_same_on_a_document_and_on_its_samples_flat_or_not(verb):
    flat, whole, singly = flat_pair(), shared_pair(), shared_pair()
    for target in (flat, whole, *singly.samples):
        verb(target)
    assert whole == singly
    assert whole.expand_sequences() == flat


@given(flat_documents(), st.lists(st.sampled_from(VERBS), max_size=3))
def test_deduplication_is_invisible(flat, verbs):
    shared = flat.deduplicate_sequences(3)
    for verb in verbs:
        verb(flat)
        verb(shared)
    assert shared.expand_sequences() == flat


@given(
    st.lists(st.lists(st.text("ab ", max_size=3), max_size=8), max_size=3),
    st.sampled_from(["ab", "a*", r"\bb+", " a|b$", "^."]),
)
def test_a_text_regex_tags_the_tokens_that_share_a_character_with_a_match(samples, pattern):
    doc = document(*(sample(pieces) for pieces in samples))
    doc.tag_by_text_regex(pattern, "t")
    for made, pieces in zip(doc.samples, samples, strict=True):
        matched = {place for match in re.finditer(pattern, "".join(pieces)) for place in range(*match.span())}
        expected, cursor = [], 0
        for position, piece in enumerate(pieces):
            if matched & (set(range(cursor, cursor + len(piece))) or {cursor - 1}):
                expected.append(position)
            cursor += len(piece)
        assert made.annotation_positions("t") == expected


@pytest.mark.parametrize(
    ("pattern", "mode", "expected"),
    [
        ("東京", "all", [(0, 4)]),
        ("京", "all", [(2, 4)]),
        ("東京", TextTagMode.FIRST, [(0, 1)]),
        ("東京", "last", [(3, 4)]),
        ("(?r).", "first", [(0, 1), (2, 3)]),
    ],
)
def test_the_pieces_of_a_split_character_belong_to_it(pattern, mode, expected):
    made = sample(["東", "", "京", ""])
    made.tag_by_text_regex(pattern, "t", mode)
    assert made.annotation_ranges("t") == expected


def test_a_token_regex_searches_each_string_with_its_leading_space():
    made = sample([" the", "the", "other", "²"])
    made.tag_by_regexes(
        [("the", "any"), ("^the", "start"), (r"\w", "ours"), (re.compile(r"\w"), "re"), ("z", "none")]
    )
    assert {tag.name: tag.ranges for tag in made.annotations} == {
        "any": [(0, 3)],
        "start": [(1, 2)],
        "ours": [(0, 3)],
        "re": [(0, 4)],
    }


def test_hits_at_the_edges_of_neighbouring_samples_stay_apart():
    doc = document("xa", "", "ax", *["a" * 9_000] * 9)
    doc.tag_by_regex("a", "t")
    doc.tag_by_text_regex("aa", "u")
    assert [made.annotation_ranges("t") for made in doc.samples] == [
        [(1, 2)],
        [],
        [(0, 1)],
        *[[(0, 9_000)]] * 9,
    ]
    assert [len(made.annotations) for made in doc.samples] == [1, 0, 1, *[2] * 9]


def test_a_match_expands_only_its_own_ref():
    def made(name):
        return Sample(id=name, tokens=[{"token": "r"}, *tokens("X"), {"token": "q"}])

    doc = document(made("0"), made("1"), sequences=[sequence("r", "abc"), sequence("q", "def")])
    doc.samples[0].tag_by_regex("e", "t")
    assert list(map(stored, doc.samples)) == [["r", *"Xdef"], ["r", "X", "q"]]
    assert doc.samples[0].annotation_ranges("t") == [(3, 4)]


def test_a_detached_sample_skips_refs_with_a_warning_unless_given_sequences():
    made = Sample(id="s", tokens=[*tokens("a"), {"token": "r"}, *tokens("b")])
    with pytest.warns(UserWarning, match="ref to 'r' is skipped") as caught:  # noqa: PT031
        made.tag_by_regex("", "any")
        made.tag_by_text_regex("a.*b", "across")
        made.tag_by_predicate(lambda token: token.id > 0, "asked")
    assert {warning.filename for warning in caught} == {__file__}
    around = [(0, 1), (2, 3)]
    assert {tag.name: tag.ranges for tag in made.annotations} == {"any": around, "asked": around}
    with pytest.raises(ValueError, match="'r'"):
        made.tag_by_regex("y", "t", sequences=[])
    with warnings.catch_warnings(action="error"):
        made.tag_by_regex("y", "t", [sequence("r", "xy")])
    assert (stored(made), made.annotation_ranges("t")) == (list("axyb"), [(2, 3)])


@pytest.mark.parametrize(
    ("verb", "error", "cause"),
    [
        (lambda doc: doc.tag_by_regexes([("a", "t"), ("(", "u")]), ValueError, r"missing \)"),
        (lambda doc: doc.tag_by_regex(b"a", "t"), ValueError, "a pattern is a string"),
        (lambda doc: doc.tag_by_regex("a", None), ValueError, "string"),
        (lambda doc: doc.tag_by_text_regex("a", "t", "middle"), ValueError, "'first'"),
        (lambda doc: doc.tag_by_predicate("a", "t"), ValueError, "function"),
        (
            lambda doc: doc.tag_by_predicate(lambda token: 1 / (token.id - ord("Z")), "t"),
            ZeroDivisionError,
            "zero",
        ),
    ],
)
def test_a_tagger_that_fails_changes_nothing(verb, error, cause):
    doc = shared_pair()
    with pytest.raises(error, match=cause):
        verb(doc)
    assert doc == shared_pair()


def test_special_tokens_of_a_real_tokenizer_are_found_inside_a_shared_run():
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    doc = from_texts([f"<|endoftext|>One two three four five {end}" for end in ("six", "東京")], tokenizer)
    assert len(doc.sequences) == 1
    doc.tag_special_tokens(tokenizer)
    assert doc.find(within="special").texts == ["<|endoftext|>"] * 2

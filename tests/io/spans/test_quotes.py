"""A judge's quotes find their tokens, or are reported. The rows here are model-written."""

import itertools
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif.converters.text import from_texts
from inif.io.spans.occurrences import occurrences
from tests.builders import document
from tests.chat.chats import GPT2, said, tokenizer, with_template


def imported(text, *quotes, codebook=None):
    """The report, and each span's name and place, in a document where one character is one token."""
    doc = document(text)
    doc.codebook = codebook
    pairs = [quote if isinstance(quote, tuple) else ("x", quote) for quote in quotes]
    report = doc.import_spans(
        [{"sample_id": 0, "name": name, "quote": quote} for name, quote in pairs], "judge"
    )
    return report, [(span.name, span.positions[0], span.positions[-1] + 1) for span in doc.samples[0].spans]


def starts(text, *quotes, **options):
    report, spans = imported(text, *quotes, **options)
    return [start for _, start, _ in spans], [entry["row"] for entry in report.ambiguous]


@pytest.mark.parametrize(
    ("written", "quote"),
    [
        ("Let me\n check.", "let me check."),
        ("2+2 = 4", "2 + 2=4"),
        ("It’s “done”", 'it\'s "done"'),
        ('say "no"', "say 'no'"),
        ("so – yes…", "so - yes..."),
        ("Straße İzmir", "STRASSE İZMIR"),
        ("οδός", "ΟΔΌΣ"),
        ("a\u00a0b\u200bc", " a bc\n"),
        (unicodedata.normalize("NFD", "café 한국"), "café 한국"),
        ("café 한국", unicodedata.normalize("NFD", "café 한국")),
    ],
)
def test_misquotes_that_do_not_matter(written, quote):
    assert imported(f"ß 🙂 {written} end", quote)[1] == [("x", 4, 4 + len(written))]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("I know", "no"),
        ("is 125", "is 12"),
        ("is 3.5", "is 3"),
        ("café", "cafe"),
        ("Maß", "mas"),
        ("한", "하"),
    ],
)
def test_a_short_quote_never_cuts_a_word_or_a_number(text, quote):
    report, spans = imported(text, quote)
    assert not spans
    assert "part of a longer" in report.unmatched[0]["reason"]


def test_where_a_quote_may_end():
    assert imported("I know, no.", "no")[1] == [("x", 8, 10)]
    assert imported("我住在東京都", "東京")[1] == [("x", 3, 5)]
    assert imported("Now let me double check the result", "Now let me double check the res")[1] == [
        ("x", 0, 31)
    ]


def test_a_quote_that_is_not_found_is_reported_and_the_others_are_added():
    report, spans = imported("One. Two.", "One.", "Three.", "Two.")
    assert (report.added, len(spans)) == (2, 2)
    [entry] = report.unmatched
    assert (entry["row"], entry["quote"], entry["given"]["name"]) == (2, "Three.", "x")
    assert repr(report).startswith("Added 2 spans, 1 unmatched.\n  unmatched: row 2, sample '0', 'Three.'")


def test_a_paraphrase_is_not_added_but_its_nearest_text_is_shown():
    report, spans = imported("First. Let me check the sum. Last.", "Let us check the sum.")
    [entry] = report.unmatched
    assert (spans, entry["places"]) == ([], [(7, 28)])
    assert entry["reason"].endswith("the nearest is 'Let me check the sum.'")


def test_the_report_shows_text_as_text():
    report, _ = imported("One.", "<script>alert(1)</script>")
    assert "&lt;script&gt;" in report._repr_html_()
    assert "<script" not in report._repr_html_()


TEXT = "Wait. A. Wait. B. Wait."


@pytest.mark.parametrize(
    ("quotes", "expected"),
    [
        (["Wait."] * 3, ([0, 9, 18], [])),
        ([("a", "Wait."), ("b", "Wait."), ("c", "Wait.")], ([0, 9, 18], [])),
        (["Wait.", "A."], ([0, 6], [])),
        (["A.", "Wait.", "B."], ([6, 9, 15], [])),
        (["A.", ("a", "Wait."), ("b", "Wait."), "B."], ([6, 9, 9, 15], [])),
        (["A.", (["a", "b"], "Wait."), "B.", "Wait."], ([6, 9, 9, 15, 18], [])),
        (["Wait."], ([], [1])),
        (["Wait."] * 2, ([], [1, 2])),
        (["Wait."] * 4, ([], [1, 2, 3, 4])),
        (["A.", "Wait."], ([6], [2])),
        (["B.", "Wait.", "A."], ([15, 6], [2])),
        ([("a", "B."), ("a", "Wait."), ("b", "Wait."), ("b", "A.")], ([15, 18, 0, 6], [])),
    ],
)
def test_order_settles_a_repeated_quote_only_if_one_place_fits(quotes, expected):
    assert starts(TEXT, *quotes) == expected


def test_an_ambiguous_row_lists_the_places_that_are_left():
    assert imported(TEXT, "A.", "Wait.")[0].ambiguous[0]["places"] == [(9, 14), (18, 23)]


def test_a_quote_may_lie_inside_the_row_before_unless_the_names_exclude_each_other():
    quotes = ("a", "No, wait."), ("b", "Wait.")
    assert starts("No, wait. Wait.", *quotes) == ([0], [2])
    assert starts("No, wait. Wait.", *quotes, codebook=["a", "b"]) == ([0, 10], [])


def test_each_author_has_an_order_of_their_own():
    doc = document(TEXT)
    rows = [{"sample_id": "0", "name": "x", "quote": "Wait.", "by": by} for by in "pqpqpq"]
    assert doc.import_spans(rows).added == 6


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=7), st.data())
def test_settling_equals_trying_every_way(letters, data):
    picked = sorted(data.draw(st.sets(st.sampled_from(range(len(letters))), min_size=1)))
    ways = [
        way
        for way in itertools.combinations(range(len(letters)), len(picked))
        if all(letters[one] == letters[other] for one, other in zip(way, picked, strict=True))
    ]
    is_sure = [len(set(places)) == 1 for places in zip(*ways, strict=True)]
    assert starts(" ".join(letters), *(letters[at] for at in picked)) == (
        [2 * at for at, sure in zip(picked, is_sure, strict=True) if sure],
        [number for number, sure in enumerate(is_sure, 1) if not sure],
    )


def test_within_keeps_a_quote_out_of_the_prompt_and_the_template_is_never_labelled():
    chat = [
        said("user", "Is it in Paris?"),
        said("assistant", "Yes.", reasoning_content="Is it in Paris? Sure."),
    ]
    doc = from_texts([chat], with_template("qwen3"), ["s"])
    rows = [{"sample_id": "s", "name": "x", "quote": quote} for quote in ("is it in paris?", "assistant")]
    report = doc.import_spans(rows)
    assert (report.added, len(report.ambiguous)) == (0, 1)
    assert "only in the chat template" in report.unmatched[0]["reason"]
    report = doc.import_spans([*rows, rows[0] | {"quote": "Yes."}], within="reasoning")
    assert [entry["reason"] for entry in report.unmatched] == ["it is not within 'reasoning'"] * 2
    assert list(doc.find_spans("x")) == list(doc.sentences(within="reasoning"))[:1]
    with pytest.raises(ValueError, match="did you mean 'reasoning'"):
        doc.import_spans(rows, within="resoning")


def test_split_characters_keep_all_their_tokens_and_shared_runs_are_found():
    texts = [f"All the samples start like this. I ❤ 東京 🙂{end}" for end in ("", " too")]
    doc = from_texts(texts, tokenizer(GPT2))
    assert doc.sequences
    quotes = ["start like", "東京", "🙂"]
    doc.import_spans(
        {"sample_id": it.id, "name": "x", "quote": quote} for it in doc.samples for quote in quotes
    )
    for sample in doc.expand_sequences().samples:
        ids = [[sample.tokens[at].id for at in span.positions] for span in sample.spans]
        assert [tokenizer(GPT2).decode(own).strip() for own in ids] == quotes


def test_many_needles_are_found_as_one_is():
    rng = random.Random(0)
    text = "".join(rng.choices("ab東", k=3000))
    needles = {text[at : at + rng.randint(1, 40)] + rng.choice(["", "a"]) for at in range(0, 3000, 4)}
    assert len(needles) > 300
    assert occurrences(text, needles) == {needle: occurrences(text, [needle])[needle] for needle in needles}

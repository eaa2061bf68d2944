import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif import QueryError, SampleScore
from tests.builders import document, sample

NAN = float("nan")


def example():
    first = sample(
        ["The", " cat", " 12", " sat", "."], "first", scores=[SampleScore(scorer="ok", value=True)]
    )
    first.set_extras("logprob", [-1.0, -6.0, -9.0, NAN], [1, 2, 3, 4])
    first.set_extras("mixed", [1, "a", None, [1, 2], {"k": 2**53 + 1}])
    first.set_extras("two words", [0.5], [0])
    first.annotate("user", [(0, 2)])
    first.annotate("assistant", [(2, 4)])
    second = sample(["No", "."], "second", scores=[SampleScore(scorer="ok", value=False)])
    second.metadata = {"split": "train", "sizes": {"k": 2}}
    return document(first, second, sample([], "empty"))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("logprob < -5", " 12| sat"),
        ('logprob < -5 and role == "assistant"', " 12| sat"),
        ("-7 < logprob <= -1", " cat| 12"),
        ("not logprob < -5", " cat|."),
        ("logprob != -1", " 12| sat|."),
        ('logprob < -8 or token == "No"', " sat|No"),
        ('not (logprob < -5 and token == ".")', "The| cat| 12| sat|.|No"),
        ('not has("logprob")', "The|No|."),
        ("abs(logprob) * 2 - 1 > 10", " 12| sat"),
        ("logprob / 0 < 0 and 9 ** 9 ** 9 ** 9 > 1", " cat| 12| sat"),
        ("position % 2 == 1", " cat| sat|."),
        ("position in [0, 4]", "The|.|No"),
        ("id == 46", ".|."),
        ('token not in (".", "The", " cat")', " 12| sat|No"),
        ('"at" in token', " cat| sat"),
        ('token.strip().isdigit() or token.lower().startswith(("th", "no"))', "The| 12|No"),
        ("len(token) == 2", "No"),
        ('matches("\\d")', " 12"),
        ('tagged("user") and not tagged("unknown")', "The| cat"),
        ('role != "user"', " 12| sat"),
        ('prev(token) == "."', ""),
        ('next(token) == "."', " sat|No"),
        ("logprob < prev(logprob)", " 12| sat"),
        ('prev(prev(token)) == "The" and prev(token, 2) == "The"', " 12"),
        ("next(True)", "The| cat| 12| sat|No"),
        ('not next(tagged("assistant"))', "The| sat|.|No|."),
        ('not prev(tagged("user") or tagged("assistant"), 2)', "The| cat|No|."),
        ('not next(token) == "."', "The| cat| 12"),
        ('metadata("split") == "train" and metadata("sizes")["k"] == 2', "No|."),
        ('tag.any("user") and tag.count("user") == 1 and position == 4', "."),
        ('tag.share("user") < 0.4', "No|."),
        ('score("ok")', "The| cat| 12| sat|."),
        ('score("ok") == False', "No|."),
        ('not score("unknown")', ""),
        ('extra("two words") == 0.5', "The"),
        ("mixed > 0", "The"),
        ("mixed + 1 == 2", "The"),
        ("mixed is None", " 12"),
        ("2 in mixed", " sat"),
        ('mixed["k"] == 9007199254740993', "."),
        ('mixed["k"] == 9007199254740992', ""),
        ("mixed", "The| cat| sat|."),
        ("\n  True and\n position == 4", "."),
        ("logit_lens", ""),
    ],
)
def test_an_expression_selects(where, expected):
    doc = example()
    assert "|".join(doc.find(where=where).texts) == expected
    assert "|".join(text for made in doc.samples for text in made.find(where=where).texts) == expected


@pytest.mark.parametrize(
    ("where", "cause", "marked"),
    [
        ("logprb < 1", "did you mean logprob", "logprb"),
        (' token == "é" and Mixed', "did you mean mixed", "Mixed"),
        ("two_words > 1", r"did you mean extra\('two words'\)", "two_words"),
        ("position == true", "did you mean True", "true"),
        ('taged("x")', "did you mean tagged", "taged"),
        ("tagged(user)", r'write tagged\("name"\)', "user"),
        ("prev()", r"write prev\(value\)", "prev()"),
        ("id = 3", "compare with ==", "="),
        ("id > 3 and", "invalid syntax", ""),
        ("(id > 3) & (id < 9)", "write and", "(id > 3) & (id < 9)"),
        ("id > 0 and token < 3", "not supported between", "token < 3"),
        ('token * 999999999999 == ""', "needs numbers", "token * 999999999999"),
        ('matches("(")', r"missing \)", 'matches("(")'),
        ('__import__("os").system("true")', "unknown method", '__import__("os").system("true")'),
        ("token.__class__", "not part of", "token.__class__"),
        ("[x for x in token]", "not part of", "[x for x in token]"),
        ("(lambda: 1)()", "not part of", "(lambda: 1)()"),
        ("id in [id]", "expected a number", "id"),
        ("  ", "empty", ""),
        ('logprob < "-5"', "without quotes", '"-5"'),
        ('"-1" == prev(logprob)', "without quotes", '"-1"'),
        ('id in ["46"]', "without quotes", '["46"]'),
        ('score("ok") == "True"', "without quotes", '"True"'),
        ("token != 12", "text with a number", "12"),
        ("tag.any", r'write tag.any\("name"\)', "tag.any"),
        ('tagged("user", quiet=True)', "write tagged", 'tagged("user", quiet=True)'),
    ],
)
def test_a_mistake_is_pointed_at(where, cause, marked):
    with pytest.raises(QueryError, match=cause) as caught:
        example().find(where=where)
    assert caught.value.source[caught.value.offset : caught.value.end] == marked


@pytest.mark.parametrize(
    "where",
    ["(" * 4000 + "1" + ")" * 4000, "-" * 9000 + "1", "1+" * 4000 + "1", "1" * 20_000, "\0", "\ud800"],
    ids=len,
)
def test_a_monstrous_expression_is_refused(where):
    with pytest.raises(QueryError):
        example().find(where=where)


def test_a_mistake_is_found_in_a_document_without_tokens():
    with pytest.raises(QueryError, match="unknown name"):
        document().find(where="nonsense")


ATOMS = [
    "token",
    "id",
    "position",
    "role",
    "logprob",
    "mixed",
    "1",
    "-2.5",
    "1e999",
    "9" * 400,
    '"a"',
    "None",
    "True",
    "[]",
    '[1, "a"]',
    "[0, 1]",
    'score("ok")',
]
FORMS = [
    "({} < {})",
    "({} == {})",
    "({} in {})",
    "({} and {})",
    "({} or {})",
    "({} ** {})",
    "({} // {})",
    "(not {})",
    "(-{})",
    "prev({})",
    "next({}, 9)",
    "len({})",
    "abs({})",
    "({})[0]",
    "({}).strip(1)",
    "({}).lower()",
]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


@given(expressions)
def test_any_expression_gives_hits_or_a_query_error(where):
    doc = example()
    try:
        hits = doc.find(where=where)
    except QueryError as error:
        assert error.source == where  # noqa: PT017
    else:
        assert hits.texts == [text for made in doc.samples for text in made.find(where=where).texts]

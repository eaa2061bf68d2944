"""Tags, spans and texts stay on their tokens when the list of tokens is edited."""

import copy
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inif import InifDocument, Span, Text
from tests.builders import document, sample, shared_pair, stored, tokens

LETTERS = "abcdefgh"


def marked():
    """The text is "cdef", its child "ef", the tag "cd" and "g", and the span "d" and "b"."""
    text = Text(name="text", start=2, end=6, children=[Text(name="child", start=4, end=6)])
    made = sample(LETTERS, texts=[text], spans=[Span(name="span", positions=[3, 1])])
    made.annotate("tag", [(2, 4), (6, 7)])
    return made


def covered(made):
    made.check()
    strings = stored(made)
    [text] = made.texts
    places = [
        range(text.start, text.end),
        range(text.children[0].start, text.children[0].end),
        made.annotation_positions("tag"),
        [position for span in made.spans for position in span.positions],
    ]
    return tuple("".join(strings[position] for position in positions) for positions in places)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("del s.tokens[0]", ("cdef", "ef", "cdg", "db")),
        ("s.tokens.pop(3)", ("cef", "ef", "cg", "b")),
        ("del s.tokens[::-2]", ("ce", "e", "cg", "")),
        ("del s.tokens[3:7]", ("c", "", "c", "b")),
        ("s.tokens.clear()", ("", "", "", "")),
        ("s.tokens.insert(2, X)", ("cdef", "ef", "cdg", "db")),
        ("s.tokens.insert(3, X)", ("cXdef", "ef", "cXdg", "db")),
        ("s.tokens.insert(4, X)", ("cdXef", "ef", "cdg", "db")),
        ("s.tokens[3] = X", ("cXef", "ef", "cXg", "Xb")),
        ("s.tokens[3:4] = [X, Y]", ("cXYef", "ef", "cXYg", "XYb")),
        ("s.tokens[1:3] = [X]", ("def", "ef", "dg", "d")),
        ("s.tokens[:] = s.tokens[1:]", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = s.tokens[1:] + [X]", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = [X] + s.tokens", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = [it for it in s.tokens if it.token not in 'ace']", ("df", "f", "dg", "db")),
        ("s.tokens = s.tokens * 2", ("cdef", "ef", "cdg", "db")),
        ("k = s.tokens; k *= 2; del k[0]", ("cdef", "ef", "cdg", "db")),
        ("k = s.tokens; s.tokens = [k[7], *k[2:7]]", ("cdef", "ef", "cdg", "d")),
        ("k = s.tokens; k[:] = [*k[2:7], k[0]]", ("cdef", "ef", "cdg", "d")),
        ("s.tokens = [it.model_copy() for it in s.tokens if it.token not in 'ace']", ("df", "f", "dg", "db")),
        ("s.tokens = tokens('bdfgh')", ("df", "f", "dg", "db")),
        ("s.tokens = s.tokens[-1:] + s.tokens[:-1]", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = tokens('gabcdefh')", ("cdef", "ef", "gcd", "db")),
        ("s.tokens = tokens('agcdefbh')", ("cdef", "ef", "gcd", "db")),
        ("s.tokens = tokens('abXYefgh')", ("XYef", "ef", "XYg", "Yb")),
        ("s.tokens[1::2] = tokens('BDFH')", ("cDeF", "eF", "cDg", "DB")),
        ("s.tokens = tokens('bcdefgh')", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = tokens('aXYbcdefgh')", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = tokens('abc')", ("c", "", "c", "b")),
        ("s.tokens.sort(key=lambda it: it.token == 'b')", ("cdef", "ef", "cdg", "db")),
        ("s.tokens = tokens('ABCDEFGH')", ("CDEF", "EF", "CDG", "DB")),
        ("s.tokens = tokens('ABCDEFGHI')", ("", "", "", "")),
        ("old = s.tokens; s.tokens = old[:]; del old[0]", ("cdef", "ef", "cdg", "db")),
    ],
)
def test_each_kind_of_edit(edit, expected):
    made = marked()
    exec(edit, {"s": made, "tokens": tokens, **dict(zip("XY", tokens("XY"), strict=True))})
    assert covered(made) == expected


def test_what_loses_all_its_tokens_is_removed():
    made = marked()
    del made.tokens[1:7]
    assert (made.annotations, made.spans) == ([], [])


def reloaded(made, path):
    document(made).save(path)
    return InifDocument.load(path).samples[0]


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda made, _: copy.copy(made),
        lambda made, _: copy.deepcopy(made),
        lambda made, _: pickle.loads(pickle.dumps(made)),
        lambda made, _: made.model_copy(update={"tokens": made.tokens[:]}),
        lambda made, folder: reloaded(made, folder / "a.json"),
        lambda made, folder: reloaded(made, folder / "a.inif"),
    ],
)
def test_a_copy_follows_its_own_tokens_only(duplicate, tmp_path):
    made = marked()
    twin = duplicate(made, tmp_path)
    del twin.tokens[0]
    assert covered(twin) == covered(made) == covered(marked())


def test_a_ref_counts_as_one_and_may_be_expanded_by_hand():
    made = shared_pair(spans=[{"name": "span", "positions": [6]}]).samples[0]
    made.tokens.insert(0, *tokens("Q"))
    assert made.spans[0].positions == [3]
    made.tokens = made.get_expanded_tokens()
    assert made.spans[0].positions == [7]


@given(
    st.lists(st.sampled_from(["keep", "drop", "X"]), min_size=8, max_size=8).filter(lambda it: "keep" in it)
)
def test_the_tokens_that_remain_keep_their_marks_and_gain_none(fates):
    made, before = marked(), covered(marked())
    new = []
    for token, fate in zip(made.tokens[:], fates, strict=True):
        new += {"keep": [token], "drop": [], "X": tokens("XX")}[fate]
    made.tokens = new
    kept = {letter for letter, fate in zip(LETTERS, fates, strict=True) if fate == "keep"}
    assert [now.replace("X", "") for now in covered(made)] == [
        "".join(letter for letter in letters if letter in kept) for letters in before
    ]


@given(st.text("ab", min_size=8, max_size=8), st.permutations(range(8)), st.integers(1, 8), st.booleans())
def test_each_token_keeps_its_own_records_among_equal_ones(text, order, kept, as_copies):
    made = sample(text, spans=[Span(name=str(at), positions=[at]) for at in range(8)])
    for at in range(8):
        made.annotate_positions(str(at), [at])
    made.tokens = [copy.deepcopy(made.tokens[at]) if as_copies else made.tokens[at] for at in order[:kept]]
    made.check()
    expected = {str(old): [new] for new, old in enumerate(order[:kept])}
    assert {span.name: span.positions for span in made.spans} == expected
    assert {tag.name: made.annotation_positions(tag.name) for tag in made.annotations} == expected


def test_records_follow_the_tokens_that_a_ref_stands_for():
    doc = shared_pair()
    made = doc.samples[0]
    made.annotate("both", [(0, 2)])
    made.tokens = [token for token in made.get_expanded_tokens() if token.token not in "bY"]
    assert made.find(within="both").joined().texts == ["acdeX"]
    made.annotate("part", [(1, 2)])
    made.tokens = [{"token": "seq_0"}, *tokens("X")]
    assert [made.find(within=name).joined().texts for name in ("both", "part")] == [["abcdeX"], ["c"]]
    made.remove_annotation("part")
    made.tokens[:5] = [{"token": "seq_0"}]
    assert (stored(made), made.annotation_ranges("both")) == (["seq_0", "X"], [(0, 2)])


def labels_by_token(made):
    return {name: set(made.find(within=name).texts) for name in ("tag", "span")}


places = st.integers(0, len(LETTERS) - 1)


@given(st.lists(st.tuples(st.booleans(), places, places), max_size=5))
def test_tags_and_spans_follow_a_token_that_is_swapped_or_popped_and_inserted(steps):
    made = marked()
    for is_swap, one, other in steps:
        if is_swap:
            made.tokens[one], made.tokens[other] = made.tokens[other], made.tokens[one]
        else:
            made.tokens.insert(other, made.tokens.pop(one))
    made.check()
    assert labels_by_token(made) == {"tag": set("cdg"), "span": set("bd")}


def test_a_tag_that_is_made_while_a_token_is_out_stays():
    made = marked()
    last = made.tokens.pop()
    made.annotate("tag", [(0, 1)])
    made.tokens.append(last)
    assert labels_by_token(made)["tag"] == set("acdg")

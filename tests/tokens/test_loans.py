"""Reading tokens keeps nothing, and a token that was changed or kept stays the sample's own."""

import tracemalloc

import numpy as np
import pytest

from inif.tokens.expansion import ask_tokens
from tests.builders import sample, shared_pair

SIZE = 3000


def with_lens(size=SIZE):
    made = sample("a" * size)
    made.set_extras("lens", [{"top": [[0.5]] * 40}] * size)
    made.set_extras("p", [1] * size)
    return made


def ask(made, predicate):
    return ask_tokens(made.tokens, np.arange(made.position_map().expanded_length), predicate)


def loop(made, predicate):
    return [predicate(token) for token in made.tokens]


def kept_by(action):
    tracemalloc.start()
    try:
        result = action()  # noqa: F841
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("walk", [ask, loop])
def test_reading_every_lens_keeps_a_few_bytes_a_token(walk):
    made = with_lens()
    assert kept_by(lambda: all(walk(made, lambda token: len(token.lens["top"])))) < 50 * SIZE


@pytest.mark.parametrize("read", ["s.get_expanded_tokens()", "s.select_by_position(slice(None))"])
def test_a_lens_is_parsed_only_when_it_is_read(read):
    made = with_lens(300)
    assert kept_by(lambda: [it.p for it in eval(f"{read}, s.tokens[:]", {"s": made})[1]]) < 1000 * 300


@pytest.mark.parametrize("walk", [ask, loop])
@pytest.mark.parametrize(
    ("during", "after", "check"),
    [
        ("t.p = 1.0", "", "type(t['p']) is float"),
        ("t.pop_extra('lens')", "", "'lens' not in t"),
        ("t.token = 'b'", "", "t['token'] == 'b'"),
        ("t.lens['top'][0].append(1)", "", "t['lens']['top'][0] == [0.5, 1]"),
        ("kept.append(t)", "it.q = 2", "t['q'] == 2"),
        ("kept.append(t.model_extra)", "it['q'] = 2", "t['q'] == 2"),
        ("kept.append(t.lens['top'][1])", "it.clear()", "t['lens']['top'][1] == []"),
    ],
)
def test_a_token_that_is_changed_or_kept_is_the_samples_own(walk, during, after, check):
    made, kept = with_lens(20), []
    walk(made, lambda token: exec(during, {"t": token, "kept": kept}))
    for it in kept:
        exec(after, {"it": it})
    assert all(eval(check, {"t": token}) for token in made.model_dump()["tokens"])


def test_a_predicate_sees_the_tokens_of_refs_and_live_ones_in_order():
    made, seen = shared_pair().samples[0], []
    live = made.tokens[1]
    answers = ask(made, lambda token: seen.append(token.token) or token is live)
    assert ("".join(seen), answers.nonzero()[0].tolist()) == ("abcdeXY", [5])

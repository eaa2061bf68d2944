import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from inif import Sample, TokenOrSeqRef
from inif.tokens.packed import PackedTokens
from tests.builders import document, sample, shared_pair, stored, tokens


def test_indexing_hands_out_the_same_object_and_it_is_the_truth():
    made = sample("abc")
    token = made.tokens[1]
    assert token is made.tokens[-2] is made.tokens[1:][0] is list(made.tokens)[1]
    token.token, token.p = "B", {"a": []}
    token.p["a"].append(1)
    assert made.model_dump()["tokens"][1] == {"token": "B", "id": 98, "p": {"a": [1]}}
    assert made.find("B").texts == ["B"]


def test_a_token_passed_in_stays_live_in_every_place_that_holds_it():
    token = TokenOrSeqRef(token="a", id=1)
    one, other = Sample(id="1", tokens=[token, token]), sample("x")
    other.tokens.append(token)
    token.set_extra("p", 0.5)
    assert one.get_extras("p").tolist() == [0.5, 0.5]
    assert other.get_extras("p").tolist() == [None, 0.5]


def test_it_behaves_as_a_list():
    made = sample("abc")
    a, b, c = plain = list(made.tokens)
    assert made.tokens == plain
    assert plain == made.tokens
    assert made.tokens != plain[:2]
    assert made.tokens != [1, 2, 3]
    assert (made.tokens + [a], [a] + made.tokens, made.tokens * 2) == ([a, b, c, a], [a, a, b, c], plain * 2)  # noqa: RUF005
    assert (b in made.tokens, made.tokens.index(c), made.tokens.count(a)) == (True, 2, 1)
    assert list(reversed(made.tokens)) == [c, b, a]
    made.tokens.sort(key=lambda token: -token.id)
    held = made.tokens
    made.tokens += [{"token": "d", "id": 4}]
    assert made.tokens is held
    assert stored(made) == list("cbad")
    with pytest.raises(IndexError):
        made.tokens[4]
    with pytest.raises(ValueError, match="extended slice"):
        made.tokens[::2] = [a]
    with pytest.raises(ValueError, match="TokenOrSeqRef"):
        made.tokens.append("e")
    assert stored(made) == list("cbad")


def test_walking_a_long_list_gives_every_token_once():
    text = "abcdefg" * 500
    by_index, by_iteration = sample(text), sample(text)
    assert "".join(by_index.tokens[position].token for position in range(len(text))) == text
    assert "".join(token.token for token in by_iteration.tokens) == text


def test_replacing_tokens_packs_them_and_keeps_the_sample_in_its_document():
    first = shared_pair().samples[0]
    first.tokens = [*tokens("Q"), {"token": "seq_0"}]
    assert first.find("Qabc").texts == ["Qabc"]
    assert first.model_copy(update={"tokens": tokens("zz")}).find("z").texts == ["z", "z"]


def test_pydantic_dumps_it_as_a_list_with_every_option():
    made = Sample(id="s", tokens=[{"token": "r"}, {"token": "a", "id": 1, "p": float("inf")}])
    assert made.model_dump(include={"tokens": {0}}) == {"tokens": [{"token": "r", "id": None}]}
    assert made.model_dump(exclude_none=True)["tokens"][0] == {"token": "r"}
    assert json.loads(made.model_dump_json())["tokens"][1]["p"] == float("inf")
    assert Sample.model_validate_json(made.model_dump_json()) == made


def test_a_pickled_sample_is_small_and_opens_in_another_process():
    sample([chr(code) for code in range(0x4E00, 0x6000)])
    first = shared_pair().samples[0]
    first.set_extras("p", [[1]], [6])
    pickled = pickle.dumps(first)
    program = (
        "import pickle, sys; sample = pickle.load(sys.stdin.buffer);"
        "print([token.token for token in sample.get_expanded_tokens()], sample.tokens[2].p)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=pickled, capture_output=True, check=True)
    assert done.stdout.decode().strip() == f"{list('abcdeXY')} [1]"
    assert len(pickled) < 2000


def test_library_verbs_never_unpack_tokens(monkeypatch, tmp_path):
    monkeypatch.setattr(PackedTokens, "_hand_out", lambda *_: pytest.fail("tokens were unpacked"))
    doc = document("abcdeXY", "abcdeZ").deduplicate_sequences()
    doc.tag_by_regex("X", "x")
    doc.find(regex="cd", where="id > 0").set_extra("p", 1.0)
    for name in ("a.json", "a.inif"):
        doc.subset(bool).expand_sequences().save(tmp_path / name)
        assert type(doc).load(tmp_path / name) == pickle.loads(pickle.dumps(doc)).expand_sequences()
    assert "7 tokens" in repr(doc.samples)


@pytest.mark.parametrize(
    "write",
    [
        lambda made, at: made.materialize_position(at)[1].set_extra("p", 1.0),
        lambda made, at: made.set_extras("p", [1.0], [at]),
        lambda made, at: (
            made.tokens[at - 1200].set_extra("p", 1.0) if at >= 200 else made.set_extras("p", [1.0], [at])
        ),
    ],
)
def test_threads_lose_no_writes(write):
    made = document("a" * 200 + "b" * 1000, "a" * 200).deduplicate_sequences().samples[0]
    made.materialize_position(0)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda at: write(made, at), range(1200)))
    finally:
        sys.setswitchinterval(interval)
    assert made.get_extras("p").count() == 1200

import copy
import pickle

import pytest

from inif import Sample, TokenOrSeqRef
from tests.builders import sample, sequence, shared_pair, stored


@pytest.fixture(params=["built", "unpacked"])
def token(request):
    return TokenOrSeqRef(token="a", id=97) if request.param == "built" else sample("a").tokens[0]


def test_extras_are_the_same_by_method_and_by_attribute(token):
    token.set_extra("p", 1)
    token.p = 2
    assert (token.p, token.get_extra("p"), token.extras, token.model_extra) == (2, 2, {"p": 2}, {"p": 2})
    assert token.model_dump() == {"token": "a", "id": 97, "p": 2}
    assert token.has_extra("p")
    assert (token.pop_extra("p"), token.pop_extra("p", "gone"), token.get_extra("p", 0)) == (2, "gone", 0)
    assert not hasattr(token, "p")


@pytest.mark.parametrize("key", ["id", "token", 3, "\ud800"], ids=ascii)
def test_reserved_and_unsavable_names_are_refused(token, key):
    with pytest.raises(ValueError, match=r"name|saved"):
        token.set_extra(key, 7)
    assert token.model_dump() == {"token": "a", "id": 97}


def test_an_extra_may_share_a_name_with_a_method(token):
    token.set_extra("copy", 1)
    assert token.get_extra("copy") == 1
    with pytest.raises(AttributeError, match="set_extra"):
        token.extras = {}


def test_a_write_to_the_extras_snapshot_is_not_silently_lost(token):
    with pytest.raises(TypeError, match="set_extra"):
        token.extras["p"] = 1


def test_tokens_copy_and_pickle(token):
    token.set_extra("p", [1])
    for twin in (copy.deepcopy(token), pickle.loads(pickle.dumps(token)), token.model_copy(deep=True)):
        assert twin == token
        twin.p.append(2)
        assert token.p == [1]


def test_a_bad_string_or_id_is_refused(token):
    with pytest.raises(ValueError, match="integer"):
        token.id = "x"
    assert token.id == 97


def test_a_ref_expands_to_fresh_tokens_with_its_extras(token):
    ref, run = TokenOrSeqRef(token="r", p=1), sequence("r", "xy")
    assert (ref.is_sequence_ref, ref.sequence_id, token.is_sequence_ref, token.sequence_id) == (
        True,
        "r",
        False,
        None,
    )
    expanded = ref.expanded_tokens([run])
    assert [item.model_dump() for item in expanded] == [{"token": c, "id": ord(c), "p": 1} for c in "xy"]
    expanded[0].q = 2
    assert run == sequence("r", "xy")
    assert token.expanded_tokens([]) == [token]
    with pytest.raises(ValueError, match="'r'"):
        ref.expanded_tokens([])


@pytest.mark.parametrize(
    "write",
    [
        lambda token: token.set_extra("p", 1),
        lambda token: token.pop_extra("p"),
        lambda token: setattr(token, "p", 1),
        lambda token: setattr(token, "token", "x"),
    ],
)
def test_a_token_read_from_inside_a_ref_refuses_writes(write):
    first = shared_pair().samples[0]
    for token in (first.get_expanded_tokens()[1], first.select_by_position(1, expanded=True).tokens[0]):
        with pytest.raises(ValueError, match="materialize_position"):
            write(token)
        write(token.model_copy())
        write(Sample(id="new", tokens=[token]).tokens[0])
    assert stored(first) == ["seq_0", "X", "Y"]


def test_expanded_tokens_outside_refs_are_the_live_ones():
    first = shared_pair().samples[0]
    expanded = first.get_expanded_tokens()
    assert expanded == sample("abcdeXY").tokens
    assert expanded[5] is first.tokens[1]

"""What this package assumes of pydantic beyond its public API. A release that changes it must fail here."""

import pickle

from pydantic import BaseModel

from inif import Sample, Span, Text
from inif.base.model import set_private
from tests.builders import sample


def test_a_model_is_these_four_slots_and_no_more():
    slots = {"__dict__", "__pydantic_extra__", "__pydantic_fields_set__", "__pydantic_private__"}
    assert set(BaseModel.__slots__) == slots


def test_a_model_whose_slots_were_set_directly_is_like_a_validated_one():
    fields = {"name": "s", "positions": [1], "tags": [], "metadata": {}}
    direct, validated = Span.assemble(dict(fields)), Span(**fields)
    assert BaseModel.__getstate__(direct) == BaseModel.__getstate__(validated)
    assert direct.model_dump_json(exclude_unset=True) == validated.model_dump_json(exclude_unset=True)


def test_assigning_leaves_the_private_slot_alone():
    span, note = Span(name="s"), {"holders": ()}
    set_private(span, note)
    span.name = "t"
    assert (span.__pydantic_private__, "holders" in span.model_dump()) == (note, False)


def test_assigning_does_not_change_a_shared_set_of_given_fields():
    one, other = Text(name="a"), Text(name="b")
    one.value, one.own = "v", 1
    assert one.model_dump(exclude_unset=True) == {"name": "a", "value": "v", "own": 1}
    assert other.model_fields_set == Text(name="c").model_fields_set == {"name"}


def test_pydantic_finds_a_tokens_extras_parsed_by_every_route():
    def token():
        made = sample("a")
        made.set_extras("p", [[1]])
        return made.tokens[0]

    assert token().model_dump()["p"] == dict(token())["p"] == token().model_extra["p"] == [1]
    assert pickle.loads(pickle.dumps(token())).p == [1]
    assert token().model_dump_json() == '{"token":"a","id":97,"p":[1]}'


def test_watched_fields_are_validated_and_dumped_as_fields():
    made = Sample(id="s")
    made.spans = [{"name": "span"}]
    assert made.spans is vars(made)["spans"]
    assert made.model_dump(exclude_defaults=True) == {"id": "s", "spans": [{"name": "span"}]}

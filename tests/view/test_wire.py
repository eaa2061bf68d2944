import json

import numpy as np

from inif import Sample
from inif.view.tokens import stamp_of, tokens_payload
from inif.view.wire import FIRST_SCREEN, bounded_array, encode
from tests.widget.browser import decode
from tests.widget.documents import long_text, pieces, sample_of


def test_arrays_travel_beside_the_json():
    packet = encode({"a": np.array([1, 2], np.int32), "b": [np.array([0.5], np.float32)]})
    assert packet.buffers[0] == b"\1\0\0\0\2\0\0\0"
    assert decode(packet.json, packet.buffers) == {"a": [1, 2], "b": [[0.5]]}


def test_a_large_value_leaves_its_head_and_is_named_by_its_content():
    first, same, other = (encode(bounded_array(np.arange(size, dtype=np.int32), 3)) for size in (9, 9, 10))
    assert decode(first.json, first.buffers) == [0, 1, 2]
    assert json.loads(first.json)["$bulk"] == first.bulks[0].id == same.bulks[0].id != other.bulks[0].id


def test_tokens_can_be_read_back_from_their_codes():
    codes = sample_of("a", "to be or not to be").expanded_columns().codes
    packet = encode(tokens_payload(0, 0, codes))
    tokens = decode(packet.json, packet.buffers)
    assert [tokens["strings"][code] for code in tokens["codes"]] == pieces("to be or not to be")
    assert len(tokens["strings"]) == 5


def test_a_huge_id_keeps_every_digit():
    codes = Sample(id="a", tokens=[{"token": "x", "id": 2**53 + 1}]).expanded_columns().codes
    assert tokens_payload(0, 0, codes)["ids"] == ["9007199254740993"]


def test_the_first_screen_knows_the_whole_length():
    packet = encode(tokens_payload(0, 0, long_text(5_000).samples[0].expanded_columns().codes))
    head = decode(packet.json, packet.buffers)
    assert (head["length"], len(head["codes"])) == (5_000, FIRST_SCREEN)
    assert " needle" not in head["strings"]


def test_stamps_differ_between_samples_and_between_tokens():
    codes = sample_of("a", "one two").expanded_columns().codes
    stamps = {stamp_of(0, codes), stamp_of(1, codes), stamp_of(0, codes[::-1]), stamp_of(0, codes[:1])}
    assert len(stamps) == 4
    assert max(stamps) < 2**53

import dataclasses
import enum
import json
from datetime import UTC, datetime
from pathlib import PurePosixPath

import numpy as np
import pytest
from hypothesis import given

from inif.base.limits import MAX_NESTING
from inif.base.values import check_nesting, dumps, loads, plain, same
from tests.builders import json_values
from tests.optional_torch import with_torch


class Colour(enum.StrEnum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: float


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.float32(0.5), 0.5),
        (np.float64(0.5), 0.5),
        (np.int8(3), 3),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.eye(2, dtype=int), [[1, 0], [0, 1]]),
        *with_torch(
            lambda torch: [
                (torch.tensor(0.5, requires_grad=True), 0.5),
                (torch.ones(2, dtype=torch.bfloat16), [1.0, 1.0]),
            ]
        ),
        ((1, {"a": np.int64(2)}), [1, {"a": 2}]),
        ({3: "x", np.int64(4): "y"}, {"3": "x", "4": "y"}),
        (Colour.RED, "red"),
        (Point(np.float32(1)), {"x": 1.0}),
        (datetime(2027, 1, 2, tzinfo=UTC), "2027-01-02T00:00:00Z"),
        (PurePosixPath("a/b"), "a/b"),
    ],
)
def test_a_value_becomes_what_a_file_would_give_back(value, expected):
    assert same(plain(value), expected)


@pytest.mark.parametrize(
    "value",
    [
        object(),
        {1, 2},
        b"x",
        1j,
        "\ud800",
        {"\ud800": 1},
        {(1, 2): 3},
        {1: 0, "1": 0},
        [print],
        np.longdouble(1),
        2**15000,
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_saved_is_refused(value):
    with pytest.raises(ValueError, match="saved"):
        plain(value)


def test_nesting_has_the_same_limit_in_memory_and_in_text():
    assert plain(nested(MAX_NESTING)) == nested(MAX_NESTING)
    check_nesting(dumps(nested(MAX_NESTING)))
    with pytest.raises(ValueError, match="nest"):
        plain(nested(MAX_NESTING + 1))
    with pytest.raises(ValueError, match="nest"):
        check_nesting(dumps(nested(MAX_NESTING + 1)))


def test_brackets_in_strings_neither_add_nor_hide_depth():
    check_nesting(dumps(['\\"' + "[" * 500, "\\", "{" * 500]))
    with pytest.raises(ValueError, match="nest"):
        check_nesting(dumps(["]" * 500, nested(MAX_NESTING)]))


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="itself"):
        plain(loop)


@given(json_values)
def test_our_json_and_pythons_agree(value):
    assert same(json.loads(dumps(value)), value)
    assert same(loads(json.dumps(value).encode()), value)

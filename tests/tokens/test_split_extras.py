"""Samples that were packed together behave as if each had been packed alone."""

import pickle
import random

from inif.base.ranges import offsets_of
from inif.tokens.columns import Columns


def test_parts_equal_what_was_joined_in_any_order_and_whether_read_or_not():
    rng = random.Random(0)

    def token():
        values = {"p": rng.random(), "mixed": rng.choice([0.5, "text"]), "nested": [rng.random()]}
        return {"token": "a", "id": 1} | {key: value for key, value in values.items() if rng.random() < 0.3}

    for _ in range(100):
        alone = [Columns.from_dicts([token() for _ in range(rng.randrange(4))]) for _ in range(6)]
        parts = Columns.join(alone).split(offsets_of(map(len, alone)))
        pairs = list(zip(parts, alone, strict=True))
        assert all(sorted(part.outline()) == sorted(own.outline()) for part, own in pairs)
        for part, own in rng.sample(pairs, 2):
            assert pickle.loads(pickle.dumps(part)) == own
        for chosen in (pairs, pairs[1:4], pairs[::-1], pairs[:2] + pairs[1:], rng.choices(pairs, k=8)):
            joined, expected = map(Columns.join, zip(*chosen, strict=True))
            assert joined.to_dicts(compact=True) == expected.to_dicts(compact=True)

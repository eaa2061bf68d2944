"""A large model's lens, made up, for the explorer's benchmark."""

import random

import numpy as np

from inif import Sample
from inif.base.values import dumps
from inif.lens.lens import KEY, layer_name
from inif.tokens.extra_column import Column

LAYERS = 80
TOP_K = 10
_CANDIDATES = 60
# Tokens take turns with this many values, which spares memory and time but no parsing.
_DISTINCT = 37


def add_made_up_lens(sample: Sample) -> None:
    rng = random.Random(0)
    values = [_lens(rng) for _ in range(_DISTINCT)]
    positions = np.arange(sample.position_map().expanded_length)
    sample.write_extra(KEY, positions, Column(positions, np.array(values, object)[positions % _DISTINCT]))


def _lens(rng: random.Random) -> bytes:
    ids = rng.sample(range(50_000), _CANDIDATES)
    layers = {}
    for layer in range(LAYERS):
        rng.shuffle(ids)
        best = rng.random()
        probs = [float(f"{best / 2**rank:.5g}") for rank in range(_CANDIDATES)]
        ranked = list(zip(ids, probs, strict=True))
        layers[layer_name(layer)] = {
            "top_k": [{"token": f" w{id}", "id": id, "prob": prob} for id, prob in ranked[:TOP_K]],
            "tracked": {str(id): prob for id, prob in ranked[TOP_K:]},
            "entropy": 10 - 10 * best,
            "kl": 10 * rng.random(),
            "target_rank": rng.randrange(1, 1_000),
        }
    return dumps(layers)

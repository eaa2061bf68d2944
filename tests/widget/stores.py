"""A small store for `cities()`, in which every number tells where it is from."""

import numpy as np

from inif.analysis import ColCfg, write_store

LAYERS = (0, 5, 11)
SCHEMA = {
    "surprise": ColCfg("float32", axes=("token",)),
    "logprob": ColCfg("float32", axes=("token",)),
    "loss": ColCfg("float32", axes=("token",), predicts_next=True),
    "norm": ColCfg("float32", axes=("token", "layer"), labels={"layer": LAYERS}),
    "states": ColCfg("float16", axes=("layer", "token", "width"), array_shape=(2, None, 300)),
    "attention": ColCfg("float32", axes=("layer", "head", "token", "source"), array_shape=(2, 3, None, None)),
    "near": ColCfg("int32", axes=("token", "token")),
    "latents": ColCfg("float32", axes=("token",), per_latent=True, hooks=("early", "late"), sparse=True),
    "shape": ColCfg("string", axes=("token",)),
    "is odd": ColCfg("bool", axes=("token",)),
    "reward": ColCfg("float64"),
}


def _row(sample, positions, reward):
    positions, length = np.array(positions), len(sample.tokens)
    back = positions[:, None] - np.arange(length)
    states = np.zeros((2, len(positions), 300), np.float16)
    states[1, :, 7], states[1, :, 299] = 3 * positions, 4 * positions
    heads = 100 * np.arange(2)[:, None, None, None] + 20 * np.arange(3)[:, None, None]
    return sample, {
        "positions": positions,
        "surprise": np.where(positions > 0, 1.5 * positions, np.nan),
        "logprob": 100.0 + positions,
        "loss": 10.0 + positions,
        "norm": 100.0 * np.array(LAYERS) + positions[:, None],
        "states": states,
        "attention": (heads + back + 1.0) * (back >= 0),
        "near": 100 * positions[:, None] + positions,
        "latents": {
            "early": {7: 2.0 * (positions == 2), 4000: 0.5 * (positions >= 2)},
            "late": {9: 8.0 * (positions == 3)},
        },
        "shape": ["upper" if sample.tokens[at].token.strip().istitle() else "lower" for at in positions],
        "is odd": positions % 2 == 1,
        "reward": reward,
    }


def city_store(doc, path):
    """The first sample is there whole, the second at positions 2 to 4, and the third not at all."""
    eiffel, louvre, _ = doc.samples
    return write_store(
        path, SCHEMA, [_row(eiffel, range(len(eiffel.tokens)), 0.25), _row(louvre, [2, 3, 4], 1.0)]
    )

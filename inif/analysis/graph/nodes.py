"""The order of a graph's nodes: features, errors layer by layer, tokens, logits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints


@dataclass(frozen=True)
class Counts:
    features: int
    layers: int
    tokens: int
    logits: int

    @property
    def first_token(self) -> int:
        return self.features + self.layers * self.tokens

    @property
    def first_logit(self) -> int:
        return self.first_token + self.tokens

    @property
    def total(self) -> int:
        return self.first_logit + self.logits

    def error(self, layer: int, position: int) -> int:
        return self.features + layer * self.tokens + position


@dataclass(frozen=True)
class Nodes:
    """One entry for each row of the adjacency matrix."""

    kinds: NDArray[np.str_]
    """`"feature"`, `"error"`, `"token"` or `"logit"`."""
    layers: Ints
    """-1 for a token, and the number of layers for a logit."""
    positions: Ints
    ids: Ints
    """A feature's index in its layer, a token's or logit's id in the vocabulary, -1 for an error."""
    labels: list[str]
    """The string of a token or logit, and a feature's description if it has one."""

    def __len__(self) -> int:
        return len(self.kinds)


def laid_out(counts: Counts, features: Ints, token_ids: Ints, logit_ids: Ints, labels: list[str]) -> Nodes:
    """`features` has a row of layer, position and index for each feature node."""
    errors, positions = np.arange(counts.layers * counts.tokens), np.arange(counts.tokens)
    sizes = [counts.features, len(errors), counts.tokens, counts.logits]
    beyond_the_blocks = np.repeat([-1, counts.layers], sizes[2:])
    return Nodes(
        np.repeat(["feature", "error", "token", "logit"], sizes),
        np.concatenate([features[:, 0], errors // counts.tokens, beyond_the_blocks]),
        np.concatenate([features[:, 1], errors % counts.tokens, positions, positions[-1:].repeat(sizes[3])]),
        np.concatenate([features[:, 2], np.full(len(errors), -1), token_ids, logit_ids]),
        labels,
    )

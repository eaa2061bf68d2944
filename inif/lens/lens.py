"""The one array type for a lens, whether it comes from a model, a file or a store.

A token's lens describes the prediction of the next token. Layer 0 is the first block's output.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, Mask

KEY = "logit_lens"
LAST = -1
NO_CANDIDATE = -1
NO_TARGET = 0

Floats = NDArray[np.floating[Any]]
Objects = NDArray[np.object_]


class Tracked(NamedTuple):
    """The tokens that a run was asked to follow, however unlikely they are."""

    candidates: Ints
    """As [token, tracked]."""
    targets: Ints
    """The checksum of the sample's target if the token begins it, or `NO_TARGET`, as [token, tracked]."""
    logprobs: Floats
    """As [token, layer, tracked]."""
    ranks: Floats
    """From 1, as [token, layer, tracked]."""

    @property
    def is_target(self) -> Mask:
        found: Mask = self.targets != NO_TARGET
        return found


class Trajectories(NamedTuple):
    """Each token's distinct candidates from the top k of all its layers, laid end to end."""

    starts: Ints
    """Token `n` has the candidates from `starts[n]` up to `starts[n + 1]`."""
    candidates: Ints
    probs: Floats
    """As [candidate, layer]."""


class Lens(ABC):
    """The lens of some tokens that all have the same layers.

    Each array is worked out when it is asked for, so that reading one costs nothing for the others. NaN
    stands for a value that was not stored. A candidate is a number that `tokens` and `ids` explain, or
    `NO_CANDIDATE`; the numbers of two lenses have nothing to do with each other.
    """

    positions: Ints
    layers: tuple[int, ...]
    """In ascending order."""

    @abstractmethod
    def only(self, layer: int) -> Self:
        """The same tokens with just one of `layers`."""

    @property
    def is_readable(self) -> Mask:
        """False for a token whose layers hold something that we do not know. It has no values."""
        return np.ones(len(self.positions), np.bool_)

    @property
    @abstractmethod
    def top(self) -> Ints:
        """The likeliest candidates first, as [token, layer, rank]. There is at least one rank."""

    @property
    def last_tops(self) -> Ints:
        """The likeliest candidate, as [token, layer]. Layers before its last change may be left out."""
        return self.top[..., 0]

    @property
    @abstractmethod
    def top_probs(self) -> Floats:
        """As [token, layer, rank]."""

    @property
    def prob(self) -> Floats:
        """Of the likeliest candidate. This and the four statistics are [token, layer]."""
        return self.top_probs[..., 0]

    @property
    @abstractmethod
    def entropy(self) -> Floats: ...

    @property
    @abstractmethod
    def kl(self) -> Floats: ...

    @property
    @abstractmethod
    def target_rank(self) -> Floats:
        """Of the actual next token, from 1."""

    @property
    @abstractmethod
    def target_prob(self) -> Floats: ...

    @property
    @abstractmethod
    def tracked(self) -> Tracked: ...

    @property
    @abstractmethod
    def trajectories(self) -> Trajectories: ...

    @abstractmethod
    def tokens(self, candidates: Ints) -> Objects:
        """The string of each candidate, in the same shape. `NO_CANDIDATE` has None."""

    @abstractmethod
    def ids(self, candidates: Ints) -> Objects:
        """The vocabulary id of each candidate, or None where the writer gave none."""

    def are_same(self, one: Ints, other: Ints) -> Mask:
        """Whether candidates are one token. Many byte tokens decode alike, so strings cannot tell."""
        same: Mask = one == other
        return same


def layer_name(layer: int) -> str:
    return f"layer_{layer}"


def counted_back(layer: int, last: int) -> int:
    return layer if layer >= 0 else last + 1 + layer

"""How much each node matters to the logits, and the part of a graph that matters most."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inif.analysis.graph.nodes import Counts
from inif.base.ranges import Ints, Mask

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Pruned:
    """What is left of a graph. Edge i runs from node `sources[i]` to node `targets[i]`."""

    node_mask: Mask
    sources: Ints
    targets: Ints
    weights: Floats
    scores: Floats
    """The influence that passes along each edge."""

    @property
    def edge_mask(self) -> Mask:
        """The kept edges, laid out as the adjacency matrix."""
        mask = np.zeros((len(self.node_mask),) * 2, np.bool_)
        mask[self.targets, self.sources] = True
        return mask

    def __repr__(self) -> str:
        return f"<Pruned: {self.node_mask.sum():,} nodes, {len(self.sources):,} edges>"


def influence(adjacency: Floats, probabilities: Floats) -> Floats:
    """wA + wA^2 + ..., where w has the probabilities at the logits, which are the last nodes."""
    return _inherited(*_shares(adjacency), _seeds(len(adjacency), probabilities))


def _seeds(count: int, probabilities: Floats) -> Floats:
    return np.concatenate([np.zeros(count - len(probabilities), np.float32), probabilities])


def _shares(adjacency: Floats) -> tuple[Ints, Floats]:
    """The nodes that have sources, and for each the share of its input that each source gives."""
    targets = np.flatnonzero(adjacency.any(axis=1))
    shares = adjacency[targets]
    np.abs(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return targets, shares


def _inherited(targets: Ints, shares: Floats, seeds: Floats) -> Floats:
    """A node passes its influence on once all its targets have: one visit to each row, and a cycle shows."""
    total = np.zeros(len(seeds))
    unheard = np.count_nonzero(shares, axis=0)
    waiting = np.ones(len(targets), np.bool_)
    while waiting.any():
        ready = waiting & (unheard[targets] == 0)
        if not ready.any():
            raise ValueError("the graph has a cycle, so the influence of its nodes is not defined")
        rows = shares[ready]
        total += (seeds + total)[targets[ready]].astype(rows.dtype) @ rows
        unheard -= np.count_nonzero(rows, axis=0)
        waiting &= ~ready
    return total


def _covering(scores: Floats, share: float) -> Mask:
    """The highest scores that make up this share of the sum, with all that tie with the lowest of them."""
    ranked = np.sort(scores[scores > 0])[::-1]
    if not len(ranked):
        return np.zeros(scores.shape, np.bool_)
    running = ranked.cumsum(dtype=np.float64)
    last = running.searchsorted(share * running[-1]) if share < 1 else -1
    return scores >= float(ranked[last])


def prune(
    adjacency: Floats,
    probabilities: Floats,
    counts: Counts,
    influences: Floats,
    node_threshold: float,
    edge_threshold: float,
) -> Pruned:
    for name, share in [("node_threshold", node_threshold), ("edge_threshold", edge_threshold)]:
        if not 0 <= share <= 1:
            raise ValueError(f"{name} is a share of the influence, from 0 to 1, not {share}")
    nodes = _covering(influences, node_threshold)
    nodes[counts.first_token :] = True
    kept = nodes.nonzero()[0]
    seeds = _seeds(len(kept), probabilities)
    receivers, scores = _shares(adjacency[np.ix_(kept, kept)])
    scores *= (seeds + _inherited(receivers, scores, seeds))[receivers, None]
    rows, columns = _covering(scores, edge_threshold).nonzero()
    targets, sources, passing = kept[receivers[rows]], kept[columns], scores[rows, columns]
    while True:
        nodes[: counts.first_token] &= np.bincount(sources, minlength=len(nodes))[: counts.first_token] > 0
        nodes[: counts.features] &= np.bincount(targets, minlength=len(nodes))[: counts.features] > 0
        if (whole := nodes[sources] & nodes[targets]).all():
            return Pruned(nodes, sources, targets, adjacency[targets, sources], passing)
        sources, targets, passing = sources[whole], targets[whole], passing[whole]

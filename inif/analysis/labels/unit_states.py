"""A few layers' hidden states for each unit, made small enough to keep and to score in milliseconds."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Protocol

import numpy as np

from inif.analysis.labels.probe import States
from inif.base.ranges import Ints, offsets_of
from inif.samples.hits import Hits
from inif.samples.sample import Sample

WIDTH = 256
"""How many directions of a layer are kept."""
_DEPTHS = (0.2, 0.4, 0.6, 0.8)
# The directions are found on this many units, from samples that are drawn at random.
_PILOT_UNITS = 4096
_POWER_STEPS = 3
# Larger states lie in a temporary file, which the system keeps in memory only while it has room.
_MEMORY_BYTES = 1 << 28


class StateReader(Protocol):
    layers: list[int]

    def read(self, units: Hits[Sample]) -> Iterator[tuple[Sample, Any]]:
        """For each sample, the `normalised` states of its units' tokens as [token, layer, width]."""


def candidate_layers(layers: Sequence[int]) -> list[int]:
    """The first layers know only the token, and the last only the next one."""
    return list(dict.fromkeys(layers[int(depth * len(layers))] for depth in _DEPTHS))


def normalised(states: States) -> Any:
    """Each vector at length one, since a sample's first token has a state many times the size of the rest."""
    states = np.nan_to_num(states, nan=0, posinf=0, neginf=0)
    return _unit_length(states - states.mean(-1, keepdims=True)).astype(np.float16)


def unit_states(units: Hits[Sample], reader: StateReader) -> States:
    """As [layer, unit, direction]: the mean over each unit's tokens, along the directions that vary most."""
    counts = np.bincount(units.numbers)
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    is_pilot = np.isin(units.numbers, order[: counts[order].cumsum().searchsorted(_PILOT_UNITS) + 1])
    pilot = list(_pooled(units, np.flatnonzero(is_pilot), reader))
    step = -(-int(is_pilot.sum()) // (2 * _PILOT_UNITS))
    layers = np.concatenate([means[::step] for _, means in pilot]).swapaxes(0, 1)
    projections = list(map(_projection, layers))
    states = _allocated((len(layers), len(units), min(WIDTH, *layers.shape[1:])))
    for own, means in chain(pilot, _pooled(units, np.flatnonzero(~is_pilot), reader)):
        for number, project in enumerate(projections):
            states[number, own] = project(means[:, number])
    return states


def _pooled(units: Hits[Sample], chosen: Ints, reader: StateReader) -> Iterator[tuple[Ints, States]]:
    """For each sample of the chosen units, their indexes and their means as [unit, layer, width]."""
    if not len(chosen):
        return
    groups = np.split(chosen, np.flatnonzero(np.diff(units.numbers[chosen])) + 1)
    by_sample = {id(units.samples[units.numbers[own[0]]]): own for own in groups}
    for sample, states in reader.read(units[chosen]):
        own = by_sample[id(sample)]
        sizes = units.ends[own] - units.starts[own]
        sums = np.add.reduceat(states, offsets_of(sizes.tolist())[:-1], dtype=np.float32)
        yield own, np.divide(sums, sizes[:, None, None], dtype=np.float32)


def _projection(pilot: States) -> Callable[[States], States]:
    """Standardise each dimension, and keep the principal subspace, which subspace iteration finds."""
    mean, spread = pilot.mean(0), pilot.std(0)
    spread = np.maximum(spread, max(float(spread.mean()) / 100, 1e-8))
    scaled = (pilot - mean) / spread
    basis = np.random.default_rng(0).standard_normal((pilot.shape[1], min(WIDTH, *pilot.shape)), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(scaled.T @ (scaled @ basis)).Q
    basis /= spread[:, None]
    return lambda states: _unit_length((states - mean) @ basis)


def _unit_length(vectors: States) -> States:
    scaled: States = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled


def _allocated(shape: tuple[int, int, int]) -> States:
    if 4 * np.prod(shape) <= _MEMORY_BYTES:
        return np.empty(shape, np.float32)
    with tempfile.TemporaryFile() as file:
        # Writing takes the space at once. A full disk under a sparse file would end the process later.
        for _ in range(shape[0] * shape[2]):
            file.write(bytes(4 * shape[1]))
        return np.asarray(np.memmap(file, np.float32, "r+", shape=shape))

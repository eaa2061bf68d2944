"""A lens in the pieces that the front end asks for. NaN stands for a value that was not stored."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from inif.lens import reading as lens
from inif.lens.reading import Candidate, Reading
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.table import TABLE
from inif.view.wire import Payload

TILE_POSITIONS = 16
"""Also in js/src/state/lensData.ts."""

_PROBED_TOKENS = 16
_LARGEST_RANK = 2**53
_NOTHING = Reading()


def lens_column(columns: Columns) -> Column:
    return columns.extras.get(lens.KEY, NO_VALUES)


def with_lens_named(columns: Columns, name: str) -> Columns:
    """The same tokens with the lens of that name in the usual one's place, where this module reads it."""
    return Columns(columns.codes, {lens.KEY: columns.extras.get(name, NO_VALUES)})


def looks_readable(column: Column) -> bool:
    """Judged from the first few tokens, so that opening a sample does not wait for its lens."""
    return any(map(lens.readings, column.values[:_PROBED_TOKENS].tolist()))


def outline_payload(columns: Columns) -> Payload:
    column = lens_column(columns)
    first, last = column.positions[[0, -1]].tolist() if len(column) else (0, -1)
    counts = Counter(layer for packed in column.values.tolist() for layer in lens.layer_numbers(packed))
    layers = sorted(counts)
    return {"layers": layers, "counts": [counts[layer] for layer in layers], "first": first, "last": last}


def tile_payload(columns: Columns, start: int, layers: Sequence[int]) -> Payload:
    """The grid's cells from `start` on, position by position and then layer by layer."""
    found = lens_column(columns).take(np.arange(start, min(start + TILE_POSITIONS, len(columns))))
    tops = np.full((TILE_POSITIONS, len(layers)), -1, np.int32)
    correct = np.zeros(tops.shape, np.uint8)
    numbers = np.full((4, *tops.shape), np.nan)
    indices: dict[tuple[str, str], int] = {}
    odd = []
    for offset, packed in zip(found.positions.tolist(), found.values.tolist(), strict=True):
        if (by_layer := lens.readings(packed)) is None:
            odd.append(start + offset)
            continue
        target = _target(columns, start + offset)
        for row, layer in enumerate(layers):
            reading = by_layer.get(layer, _NOTHING)
            if top := reading.top:
                tops[offset, row] = indices.setdefault((_key(top), top.token), len(indices))
                correct[offset, row] = _is_target(top, target)
            rank = _rank(reading, target)
            numbers[:, offset, row] = _floats([top.prob if top else None, reading.entropy, reading.kl, rank])
    with np.errstate(over="ignore"):
        measures = numbers.astype(np.float32).reshape(4, -1)
    return {
        "candidates": [{"key": key, "token": token} for key, token in indices],
        "tops": tops.ravel(),
        "correct": correct.ravel(),
        "odd": odd,
        **dict(zip(("prob", "entropy", "kl", "rank"), measures, strict=True)),
    }


def prediction_payload(columns: Columns, position: int) -> Payload | None:
    """All of one token's lens: each candidate's way through the layers, the highest peak first."""
    found = lens_column(columns).take(np.array([min(position, len(columns))]))
    if not len(found) or not (by_layer := lens.readings(found.values.tolist()[0])):
        return None
    readings, paths = list(by_layer.values()), lens.trajectories(by_layer)
    target = _target(columns, position)
    place = next((place for place, (it, _) in enumerate(paths) if _is_target(it, target)), None)
    if target and place is None:
        place = len(paths)
        paths.append((target, [reading.prob_of(target) for reading in readings]))
    places = {candidate.key: place for place, (candidate, _) in enumerate(paths)}
    top_k = [[places[candidate.key] for candidate in reading.top_k] for reading in readings]

    probs = np.array([_floats(path) for _, path in paths]).reshape(len(paths), len(readings))
    ranks = np.full(probs.shape, np.nan)
    for row, (reading, listed) in enumerate(zip(readings, top_k, strict=True)):
        # Below the top k, unlisted tokens may lie between the tracked ones, so only the target has a rank.
        ranks[listed[::-1], row] = range(len(listed), 0, -1)
        if target and place is not None:
            ranks[place, row] = _floats([_rank(reading, target)])[0]
            if reading.target_prob is not None:
                probs[place, row] = reading.target_prob
    return {
        "layers": list(by_layer),
        "candidates": [{"key": _key(candidate), "token": candidate.token} for candidate, _ in paths],
        "probs": probs.ravel(),
        "ranks": ranks.ravel(),
        "topK": top_k,
        "target": place,
    }


def _key(candidate: Candidate) -> str:
    """As text, which keeps every digit of an id."""
    return f"={candidate.token}" if candidate.id is None else f"#{candidate.id}"


def _target(columns: Columns, position: int) -> Candidate | None:
    """A token's lens is about the token after it."""
    codes = columns.codes[position + 1 : position + 2]
    return Candidate(TABLE.strings(codes)[0], int(TABLE.ids(codes)[0])) if len(codes) else None


def _is_target(candidate: Candidate, target: Candidate | None) -> bool:
    return target is not None and candidate.key in (target.id, target.token)


def _rank(reading: Reading, target: Candidate | None) -> int | None:
    """The target's: as stored, or else its place in the top k."""
    if reading.target_rank is not None:
        return max(0, min(reading.target_rank, _LARGEST_RANK))
    return next((rank for rank, it in enumerate(reading.top_k, 1) if _is_target(it, target)), None)


def _floats(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]

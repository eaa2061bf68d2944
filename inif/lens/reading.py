"""Reading the `logit_lens` extra, in our shape and in those that others write.

A token's lens describes the prediction of the next token. `layer_0` is the first block's output.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from inif.base.values import loads
from inif.tokens.extra_column import Column, is_nested, json_of

KEY = "logit_lens"
LAST = -1
_LAYER_NAME = re.compile(r"layer_(0|[1-9][0-9]{0,5})")


class Candidate(msgspec.Struct, gc=False, omit_defaults=True):
    token: str
    id: int | None = None
    prob: float | None = None

    @property
    def key(self) -> int | str:
        """What tells it from other candidates. Many byte tokens decode alike, so an id is better."""
        return self.token if self.id is None else self.id


class Reading(msgspec.Struct, gc=False, omit_defaults=True):
    """One layer's prediction. Whatever the writer left out is None or empty."""

    top_k: list[Candidate] = []
    tracked: dict[int, float | None] = {}
    """Probabilities, by id, of the candidates that reach the top k only at other layers."""
    tracked_tokens: dict[str, float | None] = {}
    """The same by string, from writers that give no ids."""
    entropy: float | None = None
    kl: float | None = None
    target_rank: int | None = None
    target_prob: float | None = None
    top_token: str | None = None

    @property
    def top(self) -> Candidate | None:
        return self.top_k[0] if self.top_k else None

    def prob_of(self, candidate: Candidate) -> float | None:
        for listed in self.top_k:
            if _are_same(listed, candidate):
                return listed.prob
        if candidate.id is not None and candidate.id in self.tracked:
            return self.tracked[candidate.id]
        return self.tracked_tokens.get(candidate.token)


def layer_name(layer: int) -> str:
    return f"layer_{layer}"


@lru_cache(maxsize=1024)
def _layer_number(name: str) -> int:
    if match := _LAYER_NAME.fullmatch(name):
        return int(match[1])
    raise ValueError(f"{name!r} is not the name of a layer")


_split = msgspec.json.Decoder(dict[str, Raw]).decode
_decode = msgspec.json.Decoder(Reading | str | None).decode


def _layers(packed: Any) -> dict[int, Any]:
    """Each layer's value, still unparsed where possible. Raises ValueError for another shape."""
    packed = json_of(packed) if is_nested(packed) else packed
    if type(packed) is not bytes or not packed.startswith(b"{"):
        raise ValueError("a lens is a dict of layers")
    try:
        by_name = _split(packed)
    except ValueError:
        by_name = loads(packed)  # It holds NaN.
    return {_layer_number(name): value for name, value in by_name.items()}


def _reading(value: Any) -> Reading:
    found = (
        _decode(value) if type(value) is Raw else msgspec.convert(value, Reading | str | None, str_keys=True)
    )
    reading = found if isinstance(found, Reading) else Reading(top_token=found)
    if not reading.top_k and reading.top_token is not None:
        reading.top_k = [Candidate(reading.top_token)]
    elif len(reading.top_k) > 1 and all(candidate.prob is not None for candidate in reading.top_k):
        reading.top_k.sort(key=lambda candidate: -(candidate.prob or 0))
    return reading


def readings(packed: Any) -> dict[int, Reading] | None:
    """A value of a lens column by ascending layer, or None if it has no shape that we know."""
    try:
        layers = _layers(packed)
        found = {layer: _reading(layers[layer]) for layer in sorted(layers)}
    except ValueError:
        return None
    # Layers with nothing but unknown keys are somebody else's layout, not an empty lens.
    is_foreign = all(reading == Reading() for reading in found.values()) and any(
        loads(json_of(packed)).values()
    )
    return None if is_foreign else found


def layer_numbers(packed: Any) -> Collection[int]:
    """The layers in a value of a lens column. There are none if it has no shape that we know."""
    try:
        return _layers(packed).keys()
    except ValueError:
        return ()


def layers_in(column: Column) -> list[int]:
    """Every layer that some token has."""
    return sorted(set().union(*map(layer_numbers, column.values)))


def has_layer(column: Column, layer: int) -> bool:
    """Whether any token has it. A negative layer counts back from the token's last."""
    by_token = map(layer_numbers, column.values)
    return any(layers and counted_back(layer, max(layers)) in layers for layers in by_token)


def counted_back(layer: int, last: int) -> int:
    return layer if layer >= 0 else last + 1 + layer


MEASURES: dict[str, Callable[[Reading], Any]] = {
    "top": lambda reading: reading.top and reading.top.token,
    "prob": lambda reading: reading.top and reading.top.prob,
    "entropy": lambda reading: reading.entropy,
    "kl": lambda reading: reading.kl,
    "rank": lambda reading: None if reading.target_rank is None else float(reading.target_rank),
    "target_prob": lambda reading: reading.target_prob,
}
DEPTH = "depth"


def measure(column: Column, name: str, layer: int = LAST) -> Column:
    """One of `MEASURES` at a layer, or `DEPTH`, for the tokens that have it.

    A negative layer counts back from the token's last.
    """

    def of(packed: Any) -> Any:
        try:
            layers = _layers(packed)
            if name == DEPTH:
                return _depth(layers)
            return MEASURES[name](_reading(layers.get(counted_back(layer, max(layers)))))
        except ValueError:
            return None

    values = list(map(of, column.values.tolist()))
    present = np.array([value is not None for value in values], np.bool_)
    return Column.pack(
        column.positions[present], [value for value in values if value is not None], parsed=True
    )


def measure_by_layer(column: Column, name: str) -> dict[int, Column]:
    """`measure` at every layer, from one reading of each token's lens."""
    found: dict[int, dict[int, Any]] = defaultdict(dict)
    for position, packed in zip(column.positions.tolist(), column.values.tolist(), strict=True):
        for layer, reading in (readings(packed) or {}).items():
            if (value := MEASURES[name](reading)) is not None:
                found[layer][position] = value
    return {
        layer: Column.pack(np.fromiter(values, np.int32), list(values.values()), parsed=True)
        for layer, values in found.items()
    }


def _depth(layers: dict[int, Any]) -> float | None:
    """The layer from which the top token stays the final one, among the layers that have one."""
    final = depth = None
    for layer in sorted(layers, reverse=True):
        if top := _reading(layers[layer]).top:
            final = final or top
            if not _are_same(top, final):
                break
            depth = float(layer)
    return depth


def _are_same(one: Candidate, other: Candidate) -> bool:
    return one.token == other.token if one.id is None or other.id is None else one.id == other.id


def trajectories(by_layer: dict[int, Reading]) -> list[tuple[Candidate, list[float | None]]]:
    """Each candidate with its probability at every layer, the highest peak first. None is a gap."""
    candidates = {candidate.key: candidate for reading in by_layer.values() for candidate in reading.top_k}
    paths = [
        (candidate, [reading.prob_of(candidate) for reading in by_layer.values()])
        for candidate in candidates.values()
    ]
    return sorted(paths, key=lambda path: -max((prob for prob in path[1] if prob and prob > 0), default=0))

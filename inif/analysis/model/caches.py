"""The cache that lets a model go on from where an earlier pass ended."""

import copy
import inspect
from collections.abc import Iterator
from typing import Any

import torch

# transformers renamed the first partway through version 5, and some recurrent models have the last.
_ARGUMENTS = ("cache", "past_key_values", "cache_params")
_RECURRENT_STATES = ("conv_states", "recurrent_states")


def cache_argument(decoder: Any) -> str:
    parameters = inspect.signature(decoder.forward).parameters
    return next((name for name in _ARGUMENTS if name in parameters), _ARGUMENTS[0])


def repeated(past: Any, count: int) -> Any:
    """A copy of a cache of one row, with `count` rows. Beam search reorders rows, so every cache can."""
    past = copy.deepcopy(past)
    if past is not None:
        past.reorder_cache(torch.zeros(count, dtype=torch.long))
    return past


def spoiled(past: Any) -> Iterator[Any]:
    """For each kind of recurrent state in a cache, a copy that has NaN in its place."""
    for kind in _RECURRENT_STATES:
        if _states(past, kind):
            twin = copy.deepcopy(past)
            for state in _states(twin, kind):
                state.fill_(torch.nan)
            yield twin


def _states(past: Any, kind: str) -> list[torch.Tensor]:
    held = [getattr(layer, kind, None) for layer in past.layers]
    states = (state for own in held for state in (own.values() if isinstance(own, dict) else [own]))
    return [state for state in states if isinstance(state, torch.Tensor) and state.is_floating_point()]

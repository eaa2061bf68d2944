"""Calling a model's blocks one at a time, on as many rows as we like, from any position on."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from inif.analysis.model import caches
from inif.analysis.model.anatomy import Anatomy
from inif.analysis.model.hooks import in_this_thread
from inif.analysis.model.language_model import LanguageModel


def empty_past(model: LanguageModel) -> DynamicCache | None:
    """A cache that forgets nothing, even in a sliding window. None for a model with recurrent states."""
    kinds = {type(layer) for layer in DynamicCache(config=model.model.config).layers}
    return DynamicCache() if kinds <= {DynamicLayer, DynamicSlidingWindowLayer} else None


def past_until(past: DynamicCache, end: int, kind: type[DynamicLayer] = DynamicLayer) -> DynamicCache:
    """The first positions of a cache, which stays as it is."""
    cut = DynamicCache()
    whole: Any
    for whole in past.layers:
        layer: Any = copy.copy(whole)
        layer.__class__ = kind
        layer.keys, layer.values = whole.keys[..., :end, :], whole.values[..., :end, :]
        cut.layers.append(layer)
    return cut


class _SharedLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """The keys and values of one row, which any number of rows attend to and none adds to."""

    def update(self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any) -> Any:
        return tuple(
            torch.cat([old.expand(len(new), -1, -1, -1), new], dim=-2)  # type: ignore[union-attr]
            for old, new in ((self.keys, key_states), (self.values, value_states))
        )


class _StandIn(torch.nn.Module):
    """Takes a block's place, notes how the decoder calls it, and computes nothing."""

    def __init__(self, block: torch.nn.Module, is_bare: bool) -> None:
        super().__init__()
        vars(self).update(block=block, is_bare=is_bare)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.block, name)

    def forward(self, hidden_states: torch.Tensor, *given: Any, **named: Any) -> Any:
        if any(isinstance(value, dict | list) for value in [*given, *named.values()]):
            raise ValueError("its blocks hand each other more than their states")
        vars(self).update(states=hidden_states, given=given, named=named)
        return hidden_states if self.is_bare else (hidden_states, None)

    def run(self, states: torch.Tensor) -> torch.Tensor:
        output = self.block(states, *self.given, **self.named)
        result: torch.Tensor = output if self.is_bare else output[0]
        return result


class Blocks:
    """The blocks as the decoder would call them for the ids from `start` on, after the cache of the rest.

    Masks and positions come from the decoder's own code, run on a shallow copy that has stand-ins for blocks.
    They are made for one row, and hold for any number.
    """

    def __init__(self, anatomy: Anatomy, ids: torch.Tensor, start: int, past: DynamicCache | None) -> None:
        self._anatomy = anatomy
        self._stand_ins = [
            _StandIn(block, layout.is_bare)
            for block, layout in zip(anatomy.blocks, anatomy.layouts, strict=True)
        ]
        twin = copy.copy(anatomy.decoder)
        twin._modules = {
            name: torch.nn.ModuleList(self._stand_ins) if part is anatomy.blocks else part
            for name, part in twin._modules.items()
        }
        shared = past_until(past, start, _SharedLayer) if past is not None and start else None
        type(twin).forward(
            twin,
            input_ids=ids[:, start:],
            use_cache=shared is not None,
            **{caches.cache_argument(anatomy.decoder): shared},
        )
        self.embedded: torch.Tensor = self._stand_ins[0].states
        """What the first block is given."""

    def run(self, layer: int, states: torch.Tensor) -> torch.Tensor:
        """A block's output. Of the last block's, only the last position is right."""
        with ExitStack() as stack:
            if layer == self._anatomy.layer_count - 1:
                for part in _after_attending(self._anatomy, layer):
                    stack.enter_context(_at_last_position(part))
            return self._stand_ins[layer].run(states)


def _after_attending(anatomy: Anatomy, layer: int) -> Iterator[torch.nn.Module]:
    """The costly parts of a block that take each position alone, and have no site inside."""
    layout = anatomy.layouts[layer]
    mlp = layout.branches.get("mlp")
    for path in (layout.projection, mlp and not mlp.end.startswith(f"{mlp.module}.") and mlp.module):
        if path:
            yield anatomy.blocks[layer].get_submodule(path)


@contextmanager
def _at_last_position(part: torch.nn.Module) -> Iterator[None]:
    """Let a part work on the last position only, and give that result at all. Other hooks see them all."""
    length = 0

    def narrow(_part: Any, given: Any) -> Any:
        nonlocal length
        length = given[0].shape[1] if len(given) == 1 and given[0].ndim == 3 else 0
        return (given[0][:, -1:].contiguous(),) if length else None

    def widen(output: Any) -> Any:
        if isinstance(output, torch.Tensor):
            # Some mixtures of experts give their rows and positions flattened.
            return output.repeat_interleave(length, dim=-2)
        return (widen(output[0]), *output[1:])

    after: Callable[..., Any] = in_this_thread(lambda _, __, output: widen(output) if length else None)
    with (
        part.register_forward_pre_hook(in_this_thread(narrow)),
        part.register_forward_hook(after, prepend=True),
    ):
        yield

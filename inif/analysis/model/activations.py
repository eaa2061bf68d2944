"""What one forward pass hands to those who read it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

Tap = tuple[str, str]
"""A module's dotted name in the model, and "input" or "output"."""


class Needs(NamedTuple):
    """The layers whose block outputs and attention weights are kept. The final prediction always is."""

    outputs: Sequence[int] = ()
    attention: Sequence[int] = ()
    taps: Sequence[Tap] = ()


class Activations(NamedTuple):
    """Tensors as [row, position, ...], or as [position, ...] once picked."""

    normed: torch.Tensor
    """The last block's output after the final norm, which the output head reads."""
    outputs: dict[int, torch.Tensor]
    """By layer, the block's output as [..., width]."""
    attention: dict[int, torch.Tensor]
    """By layer, the weights as [..., head, source]."""
    taps: dict[Tap, torch.Tensor]
    """By tap, the states as [..., width]."""
    logits: torch.Tensor | None = None
    """The model's own logits, if the pass went through its head, where hooks may have changed them."""
    answers: torch.Tensor | None = None
    """Once picked, a row for each position, with the two numbers of each of its samples' `Followed`."""

    def mapped(self, change: Callable[[torch.Tensor], torch.Tensor]) -> "Activations":
        return Activations(
            change(self.normed),
            {layer: change(output) for layer, output in self.outputs.items()},
            {layer: change(weights) for layer, weights in self.attention.items()},
            {tap: change(states) for tap, states in self.taps.items()},
            None if self.logits is None else change(self.logits),
        )

    def picked(self, rows: torch.Tensor, positions: torch.Tensor, seen: int) -> "Activations":
        """These places, on one device. The pass ended after `seen` tokens."""
        picked = self.mapped(
            lambda it: it[rows.to(it.device), positions.to(it.device)].to(self.normed.device)
        )
        # The cache of a sliding window has dropped the earliest sources, and a learned prefix adds some.
        attention = {
            layer: torch.nn.functional.pad(weights, (seen - weights.shape[-1], 0))
            for layer, weights in picked.attention.items()
        }
        return picked._replace(attention=attention)

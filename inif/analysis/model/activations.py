"""What one forward pass hands to those who read it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch


class Needs(NamedTuple):
    """The layers whose block outputs and attention weights are kept. The final state always is."""

    outputs: Sequence[int] = ()
    attention: Sequence[int] = ()


class Activations(NamedTuple):
    """Tensors as [row, position, ...], or as [position, ...] once picked."""

    normed: torch.Tensor
    """The last block's output after the final norm, which the output head reads."""
    outputs: dict[int, torch.Tensor]
    """By layer, the block's output as [..., width]."""
    attention: dict[int, torch.Tensor]
    """By layer, the weights as [..., head, source]."""

    def picked(self, wanted: torch.Tensor, seen: int) -> "Activations":
        """The wanted positions, on one device. The pass ended after `seen` tokens."""

        def pick(values: torch.Tensor) -> torch.Tensor:
            return values[wanted.to(values.device)].to(self.normed.device)

        # The cache of a sliding window has dropped the earliest sources.
        attention = {
            layer: torch.nn.functional.pad(pick(weights), (seen - weights.shape[-1], 0))
            for layer, weights in self.attention.items()
        }
        outputs = {layer: pick(output) for layer, output in self.outputs.items()}
        return Activations(pick(self.normed), outputs, attention)

    def for_lens(self, earlier_layers: Sequence[int]) -> torch.Tensor:
        """States as [position, layer, width]: of these layers, and then the normed last one."""
        return torch.stack([*(self.outputs[layer] for layer in earlier_layers), self.normed], dim=1)

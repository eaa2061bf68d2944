"""How much a GPU can take on in one step, and how to fetch results without stalling it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray

# What one step of a processor's size needs on a GPU, generously, for a model of 8 billion weights.
_STEP_BYTES = 1 << 30
# Larger steps make no matrix product quicker, and would only delay the reports of progress.
_LARGEST_SCALE = 32


def step_scale(model: torch.nn.Module) -> int:
    """How many times larger than a processor's the steps of this model may be.

    It does not depend on what is free at present, because steps of another size round differently.
    """
    weights: Counter[torch.device] = Counter()
    for weight in model.parameters():
        if weight.is_cuda:
            weights[weight.device] += weight.nbytes
    spare = (torch.cuda.get_device_properties(gpu).total_memory - used for gpu, used in weights.items())
    steps: int = min(max(min(spare, default=0) // _STEP_BYTES, 1), _LARGEST_SCALE)
    return 1 << steps.bit_length() - 1


def fetching(tensors: Sequence[torch.Tensor]) -> Callable[[], list[NDArray[Any]]]:
    """Start to copy tensors off their device. The result waits for these, and for none of its later work."""
    device = tensors[0].device
    copies = [tensor.to("cpu", non_blocking=tensor.is_cuda) for tensor in tensors]
    copied = torch.cuda.current_stream(device).record_event() if device.type == "cuda" else None

    def arrays() -> list[NDArray[Any]]:
        if copied is not None:
            copied.synchronize()
        return [tensor.numpy() for tensor in copies]

    return arrays

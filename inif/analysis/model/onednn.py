"""Float32 products through oneDNN, which on AMD processors is twice as quick as torch's default.

Its public entry copies GPT-2's transposed weights, which loses that gain, so this calls the operator that
`torch.compile` uses. It has no gradient.
"""

from typing import Any

import torch


def is_usable() -> bool:
    backend: Any = torch.backends.mkldnn
    return bool(backend.is_available() and backend.enabled)


def takes(tensor: torch.Tensor) -> bool:
    return (
        type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.is_cpu and tensor.dtype == torch.float32
    )


def linear(states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return product

"""A short text that changes when a model's weights do."""

import hashlib
from itertools import groupby

import torch


def checksum(model: torch.nn.Module) -> str:
    """Sums of the weights' bits notice an edit at the speed of memory, and are the same on every device."""
    parts = []
    for weight in (parameter.data for parameter in model.parameters()):
        # Offloaded weights, and those in a quantiser's own type of tensor, have no bits to read.
        if type(weight) is torch.Tensor and not weight.is_meta and weight.numel():
            bits = weight.reshape(len(weight) if weight.ndim > 1 else 1, -1).contiguous().view(torch.uint8)
            bits = bits.view(torch.int32) if bits.shape[1] % 4 == bits.storage_offset() % 4 == 0 else bits
            # An even number of changed signs cancels in a sum, so rows and columns are summed apart.
            sums = torch.cat([bits.sum(0, dtype=bits.dtype), bits.sum(1, dtype=bits.dtype), bits[0]])
            parts.append(sums.view(torch.uint8))
    digest = hashlib.sha256()
    # One copy from each device, because every copy waits for it.
    for _, together in groupby(parts, lambda part: part.device):
        digest.update(torch.cat(list(together)).cpu().numpy().data)
    return digest.hexdigest()[:16]

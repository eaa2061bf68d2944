"""From states to what a lens reports, in float32 whatever the model's precision.

Each pass over the logits costs a GPU about a fifth of the product that made them. So there are as few as
torch's own kernels allow, and those that only compare read the logits in the model's precision.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel

# Logits in one round of passes. On a processor they stay in the cache, and a GPU needs this many to be busy.
_CACHED_LOGITS = 1 << 20
_GPU_LOGITS = 1 << 27
_BLOCK = 128


class LensTensors(NamedTuple):
    """Tensors as [position, layer, ...]."""

    top_ids: torch.Tensor
    top_logprobs: torch.Tensor
    candidate_logprobs: torch.Tensor
    """At each layer, of every layer's top ids, flattened."""
    entropy: torch.Tensor
    kl: torch.Tensor
    ranks: torch.Tensor
    """Of the ids that were asked for, from 1."""
    logprobs: torch.Tensor
    """Of the ids that were asked for."""


class Statistics:
    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._buffers: dict[str, torch.Tensor] = {}

    def logprobs(self, activations: Activations, targets: torch.Tensor) -> NDArray[Any]:
        """The model's log-probability of each target."""
        logits = self._logits(activations, None)
        peaks = logits.amax(dim=-1, keepdim=True).float()
        totals = [_exp(shifted, out=shifted).sum(dim=-1) for _, shifted in self._rounds(logits, peaks)]
        own = logits.gather(2, targets.to(logits.device).clamp(min=0)[:, None, None]) - peaks
        return (own[..., 0] - torch.cat(totals).log())[:, 0].cpu().numpy()

    def lens(
        self, activations: Activations, earlier: torch.Tensor | None, asked: torch.Tensor, top_k: int
    ) -> LensTensors:
        """The lens of earlier layers' states as [position, layer, width], and then of the last layer.

        `asked` has the ids whose ranks are wanted, as [position, number].
        """
        logits = self._logits(activations, earlier)
        count, layers, _ = logits.shape
        top_logits, top_ids = _top(logits, top_k)
        peaks = top_logits[..., :1].float()
        asked_logits = logits.gather(2, asked.to(logits.device)[:, None].expand(-1, layers, -1))
        # A hook or a bias may ban a token with minus infinity, whose product with a weight of 0 must be 0.
        head = self._model.model.get_output_embeddings()
        may_ban = activations.logits is not None or getattr(head, "bias", None) is not None
        rounds = []
        for some, shifted in self._rounds(logits, peaks):
            if may_ban:
                shifted.clamp_(min=torch.finfo(shifted.dtype).min)
            rounds.append((*self._sums(shifted), self._ranks(logits[some], asked_logits[some])))
        total, own_mean, final_mean, ranks = map(torch.cat, zip(*rounds, strict=True))
        log_total = total.log()
        cross_entropy = log_total - final_mean

        def logprobs(own: torch.Tensor) -> torch.Tensor:
            return (own - peaks).sub_(log_total[..., None])

        return LensTensors(
            top_ids.int(),
            logprobs(top_logits),
            logprobs(logits.gather(2, top_ids.view(count, 1, -1).expand(-1, layers, -1))),
            log_total - own_mean,
            (cross_entropy - cross_entropy[:, -1:]).clamp(min=0),
            ranks,
            logprobs(asked_logits),
        )

    def _logits(self, activations: Activations, earlier: torch.Tensor | None) -> torch.Tensor:
        """As [position, layer, token], in float32 or in the half precision in which the model gives them."""
        anatomy, states, own = self._model.anatomy, activations.normed[:, None], activations.logits
        if earlier is None and own is not None:
            logits = own[:, None]
        else:
            if earlier is not None:
                states = torch.cat([anatomy.normed(earlier).to(states), states], dim=1)
            shape = (*states.shape[:2], anatomy.vocabulary_size)
            out = self._buffer("logits", shape, states.device) if states.is_cpu else None
            logits = anatomy.narrow_logits(states, out)
            if own is not None:
                logits = logits.to(torch.promote_types(logits.dtype, own.dtype))
                logits[:, -1] = own
        return logits.float() if logits.itemsize > 2 else logits

    def _rounds(self, logits: torch.Tensor, peaks: torch.Tensor) -> Iterator[tuple[slice, torch.Tensor]]:
        """A few positions at a time, in float32. With the largest logit at 0, sums keep their precision."""
        size = max(1, (_CACHED_LOGITS if logits.is_cpu else _GPU_LOGITS) // logits[0].numel())
        for start in range(0, len(logits), size):
            some = slice(start, start + size)
            out = self._buffer("shifted", logits[some].shape, logits.device)
            yield some, torch.sub(logits[some], peaks[some], out=out)

    def _sums(self, shifted: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The total weight, and the mean logit under the layer's own prediction and under the last one's."""
        weights = _exp(shifted, out=self._buffer("weights", shifted.shape, shifted.device))
        total = weights.sum(dim=-1)
        final = weights[:, -1:] / total[:, -1:, None]
        # With `out`, a user's autocast cannot lower its precision.
        final_mean = torch.bmm(final, shifted.mT, out=total.new_empty(len(total), 1, total.shape[1]))
        return total, weights.mul_(shifted).sum(dim=-1) / total, final_mean[:, 0]

    def _ranks(self, logits: torch.Tensor, asked: torch.Tensor) -> torch.Tensor:
        # Counting in floats is much quicker than in booleans, which torch first widens to 64 bits.
        is_above = self._buffer("weights", logits.shape, logits.device).view(-1).view(logits.dtype)
        is_above = is_above[: logits.numel()].view(logits.shape)
        counts = [
            torch.gt(logits, own, out=is_above).sum(dim=-1, dtype=torch.float32)
            for own in torch.split(asked, 1, dim=-1)
        ]
        return torch.stack(counts, dim=-1).int() + 1

    def _buffer(self, name: str, shape: tuple[int, ...], device: torch.device) -> torch.Tensor:
        """Fresh memory is slow on a processor. On a GPU, torch itself reuses what is freed."""
        size = math.prod(shape)
        if device.type != "cpu":
            return torch.empty(shape, dtype=torch.float32, device=device)
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = torch.empty(size, dtype=torch.float32, device=device)
        return self._buffers[name][:size].view(shape)


def _exp(values: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    if values.is_cpu:
        # There this is several times quicker than `exp`, and twenty times where the results underflow.
        return torch.mul(values, math.log2(math.e), out=out).exp2_()
    return torch.exp(values, out=out)


def _top(logits: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`topk`, several times quicker: the best lie in the blocks with the highest maxima, or in the rest."""
    size = logits.shape[-1]
    blocks = size // _BLOCK
    if blocks <= count:
        values, ids = logits.topk(count)
        return values, ids
    # A block is every so-manyth logit, so that neighbours in memory are compared side by side.
    whole = torch.unflatten(logits[..., : blocks * _BLOCK], -1, (_BLOCK, blocks))
    best = whole.amax(dim=-2).topk(count).indices
    inside = (best[..., None] + blocks * torch.arange(_BLOCK, device=logits.device)).flatten(-2)
    rest = torch.arange(blocks * _BLOCK, size, device=logits.device).expand(*logits.shape[:-1], -1)
    ids = torch.cat([inside, rest], dim=-1)
    values, places = logits.gather(-1, ids).topk(count)
    return values, ids.gather(-1, places)

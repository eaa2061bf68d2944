"""From hidden states to what a lens reports, as arrays and in float32 whatever the model's precision."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel

# Logits in one matrix product, which needs a few hundred rows to be efficient.
_CHUNK_LOGITS = 1 << 25
# Logits in one round of statistics on a processor, so that all its passes hit the cache.
_CACHED_LOGITS = 1 << 20
_BLOCK = 128


class LensArrays(NamedTuple):
    """Arrays as [position, layer, ...]. Where a position has no target, its target's values mean nothing."""

    top_ids: NDArray[Any]
    top_logprobs: NDArray[Any]
    tracked_logprobs: NDArray[Any]
    """At each layer, of every layer's top ids, flattened."""
    entropy: NDArray[Any]
    kl: NDArray[Any]
    target_rank: NDArray[Any]
    target_logprob: NDArray[Any]


class Statistics:
    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._buffers: dict[str, torch.Tensor] = {}

    def logprobs(self, activations: Activations, targets: torch.Tensor) -> NDArray[Any]:
        """The model's log-probability of each target."""
        parts = []
        for logits, ids in self._logits(activations, [], targets):
            logits -= logits.amax(dim=-1, keepdim=True)
            own = logits[:, 0].gather(1, ids[:, None])[:, 0]
            parts.append(own - logits[:, 0].exp_().sum(dim=-1).log())
        return torch.cat(parts).cpu().numpy()

    def lens(
        self, activations: Activations, earlier: Sequence[int], targets: torch.Tensor, top_k: int
    ) -> LensArrays:
        """The lens at these earlier layers, and then at the last."""
        parts = [
            self._lens(logits, ids, top_k) for logits, ids in self._logits(activations, earlier, targets)
        ]
        return LensArrays(*(torch.cat(values).cpu().numpy() for values in zip(*parts, strict=True)))

    def _logits(
        self, activations: Activations, earlier: Sequence[int], targets: torch.Tensor
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Logits of a few positions at a time, in memory that is reused, with their targets."""
        anatomy, states = self._model.anatomy, activations.normed[:, None]
        if earlier:
            outputs = torch.stack([activations.outputs[layer] for layer in earlier], dim=1)
            states = torch.cat([anatomy.normed(outputs).to(states), states], dim=1)
        count, layers, _ = states.shape
        per_position = layers * anatomy.vocabulary_size
        chunks = -(-count // max(1, _CHUNK_LOGITS // per_position))
        for number, (chunk, ids) in enumerate(
            zip(states.tensor_split(chunks), targets.clamp(min=0).tensor_split(chunks), strict=True)
        ):
            shape = (len(chunk), layers, anatomy.vocabulary_size)
            own = None if activations.logits is None else activations.logits.tensor_split(chunks)[number]
            if own is not None and not earlier:
                logits = own[:, None].to(torch.float32, copy=True)
            else:
                logits = anatomy.logits(chunk, self._buffer("logits", shape, chunk.device))
                if own is not None:
                    logits[:, -1] = own
            size = max(1, _CACHED_LOGITS // per_position) if logits.is_cpu else len(logits)
            yield from zip(torch.split(logits, size), torch.split(ids.to(logits.device), size), strict=True)

    def _buffer(self, name: str, shape: tuple[int, ...], device: torch.device) -> torch.Tensor:
        size = torch.Size(shape).numel()
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = torch.empty(size, dtype=torch.float32, device=device)
        return self._buffers[name][:size].view(shape)

    def _lens(self, logits: torch.Tensor, targets: torch.Tensor, top_k: int) -> tuple[torch.Tensor, ...]:
        count, layers, _ = logits.shape
        scratch = self._buffer("scratch", logits.shape, logits.device)
        top_logits, top_ids = _top(logits, top_k)
        of_target = targets.view(count, 1, 1).expand(count, layers, 1)
        rank = torch.gt(logits, logits.gather(2, of_target), out=scratch).sum(dim=-1).long() + 1
        # With the largest at 0, sums of products keep their precision.
        logits -= top_logits[..., :1]
        # A hook may ban a token with minus infinity, whose product with a weight of 0 must be 0.
        logits.clamp_(min=torch.finfo(logits.dtype).min)
        weights = torch.exp(logits, out=scratch)
        total = weights.sum(dim=-1)
        log_total = total.log()
        final = weights[:, -1:] / total[:, -1:, None]
        cross_entropy = log_total - torch.stack(list(map(torch.mv, logits, final[:, 0])))
        entropy = log_total - weights.mul_(logits).sum(dim=-1) / total

        def logprobs(ids: torch.Tensor) -> torch.Tensor:
            return logits.gather(2, ids) - log_total[..., None]

        return (
            top_ids,
            logprobs(top_ids),
            logprobs(top_ids.view(count, 1, -1).expand(count, layers, -1)),
            entropy,
            (cross_entropy - cross_entropy[:, -1:]).clamp(min=0),
            rank,
            logprobs(of_target)[..., 0],
        )


def _top(logits: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`topk`, several times quicker: the best lie in the blocks with the highest maxima, or in the rest."""
    size = logits.shape[-1]
    blocks = size // _BLOCK
    if blocks <= count:
        values, ids = logits.topk(count)
        return values, ids
    best = logits.unfold(-1, _BLOCK, _BLOCK).amax(dim=-1).topk(count).indices
    inside = (best[..., None] * _BLOCK + torch.arange(_BLOCK, device=logits.device)).flatten(-2)
    rest = torch.arange(blocks * _BLOCK, size, device=logits.device).expand(*logits.shape[:-1], -1)
    ids = torch.cat([inside, rest], dim=-1)
    values, places = logits.gather(-1, ids).topk(count)
    return values, ids.gather(-1, places)

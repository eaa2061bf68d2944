"""Latents from an encoder's weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from inif.analysis.store.rows import as_numpy

NORMALIZATIONS = ("none", "layer_norm", "constant_norm_rescale")
_LAYER_NORM_EPSILON = 1e-5


@dataclass
class Formula:
    """Each of `b_dec`, `threshold`, `b_gate` and `decoder_norms` acts if it is among the weights."""

    weights: dict[str, torch.Tensor]
    normalization: str = "none"
    top_k: int | None = None
    is_signed: bool = False
    """Whether negative latents fire too, and `top_k` goes by magnitude."""

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        weights = self.weights = {name: values.to(states.device) for name, values in self.weights.items()}
        projected = (self._normalized(states) - weights.get("b_dec", 0)) @ weights["W_enc"]
        if "b_gate" in weights:
            magnitudes = projected * weights["r_mag"].exp() + weights["b_mag"]
            return magnitudes.relu() * (projected + weights["b_gate"] > 0)
        values = projected.add_(weights["b_enc"])
        if "decoder_norms" in weights:
            values *= weights["decoder_norms"]
        values = strongest(values if self.is_signed else values.relu_(), self.top_k)
        return values.masked_fill_(values <= weights["threshold"], 0) if "threshold" in weights else values

    def _normalized(self, states: torch.Tensor) -> torch.Tensor:
        if self.normalization == "layer_norm":
            # Unlike torch's layer norm, SAELens divides by the sample deviation, and adds epsilon to that.
            deviation, mean = torch.std_mean(states, dim=-1, keepdim=True)
            return (states - mean) / (deviation + _LAYER_NORM_EPSILON)
        if self.normalization == "constant_norm_rescale":
            scaled: torch.Tensor = torch.nn.functional.normalize(states, dim=-1) * states.shape[-1] ** 0.5
            return scaled
        return states


def strongest(latents: torch.Tensor, count: int | None) -> torch.Tensor:
    """With zeros for all but the `count` largest magnitudes of each position."""
    if count is None or count >= latents.shape[1]:
        return latents
    places = latents.abs().topk(count, sorted=False).indices
    return torch.zeros_like(latents).scatter_(1, places, latents.gather(1, places))


def checked_weights(given: Mapping[str, Any], names: list[str]) -> dict[str, torch.Tensor]:
    """These weights in float32, with shapes that fit together."""
    if missing := [name for name in names if name not in given]:
        raise ValueError(f"it has no {missing[0]}")
    weights = {name: torch.tensor(as_numpy(given[name]), dtype=torch.float32) for name in names}
    count = weights["b_gate" if "b_gate" in weights else "b_enc"].numel()
    encoder = weights["W_enc"]
    if encoder.ndim != 2 or encoder.shape[1] != count:
        raise ValueError(f"W_enc has the shape {tuple(encoder.shape)}, and must be [width, {count} latents]")
    for name, values in weights.items():
        shape = {"W_enc": encoder.shape, "b_dec": encoder.shape[:1]}.get(name, (count,))
        if values.shape != shape and (name != "threshold" or values.ndim):
            raise ValueError(f"{name} has the shape {tuple(values.shape)}, and W_enc needs {tuple(shape)}")
    return weights

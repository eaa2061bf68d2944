"""The op `sae_latents`: each encoder is applied to the states at its own hook."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.lens_options import layer_numbers
from inif.analysis.ops.digests import digest
from inif.analysis.ops.readout import Readout
from inif.analysis.ops.sae.encoders import SaeEncoder, encoder_of
from inif.analysis.ops.sae.hook_points import HookPoint, check_model, hook_point_of
from inif.analysis.store.latents import SparseLatents
from inif.analysis.store.schema import ColCfg
from inif.base.errors import naming
from inif.base.ranges import Ints
from inif.lens.lens import layer_name

_CHUNK_LATENTS = 1 << 24


class SaeLatents(Readout):
    def __init__(
        self,
        model: LanguageModel,
        *,
        encoders: Any = None,
        subtract_b_dec: bool | None = None,
        top_k: int | None = None,
        latents: Iterable[int] | None = None,
        allow_other_model: bool = False,
    ) -> None:
        if top_k is not None and index(top_k) < 1:
            raise ValueError(f"top_k must be at least 1, not {top_k}")
        self._kept = None if latents is None else np.unique(list(map(index, latents)))
        if self._kept is not None and not len(self._kept):
            raise ValueError("latents must name at least one")
        self._hooks: dict[str, tuple[SaeEncoder, HookPoint]] = {}
        identities = {}
        for number, (layer, given) in enumerate(_by_layer(encoders, model), 1):
            with naming(f"encoder {number}" if layer is None else f"the encoder of layer {layer}"):
                encoder = encoder_of(given, model, subtract_b_dec, top_k)
                if not allow_other_model:
                    check_model(encoder.metadata, model)
                point = hook_point_of(encoder.metadata, layer, model)
                own_name = encoder.metadata.get("hook_name") or encoder.metadata.get("hf_hook_name")
                hook = str(own_name) if layer is None else layer_name(layer)
                self._add(hook, encoder, point, model)
            is_plain = layer is not None and point == HookPoint(layer)
            identities[layer if is_plain else f"{hook} {tuple(point)}"] = encoder.identity
        points = [point for _, point in self._hooks.values()]
        self.outputs = sorted({point.layer for point in points if point.tap is None})
        self.taps = sorted({point.tap for point in points if point.tap is not None})
        self.fingerprint = None if any(it is None for it in identities.values()) else digest(identities)

    def _add(self, hook: str, encoder: SaeEncoder, point: HookPoint, model: LanguageModel) -> None:
        if hook in self._hooks:
            raise ValueError(f"{hook} already has one")
        if point.tap is None:
            _check_width(encoder, hook, model.width)
        if self._kept is not None and ((self._kept < 0) | (self._kept >= encoder.latent_count)).any():
            raise ValueError(f"it has only the latents 0 to {encoder.latent_count - 1}")
        self._hooks[hook] = encoder, point

    def column(self, declared: ColCfg) -> ColCfg:
        if not declared.per_latent:
            return declared.replaced(hooks=list(self._hooks))
        counts = [encoder.latent_count for encoder, _ in self._hooks.values()]
        kept = () if self._kept is None else self._kept
        return declared.replaced(hooks=list(self._hooks), latents=kept, latent_counts=counts)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        return list(zip(*(self._fired(hook, activations) for hook in self._hooks), strict=True))

    def _fired(self, hook: str, activations: Activations) -> list[tuple[Any, Any]]:
        """For each position, the latents that fire and their activations."""
        encoder, point = self._hooks[hook]
        states = point.states(activations)
        _check_width(encoder, hook, states.shape[1])
        fired: list[tuple[Any, Any]] = []
        for chunk in torch.split(states, max(1, _CHUNK_LATENTS // encoder.latent_count)):
            values = encoder.encode(chunk)
            positions, ids = values.nonzero(as_tuple=True)
            ends = positions.cpu().numpy().searchsorted(np.arange(1, len(chunk)))
            kept = values[positions, ids].cpu().numpy()
            fired += zip(np.split(ids.int().cpu().numpy(), ends), np.split(kept, ends), strict=True)
        return fired

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        latents, counts = {}, {}
        for hook, fired in zip(self._hooks, zip(*results, strict=True), strict=True):
            counts[hook] = [len(ids) for ids, _ in fired]
            ids, values = map(np.concatenate, zip(*fired, strict=True))
            indexes = np.arange(len(positions)).repeat(counts[hook])
            kept = slice(None) if self._kept is None else np.isin(ids, self._kept)
            latents[hook] = SparseLatents.from_entries(indexes[kept], ids[kept], values[kept], len(positions))
        return {"sae_latents": latents, "sae_active_count": counts}


def _by_layer(encoders: Any, model: LanguageModel) -> list[tuple[int | None, Any]]:
    """Each encoder with the layer that it was given for, if it was."""
    is_empty = encoders is None or (isinstance(encoders, Mapping | list | tuple) and not encoders)
    if is_empty or (isinstance(encoders, Mapping) and "W_enc" in encoders):
        raise ValueError(
            "it needs encoders={layer: weights}, or a SAELens module or folder, or a list of those"
        )
    if not isinstance(encoders, Mapping):
        return [(None, given) for given in (encoders if isinstance(encoders, list | tuple) else [encoders])]
    numbered = [(layer_numbers([layer], model.layer_count)[0], given) for layer, given in encoders.items()]
    return [*sorted(numbered, key=lambda pair: pair[0])]


def _check_width(encoder: SaeEncoder, hook: str, width: int) -> None:
    if encoder.width != width:
        raise ValueError(f"it takes states of width {encoder.width} (d_in), and at {hook} they have {width}")

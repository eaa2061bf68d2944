"""The op `sae_latents`: sparse autoencoders' encoders, applied to the outputs of blocks."""

import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.model.runs import layer_numbers
from inif.analysis.ops.identity import digest
from inif.analysis.ops.readout import Readout
from inif.analysis.store.latents import SparseLatents
from inif.analysis.store.rows import as_numpy
from inif.analysis.store.schema import ColCfg
from inif.base.errors import naming
from inif.base.ranges import Ints
from inif.io.formats import as_path
from inif.lens.reading import layer_name

_WEIGHTS = ("W_enc", "b_enc", "b_dec", "threshold")
# Other kinds of encoder have these, and would give wrong latents if they were passed over.
_FOREIGN = ("b_gate", "b_mag", "r_mag", "log_threshold", "scaling_factor", "finetuning_scaling_factor")
_CHUNK_LATENTS = 1 << 24


class SaeLatents(Readout):
    """latents = relu((output - b_dec) @ W_enc + b_enc), kept above `threshold` and among the `top_k`."""

    def __init__(
        self,
        model: LanguageModel,
        *,
        encoders: Mapping[int, Any] | None = None,
        subtract_b_dec: bool | None = None,
        top_k: int | None = None,
        latents: Iterable[int] | None = None,
    ) -> None:
        if not isinstance(encoders, Mapping) or not encoders:
            raise ValueError("it needs encoders={layer: weights}, with W_enc and b_enc in a dict or a file")
        if top_k is not None and index(top_k) < 1:
            raise ValueError(f"top_k must be at least 1, not {top_k}")
        self._top_k = top_k
        self._kept = None if latents is None else np.unique(list(map(index, latents)))
        if self._kept is not None and not len(self._kept):
            raise ValueError("latents must name at least one")
        self._encoders: dict[int, dict[str, torch.Tensor]] = {}
        width = len(model.probe_state())
        for layer, given in encoders.items():
            [number] = layer_numbers([layer], model.layer_count)
            with naming(f"the encoder of layer {layer}"):
                if number in self._encoders:
                    raise ValueError("that layer already has one")
                self._encoders[number] = _checked(_loaded(given), width, subtract_b_dec)
                count = self._encoders[number]["W_enc"].shape[1]
                if self._kept is not None and ((self._kept < 0) | (self._kept >= count)).any():
                    raise ValueError(f"it has only the latents 0 to {count - 1}")
        self.outputs = sorted(self._encoders)
        self.fingerprint = digest(self._encoders)

    def column(self, declared: ColCfg) -> ColCfg:
        kept = self._kept if declared.per_latent and self._kept is not None else ()
        return declared.replaced(hooks=list(map(layer_name, self.outputs)), latents=kept)

    def read(self, activations: Activations, targets: torch.Tensor) -> Sequence[Any]:
        by_layer = [self._fired(layer, activations.outputs[layer].float()) for layer in self.outputs]
        return list(zip(*by_layer, strict=True))

    def _fired(self, layer: int, outputs: torch.Tensor) -> list[tuple[Any, Any]]:
        """For each position, the latents that fire and their activations."""
        encoder = {name: weights.to(outputs.device) for name, weights in self._encoders[layer].items()}
        self._encoders[layer] = encoder
        fired: list[tuple[Any, Any]] = []
        for chunk in torch.split(outputs, max(1, _CHUNK_LATENTS // len(encoder["b_enc"]))):
            values = torch.addmm(encoder["b_enc"], chunk - encoder.get("b_dec", 0), encoder["W_enc"])
            fires = values > (encoder["threshold"].clamp(min=0) if "threshold" in encoder else 0)
            if self._top_k is not None and self._top_k < values.shape[1]:
                fires &= torch.zeros_like(fires).scatter_(1, values.topk(self._top_k).indices, True)
            ends = fires.sum(dim=1).cumsum(0)[:-1].cpu().numpy()
            ids, kept = fires.nonzero()[:, 1].int().cpu().numpy(), values[fires].cpu().numpy()
            fired += zip(np.split(ids, ends), np.split(kept, ends), strict=True)
        return fired

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        latents, counts = {}, {}
        for hook, fired in zip(map(layer_name, self.outputs), zip(*results, strict=True), strict=True):
            counts[hook] = [len(ids) for ids, _ in fired]
            ids, values = map(np.concatenate, zip(*fired, strict=True))
            indexes = np.arange(len(positions)).repeat(counts[hook])
            kept = slice(None) if self._kept is None else np.isin(ids, self._kept)
            latents[hook] = SparseLatents.from_entries(indexes[kept], ids[kept], values[kept], len(positions))
        return {"sae_latents": latents, "sae_active_count": counts}


def _loaded(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if hasattr(given, "state_dict"):
        return dict(given.state_dict())
    if not isinstance(given, str | os.PathLike):
        raise ValueError(f"expected a dict of weights or the path of a file, not a {type(given).__name__}")
    import safetensors

    path, names = as_path(given), (*_WEIGHTS, *_FOREIGN)
    if path.suffix.lower() not in (".safetensors", ".npz"):
        raise ValueError(f"{path} must end in .safetensors or .npz, since other formats can run code")
    try:
        if path.suffix.lower() == ".npz":
            with path.open("rb") as raw, np.lib.npyio.NpzFile(raw, allow_pickle=False) as archive:
                return {name: archive[name] for name in names if name in archive}
        with safetensors.safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in set(names) & set(file.keys())}
    except (safetensors.SafetensorError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged ({error})") from None


def _checked(given: Mapping[str, Any], width: int, subtract_b_dec: bool | None) -> dict[str, torch.Tensor]:
    if missing := [
        name for name in ("W_enc", "b_enc", *["b_dec"] * bool(subtract_b_dec)) if name not in given
    ]:
        raise ValueError(f"it has no {missing[0]}")
    if foreign := [name for name in _FOREIGN if name in given]:
        raise ValueError(f"it has {foreign[0]}, so it is not a ReLU, JumpReLU or top-k encoder")
    if "b_dec" in given and subtract_b_dec is None:
        raise ValueError(
            "it has b_dec, which some encoders subtract from their input and others do not; "
            "say which with subtract_b_dec=True or False"
        )
    names = [name for name in _WEIGHTS if name in given and (subtract_b_dec or name != "b_dec")]
    weights = {name: torch.tensor(as_numpy(given[name]), dtype=torch.float32) for name in names}
    count = weights["b_enc"].numel()
    shapes = {"W_enc": (width, count), "b_enc": (count,), "b_dec": (width,), "threshold": (count,)}
    for name, values in weights.items():
        if values.shape != shapes[name] and (name != "threshold" or values.ndim):
            raise ValueError(
                f"{name} has the shape {tuple(values.shape)}, and this model needs {shapes[name]}"
            )
    return weights

"""From what a user gives as an encoder to a function of a model's states."""

import json
import os
import zipfile
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch

from inif.analysis.model.language_model import LanguageModel
from inif.analysis.ops.sae import saelens
from inif.analysis.ops.sae.formula import Formula, checked_weights, strongest
from inif.base.errors import naming
from inif.io.formats import as_path

# Other kinds of encoder have these, and would give wrong latents if they were passed over.
_FOREIGN = (
    *("b_gate", "b_mag", "r_mag", "log_threshold", "topk_threshold", "k"),
    *("scaling_factor", "finetuning_scaling_factor"),
)
_SAELENS_WEIGHTS = "sae_weights.safetensors"
_SAELENS_SETTINGS = "cfg.json"


class SaeEncoder(NamedTuple):
    encode: Callable[[torch.Tensor], torch.Tensor]
    """From float32 states as [position, width] to latents as [position, latent]."""
    width: int
    latent_count: int
    metadata: Mapping[str, Any]
    """What SAELens recorded of the model and the hook."""
    identity: Any
    """All that decides its latents, or None if a user's code has a part in them."""


def encoder_of(
    given: Any, model: LanguageModel, subtract_b_dec: bool | None, top_k: int | None
) -> SaeEncoder:
    if isinstance(given, torch.nn.Module) and hasattr(given, "encode"):
        config = getattr(given, "cfg", None)
        config = getattr(config, "to_dict", lambda: config)()
        settings = _settings(config, subtract_b_dec)
        return _limited(_of_module(given, settings, model), top_k)
    weights, config = _loaded(given)
    if (settings := _settings(config, subtract_b_dec)) is None:
        formula = Formula(_plain_weights(weights, subtract_b_dec), top_k=top_k)
        width, count = formula.weights["W_enc"].shape
        return SaeEncoder(formula, width, count, {}, formula.weights)
    formula = saelens.formula_of(settings, weights)
    width, count = formula.weights["W_enc"].shape
    return _limited(SaeEncoder(formula, width, count, settings["metadata"], dict(vars(formula))), top_k)


def _settings(config: Any, subtract_b_dec: bool | None) -> saelens.Settings | None:
    if not saelens.is_saelens(config):
        return None
    settings = saelens.settings_of(config)
    if subtract_b_dec not in (None, own := saelens.subtracts_b_dec(settings)):
        raise ValueError(f"it has apply_b_dec_to_input={own}, so leave out subtract_b_dec={subtract_b_dec}")
    return settings


def _limited(encoder: SaeEncoder, top_k: int | None) -> SaeEncoder:
    return encoder._replace(encode=lambda states: strongest(encoder.encode(states), top_k))


def _of_module(module: Any, settings: saelens.Settings | None, model: LanguageModel) -> SaeEncoder:
    weight = next(chain(module.parameters(), module.buffers()), torch.zeros(()))
    by_head = getattr(module, "hook_z_reshaping_mode", False)
    heads = model.model.config.get_text_config().num_attention_heads if by_head else 0

    @torch.no_grad()
    def encode(states: torch.Tensor) -> torch.Tensor:
        given = states.to(weight, copy=True)
        latents = module.encode(given.reshape(len(given), heads, -1) if by_head else given)
        if not isinstance(latents, torch.Tensor) or latents.shape[:-1] != states.shape[:1]:
            raise ValueError("its encode must give one tensor, as [position, latent]")
        return latents.to_dense().float()

    width = settings["d_in"] if settings else model.width
    is_stock = type(module).__module__.startswith("sae_lens.") and not _is_altered(module)
    identity = [type(module).__name__, _without_places(settings), module.state_dict()] if is_stock else None
    return SaeEncoder(
        encode, width, _latent_count(encode, width), (settings or {}).get("metadata", {}), identity
    )


def _is_altered(module: torch.nn.Module) -> bool:
    hooks = (part._forward_hooks or part._forward_pre_hooks for part in module.modules())
    return "encode" in vars(module) or any(hooks)


def _without_places(settings: saelens.Settings | None) -> saelens.Settings:
    return {name: value for name, value in (settings or {}).items() if name not in ("device", "metadata")}


def _latent_count(encode: Callable[[torch.Tensor], torch.Tensor], width: int) -> int:
    """It also checks that positions are encoded one by one, since a pass batches them as it likes."""
    states = torch.randn(8, width, generator=torch.Generator().manual_seed(0))
    among_others = states.clone()
    among_others[::2] *= -10
    try:
        first, second = encode(states), encode(among_others)
    except RuntimeError as error:
        raise ValueError(f"its encode fails on states as [position, {width}] ({error})") from error
    if not torch.allclose(first[1::2], second[1::2], rtol=1e-3, atol=1e-5, equal_nan=True):
        raise ValueError("its encode gives a token other latents in another batch, or is random")
    return first.shape[1]


def _loaded(given: Any) -> tuple[Mapping[str, Any], Any]:
    """The weights, and the settings that lie beside their file."""
    if isinstance(given, Mapping):
        return given, None
    if hasattr(given, "state_dict"):
        return dict(given.state_dict()), None
    if not isinstance(given, str | os.PathLike):
        raise ValueError(f"expected a module, a dict of weights or a path, not a {type(given).__name__}")
    path = as_path(given)
    path = path / _SAELENS_WEIGHTS if path.is_dir() else path
    if path.suffix.lower() not in (".safetensors", ".npz"):
        raise ValueError(f"{path} must end in .safetensors or .npz, since other formats can run code")
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path), _config_beside(path)
        with path.open("rb") as raw, np.lib.npyio.NpzFile(raw, allow_pickle=False) as archive:
            names = ("W_enc", "b_enc", "b_dec", "threshold", *_FOREIGN)
            return {name: archive[name] for name in names if name in archive}, None
    except (safetensors.SafetensorError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged ({error})") from None


def _config_beside(weights: Path) -> Any:
    path = weights.with_name(_SAELENS_SETTINGS)
    with naming(str(path)):
        return json.loads(path.read_bytes()) if path.exists() else None


def _plain_weights(given: Mapping[str, Any], subtract_b_dec: bool | None) -> dict[str, torch.Tensor]:
    if foreign := [name for name in _FOREIGN if name in given]:
        raise ValueError(
            f"it has {foreign[0]}, so it is not a plain ReLU or JumpReLU encoder; "
            f"pass its module, or its file beside SAELens's {_SAELENS_SETTINGS}"
        )
    if "b_dec" in given and "W_enc" in given and subtract_b_dec is None:
        raise ValueError(
            "it has b_dec, which some encoders subtract from their input and others do not; "
            "say which with subtract_b_dec=True or False"
        )
    optional = ["b_dec"] * bool(subtract_b_dec) + ["threshold"] * ("threshold" in given)
    return checked_weights(given, ["W_enc", "b_enc", *optional])

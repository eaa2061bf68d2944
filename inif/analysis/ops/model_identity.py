"""What tells one model from another, in a form that a store can keep."""

import hashlib
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.analysis.ops.digests import described, digest

if TYPE_CHECKING:
    import torch

    from inif.analysis.model.language_model import LanguageModel

_SAMPLED_WEIGHTS = 1024
_SUMMED_AT_ONCE = 1 << 20
_PROBED_VALUES = 32
# Half precision on another device rounds differently by about a hundredth.
_PROBE_TOLERANCE = 0.05
# These differ between two copies of a model, and change no number.
_IDLE_SETTING = re.compile(
    r"_.*|output_.*|.*_token_id|transformers_version|architectures|use_cache|return_dict|dtype|sub_configs"
)
_ADAPTER_STATE = ("active_adapters", "disable_adapters", "merged_adapters", "scaling")


def model_identity(model: "LanguageModel") -> dict[str, Any]:
    weights, arrangement = hashlib.sha256(), hashlib.sha256()
    for name, parameter in _parameters(model.model):
        weights.update(f"{name} {parameter.dtype} {list(parameter.shape)}".encode())
        weights.update(_summary(bits := _bits(parameter)).encode())
        arrangement.update(_line_sums(bits, parameter.shape[:-1].numel()))
    # Buffers that are not saved, such as rotary frequencies, change as the model is used.
    saved = model.model.state_dict().keys()
    buffers = {name: it for name, it in model.model.named_buffers() if name in saved and not it.is_meta}
    config = model.model.config.get_text_config().to_dict()
    settings = {name: value for name, value in config.items() if not _IDLE_SETTING.fullmatch(name)}
    identity = {
        "name": model.name,
        "weights": weights.hexdigest()[:32],
        "probe": [float(f"{x:.4g}") for x in model.probe_state()[:_PROBED_VALUES].nan_to_num().tolist()],
        "details": described(settings)
        | {"_arrangement": arrangement.hexdigest()[:32], "_buffers": digest(buffers)},
        "hooks": list(model.hooks()),
        "adapters": _adapters(model.model),
    }
    return with_interventions({name: value for name, value in identity.items() if value}, model)


def with_interventions(identity: dict[str, Any], model: "LanguageModel") -> dict[str, Any]:
    """The identity of a plain model, completed for one that shares its weights."""
    records = [intervention.to_dict() for intervention in model.interventions]
    return identity | {"interventions": records} if records else identity


def _parameters(model: Any) -> Iterator[tuple[str, "torch.Tensor"]]:
    for name, parameter in model.named_parameters():
        if parameter.is_meta:
            # Offloaded weights are brought back one module at a time.
            align_module_device = importlib.import_module("accelerate.utils").align_module_device
            owner, _, own_name = name.rpartition(".")
            with align_module_device(module := model.get_submodule(owner), "cpu"):
                parameter = getattr(module, own_name).detach()
        yield name, parameter


def _bits(parameter: "torch.Tensor") -> "torch.Tensor":
    import torch

    return parameter.detach().reshape(-1).view(torch.int16 if parameter.itemsize > 1 else torch.int8)


def _summary(bits: "torch.Tensor") -> str:
    """Sums of the bits notice any edit at the speed of memory, and are the same on every device."""
    import torch

    total = sum(int(part.sum()) for part in torch.split(bits, _SUMMED_AT_ONCE))
    return f"{total} {bits[:: len(bits) // _SAMPLED_WEIGHTS | 1].tolist()}"


def _line_sums(bits: "torch.Tensor", rows: int) -> bytes:
    """The sums of rows and of columns, which notice weights that only changed places."""
    import torch

    lines = bits.reshape(rows or 1, len(bits) // (rows or 1))
    # Whole words add up without a conversion. They may overflow, alike on every device.
    with suppress(RuntimeError):
        lines = lines.view(torch.int64)
    return torch.cat([lines.sum(dim=0), lines.sum(dim=1)]).cpu().numpy().tobytes()


def _adapters(model: Any) -> str | None:
    """Which PEFT adapters act, and how strongly. Switching them changes no weight."""
    layers = {
        name: [getattr(module, field, None) for field in _ADAPTER_STATE]
        for name, module in model.named_modules()
        if hasattr(type(module), "adapter_layer_names")
    }
    configs = {name: config.to_dict() for name, config in getattr(model, "peft_config", {}).items()}
    starts = {name: config.get("alora_invocation_tokens") for name, config in configs.items()}
    return digest([layers, starts]) if configs else None


def is_same_model(one: Any, other: Any) -> bool:
    """Whether two identities have the same weights and the same behaviour, under whatever name."""
    if not isinstance(one, dict) or not isinstance(other, dict):
        return one is other
    ours, theirs = np.array(one.get("probe", [])), np.array(other.get("probe", []))
    # Releases of transformers add and drop settings, so only those that both have are compared.
    details = other.get("details", {})
    return (
        all(one.get(name) == other.get(name) for name in ("weights", "hooks", "adapters", "interventions"))
        and all(details.get(name, value) == value for name, value in one.get("details", {}).items())
        and ours.shape == theirs.shape
        and bool(np.linalg.norm(ours - theirs) <= _PROBE_TOLERANCE * np.linalg.norm(theirs))
    )

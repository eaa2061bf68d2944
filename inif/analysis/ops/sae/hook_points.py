"""Where in a Hugging Face model an encoder reads, from the hook and the model that SAELens recorded."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from inif.analysis.model.activations import Activations
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.ops.sae.saelens import UNRECORDED

# By model type, the submodule of a block that each of TransformerLens's hooks stands for. Names alone would
# mislead: Llama's post_attention_layernorm comes after the residual sum, and Gemma 2's before it.
_LLAMA = {
    "attn.hook_z": "self_attn.o_proj.input",
    "hook_attn_out": "self_attn.output",
    "hook_resid_mid": "post_attention_layernorm.input",
    "mlp.hook_in": "mlp.input",
    "mlp.hook_post": "mlp.down_proj.input",
    "hook_mlp_out": "mlp.output",
}
_GEMMA_2 = _LLAMA | {
    "hook_attn_out": "post_attention_layernorm.output",
    "hook_resid_mid": "pre_feedforward_layernorm.input",
    "hook_mlp_out": "post_feedforward_layernorm.output",
}
_INNER_HOOKS = {
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3", "gemma"), _LLAMA),
    **dict.fromkeys(("gemma2", "gemma3_text"), _GEMMA_2),
    "gpt2": {
        "attn.hook_z": "attn.c_proj.input",
        "hook_attn_out": "attn.output",
        "hook_resid_mid": "ln_2.input",
        "mlp.hook_in": "mlp.input",
        "mlp.hook_post": "mlp.c_proj.input",
        "hook_mlp_out": "mlp.output",
    },
    "gpt_neox": {
        "attn.hook_z": "attention.dense.input",
        "hook_attn_out": "attention.output",
        "mlp.hook_in": "mlp.input",
        "mlp.hook_post": "mlp.dense_4h_to_h.input",
        "hook_mlp_out": "mlp.output",
    },
}
_BLOCK_HOOKS = {
    "hook_resid_pre": "input",
    "hook_in": "input",
    "hook_resid_post": "output",
    "hook_out": "output",
}
_TRANSFORMER_LENS_NAME = re.compile(r"blocks\.(\d+)\.(.+)")
_MODULE_NAME = re.compile(r"(?:\w+\.)*(?:layers|h)\.(\d+)(?:\.(.+))?")

_CENTRING = "center_writing_weights"
_CENTRED_MODELS = ("gpt2", "gpt_neox")
_CENTRED_HOOKS = (*_BLOCK_HOOKS, "hook_resid_mid", "hook_attn_out", "hook_mlp_out")
# TransformerLens's ways of rewriting weights, with the hooks whose values they change.
_REWRITES = {
    _CENTRING: _CENTRED_HOOKS,
    "fold_ln": ("mlp.hook_in",),
    "fold_value_biases": ("attn.hook_z",),
    "refactor_factored_attn_matrices": ("attn.hook_z",),
    "center_unembed": (),
}
_LOADING_OPTIONS = (
    *("dtype", "torch_dtype", "device", "device_map", "n_devices", "move_to_device", "n_ctx", "cache_dir"),
    *("attn_implementation", "trust_remote_code", "low_cpu_mem_usage", "local_files_only", "token"),
    *("default_prepend_bos", "default_padding_side"),
)
_MODEL_ALIASES = {"gpt2-small": "gpt2", "mistral-7b": "mistral-7b-v0.1"}


class HookPoint(NamedTuple):
    layer: int
    """The block whose output it is or, with a `tap`, in which that lies."""
    tap: tuple[str, str] | None = None
    is_centred: bool = False

    def states(self, activations: Activations) -> torch.Tensor:
        states = (activations.taps[self.tap] if self.tap else activations.outputs[self.layer]).float()
        return states - states.mean(dim=-1, keepdim=True) if self.is_centred else states


def check_model(metadata: Mapping[str, Any], model: LanguageModel) -> None:
    """A model that was not loaded by name cannot be told from the encoder's own."""
    theirs = metadata.get("model_name")
    if theirs and model.model.name_or_path and _short_name(theirs) != _short_name(model.model.name_or_path):
        raise ValueError(
            f"it has model_name={theirs!r}, and the model is {model.name}; "
            "if you mean to use it there, pass allow_other_model=True"
        )


def _short_name(name: Any) -> str:
    short = re.split(r"[/\\]", str(name).rstrip("/\\"))[-1].lower().removeprefix("meta-")
    return _MODEL_ALIASES.get(short, short)


def hook_point_of(metadata: Mapping[str, Any], layer: int | None, model: LanguageModel) -> HookPoint:
    """The encoder's own hook or, if it records none, the output of the layer that it was given for."""
    if (head := metadata.get("hook_head_index")) is not None:
        raise ValueError(f"hook_head_index={head} reads one head, which needs an op of your own")
    name = metadata.get("hook_name") or metadata.get("hf_hook_name")
    if not name and layer is None:
        raise ValueError("it records no hook_name, so give it as encoders={layer: encoder}")
    name = name or f"blocks.{layer}.hook_resid_post"
    block, hook, place = _located(str(name), metadata.get("hf_hook_name"), model)
    if block >= model.layer_count:
        raise ValueError(f"it has hook_name={name!r}, and the model has layers 0 to {model.layer_count - 1}")
    is_centred = _is_centred(metadata.get("model_from_pretrained_kwargs") or {}, hook, model)
    if place == "output" or (place == "input" and block > 0):
        point = HookPoint(block - (place == "input"), None, is_centred)
    else:
        point = HookPoint(block, _tap(block, place, name, model), is_centred)
    if layer not in (None, block, point.layer):
        raise ValueError(f"it has hook_name={name!r}, so it belongs to layer {block}")
    return point


def _located(name: str, module_name: Any, model: LanguageModel) -> tuple[int, str | None, str]:
    """The block, TransformerLens's name of the hook if it has one, and the place within the block."""
    known = _BLOCK_HOOKS | _INNER_HOOKS.get(_model_type(model), {})
    if (match := _TRANSFORMER_LENS_NAME.fullmatch(name)) and match[2] in known:
        return int(match[1]), match[2], known[match[2]]
    if match := _MODULE_NAME.fullmatch(str(module_name or name)):
        parts = match[2].split(".") if match[2] else []
        has_side = parts[-1:] in (["input"], ["output"])
        return int(match[1]), None, ".".join(parts if has_side else [*parts, "output"])
    raise ValueError(
        f"hook_name={name!r} cannot be read in a model of the type {_model_type(model)}, "
        f"whose blocks offer {', '.join(known)}"
    )


def _tap(block: int, place: str, hook_name: str, model: LanguageModel) -> tuple[str, str]:
    names = {module: name for name, module in model.model.named_modules()}
    inner, _, side = place.rpartition(".")
    try:
        return names[model.blocks[block].get_submodule(inner)], side
    except AttributeError:
        raise ValueError(f"it has hook_name={hook_name!r}, and the model's blocks have no {inner}") from None


def _is_centred(options: Mapping[str, Any], hook: str | None, model: LanguageModel) -> bool:
    """Whether it was trained on states less their mean. Any other change to the states is refused."""
    is_centred = False
    for option, value in options.items():
        is_idle = option in _REWRITES and (not value or (hook is not None and hook not in _REWRITES[option]))
        if is_idle or option in _LOADING_OPTIONS or value is None:
            continue
        can_centre = option == _CENTRING and _model_type(model) in _CENTRED_MODELS
        if value == UNRECORDED:
            if can_centre:
                raise ValueError(
                    f"its settings do not say whether it was trained with {_CENTRING}; "
                    "pass the module from SAE.from_pretrained, or add model_from_pretrained_kwargs to them"
                )
        elif can_centre and hook is not None:
            is_centred = True
        else:
            raise ValueError(
                f"its model_from_pretrained_kwargs have {option}={value!r}, "
                "so it was trained on other states than this model gives"
            )
    return is_centred


def _model_type(model: LanguageModel) -> str:
    return str(model.model.config.get_text_config().model_type)

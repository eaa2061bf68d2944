"""The settings of SAELens. One that could change a latent is either followed or refused by name."""

from collections.abc import Mapping
from typing import Any

import torch

from inif.analysis.ops.sae.formula import NORMALIZATIONS, Formula, checked_weights

Settings = dict[str, Any]
"""As SAELens 6 has them in `cfg.json`, with the model and the hook under "metadata"."""

UNRECORDED = "unrecorded"
"""The value of a setting that an early file lacks."""

_ARCHITECTURES = (
    *("standard", "gated", "jumprelu", "topk", "abstopk"),
    *("transcoder", "skip_transcoder", "topk_transcoder", "topk_skip_transcoder"),
    *("jumprelu_transcoder", "jumprelu_skip_transcoder"),
)
_FOLLOWED = (
    *("architecture", "apply_b_dec_to_input", "normalize_activations", "metadata"),
    *("k", "rescale_acts_by_decoder_norm"),
)
_WITHOUT_EFFECT = (
    *("d_in", "d_sae", "d_out", "dtype", "device", "reshape_activations", "decoder_init_norm"),
    *("l1_coefficient", "lp_norm", "l1_warm_up_steps", "aux_loss_coefficient", "use_sparse_activations"),
    *("jumprelu_init_threshold", "jumprelu_bandwidth", "jumprelu_sparsity_loss_mode", "jumprelu_tanh_scale"),
    *("jumprelu_ste_to_input", "l0_coefficient", "l0_warm_up_steps", "pre_act_loss_coefficient", "target_l0"),
)
_DECODER_WEIGHTS = ("W_dec", "W_skip", "b_dec", "scaling_factor", "finetuning_scaling_factor")
_EARLY_NAMES = {
    "hook_point": "hook_name",
    "hook_point_head_index": "hook_head_index",
    "activation_fn_str": "activation_fn",
}


def is_saelens(config: Any) -> bool:
    return isinstance(config, Mapping) and "d_in" in config and "d_sae" in config


def settings_of(config: Mapping[str, Any]) -> Settings:
    """The settings in one layout, unless they make any use of the encoder wrong."""
    settings = dict(config) if isinstance(config.get("metadata"), Mapping) else _from_early_layout(config)
    architecture = str(settings.get("architecture"))
    if "batchtopk" in architecture:
        raise ValueError(
            f"with architecture={architecture!r} a token's latents depend on the rest of its batch; "
            "pass what save_inference_model writes, which has a threshold instead"
        )
    if architecture == "temporal":
        raise ValueError("architecture='temporal' reads whole sequences, so it needs an op of your own")
    if (normalization := settings.get("normalize_activations", "none")) not in NORMALIZATIONS:
        raise ValueError(
            f"normalize_activations={normalization!r} needs statistics that are not saved with the encoder; "
            "fold them into its weights first, as SAELens does at the end of training"
        )
    return settings


def _from_early_layout(config: Mapping[str, Any]) -> Settings:
    """Before SAELens 6, one flat dict also held the hook and every setting of the training run."""
    flat = {_EARLY_NAMES.get(name, name): value for name, value in config.items()}
    # The earliest SAEs were trained on centred states, and their files do not say so.
    settings = {name: flat[name] for name in (*_FOLLOWED, "d_in") if name in flat} | {
        "metadata": {"model_from_pretrained_kwargs": {"center_writing_weights": UNRECORDED}} | flat
    }
    settings.setdefault("architecture", "standard")
    activation, options = flat.get("activation_fn", "relu"), flat.get("activation_fn_kwargs") or {}
    if activation == "topk":
        settings["architecture"] = "abstopk" if options.get("signed") else "topk"
        settings["k"] = options.get("k", flat.get("k"))
    elif activation != "relu":
        settings["activation_fn"] = activation
    if isinstance(is_scaled := flat.get("normalize_activations"), bool | None):
        settings["normalize_activations"] = "expected_average_only_in" if is_scaled else "none"
    return settings


def subtracts_b_dec(settings: Settings) -> bool:
    is_transcoder = str(settings.get("architecture")).endswith("transcoder")
    return not is_transcoder and bool(settings.get("apply_b_dec_to_input", True))


def formula_of(settings: Settings, given: Mapping[str, Any]) -> Formula:
    """What the `encode` of the saved module computes."""
    advice = "load it with SAELens and pass the module, whose own encode is then used"
    if (architecture := settings.get("architecture")) not in _ARCHITECTURES:
        raise ValueError(f"architecture={architecture!r} cannot be read from a file; {advice}")
    if unknown := [name for name in settings if name not in (*_FOLLOWED, *_WITHOUT_EFFECT)]:
        raise ValueError(f"the setting {unknown[0]}={settings[unknown[0]]!r} is not known; {advice}")
    names = ["W_enc", *(["b_gate", "b_mag", "r_mag"] if architecture == "gated" else ["b_enc"])]
    names += ["threshold"] * architecture.startswith("jumprelu") + ["b_dec"] * subtracts_b_dec(settings)
    if unknown := [name for name in given if name not in (*names, *_DECODER_WEIGHTS)]:
        raise ValueError(f"architecture={architecture!r} has no use for its weights {unknown[0]}; {advice}")
    formula = Formula(checked_weights(given, names), settings.get("normalize_activations", "none"))
    # The training form of JumpReLU has no ReLU, which shows where a threshold is negative.
    formula.is_signed = "jumprelu_bandwidth" in settings
    if "topk" in architecture:
        formula.top_k, formula.is_signed = settings.get("k"), architecture == "abstopk"
        if type(formula.top_k) is not int or formula.top_k < 1:
            raise ValueError(f"the setting k must be a whole number from 1, not {formula.top_k!r}")
        if settings.get("rescale_acts_by_decoder_norm"):
            if "W_dec" not in given:
                raise ValueError("it has no W_dec, which rescale_acts_by_decoder_norm needs")
            formula.weights["decoder_norms"] = torch.as_tensor(given["W_dec"]).float().norm(dim=-1)
    return formula

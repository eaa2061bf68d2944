"""The Hugging Face model inside a wrapper of nnsight or TransformerLens. Neither package is imported."""

from typing import Any

_PASS_IT = "pass the Hugging Face model or its name"


def is_wrapper(model: Any) -> bool:
    return _package_of(model) is not None


def inner_model(model: Any) -> Any:
    """What a wrapper holds, if that computes what the Hugging Face model itself does."""
    if _package_of(model) == "nnsight" and not getattr(model, "dispatched", True):
        raise ValueError(
            "this nnsight model has not loaded its weights; call its dispatch(), or pass its name"
        )
    if getattr(model, "_weights_processed", False):
        raise ValueError(
            "TransformerLens has folded and centred this model's weights, so its states are not the "
            f"model's own; {_PASS_IT}"
        )
    # nnsight renamed the attribute in version 0.5.
    held = (getattr(model, name, None) for name in ("original_model", "_module", "_model"))
    inner = next((it for it in held if hasattr(type(it), "get_output_embeddings")), None)
    if inner is None:
        raise ValueError(f"this {type(model).__name__} holds no Hugging Face causal model; {_PASS_IT}")
    return inner


def _package_of(model: Any) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((name for name in packages if name in ("nnsight", "transformer_lens")), None)

"""What a model's PEFT adapters mean for running it."""

from typing import Any


def active_adapters(model: Any) -> dict[str, Any]:
    """The config of each adapter that is switched on, by its name."""
    configs = getattr(model, "peft_config", None)
    if not configs or not getattr(model, "has_active_enabled_adapter", True):
        return {}
    # transformers has a method where PEFT has a property, and a bare model that PEFT changed has neither.
    names = getattr(model, "active_adapters", configs)
    if callable(names):
        names = names() if getattr(model, "_hf_peft_config_loaded", False) else configs
    return {name: configs[name] for name in names}


def unwrapped(model: Any) -> Any:
    """The model inside a `PeftModel`, or any other model itself."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def needs_wrapper(model: Any) -> bool:
    """Whether an adapter may do part of its work in `PeftModel.forward`, which only whole samples pass."""
    return any(
        config.peft_type != "LORA" or _is_activated(config) for config in active_adapters(model).values()
    )


def check_wrapped(model: Any) -> None:
    """Refuse a model that would silently ignore its activated LoRA."""
    if unwrapped(model) is model and any(map(_is_activated, active_adapters(model).values())):
        raise ValueError(
            "this model has an activated LoRA, which only takes effect inside a PeftModel; "
            "load it with peft.AutoPeftModelForCausalLM, and pass that"
        )


def _is_activated(config: Any) -> bool:
    return bool(getattr(config, "alora_invocation_tokens", None))


def virtual_tokens(model: Any) -> int:
    """How much of the context a learned prompt or prefix takes."""
    return sum(getattr(config, "num_virtual_tokens", 0) for config in active_adapters(model).values())

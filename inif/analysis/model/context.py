"""How many tokens a model can read, by its config."""

import inspect
from typing import Any

_LIMITS = ("max_position_embeddings", "max_seq_len", "max_target_positions")


def context_length(config: Any) -> int | None:
    """The most tokens that the model has positions for. None if it states no limit."""
    stated = next(filter(None, (getattr(config, name, None) for name in _LIMITS)), None)
    if stated is None or stated < 0:
        return None
    # Users switch YaRN on by giving a factor, and commonly leave the stated length as it was.
    stretched = [
        int(rotary["factor"] * rotary.get("original_max_position_embeddings", stated))
        for rotary in _rotaries(config, "yarn")
        if rotary.get("factor")
    ]
    return int(max([stated, *stretched]))


def switching_length(config: Any) -> int | None:
    """The length past which a text read in parts may differ from one read whole, if there is one.

    There LongRoPE rotates every position differently, the early ones too, and sparse attention starts to
    choose among sources, with ties that fall by the shape of the pass.
    """
    lengths = [rotary["original_max_position_embeddings"] for rotary in _rotaries(config, "longrope")]
    return min(filter(None, [*lengths, getattr(config, "index_topk", None)]), default=None)


def unmasked_window(config: Any, decoder: Any) -> int | None:
    """A sliding window that a family's masks ignore. Its cache slides all the same, and forgets tokens."""
    is_masked = hasattr(inspect.getmodule(decoder), "create_sliding_window_causal_mask")
    return None if is_masked else getattr(config, "sliding_window", None)


def _rotaries(config: Any, kind: str) -> list[dict[str, Any]]:
    """The rotary settings of this kind. Some models have a set for each type of layer."""
    settings = getattr(config, "rope_parameters", None) or {}
    return [
        own
        for own in [settings, *settings.values()]
        if isinstance(own, dict) and own.get("rope_type") == kind
    ]

"""Tiny models of each way to build a block, with the modules that a researcher would hook by hand."""

import copy
from typing import NamedTuple

LINEAR = {
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    **dict.fromkeys(["linear_key_head_dim", "linear_value_head_dim"], 8),
    **dict.fromkeys(["linear_num_key_heads", "linear_num_value_heads"], 2),
}
WINDOWS = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
OPT = {"word_embed_proj_dim": 16, "ffn_dim": 48, "init_std": 0.3}
POST_NORMS = {"attention": "post_attention_layernorm", "mlp": "post_feedforward_layernorm"}


class Family(NamedTuple):
    kind: str
    settings: dict = {}  # noqa: RUF012
    blocks: str = "model.layers"
    attention: str = "self_attn"
    mlp: str = "mlp"
    projection: str = "self_attn.o_proj"

    def make(self, tiny):
        return tiny(self.kind, **copy.deepcopy(self.settings)).eval()


FAMILIES = {
    "gpt2": Family("gpt2", {}, "transformer.h", "attn", projection="attn.c_proj"),
    "gpt_neox": Family("gpt_neox", {}, "gpt_neox.layers", "attention", projection="attention.dense"),
    "gptj": Family("gptj", {"rotary_dim": 4}, "transformer.h", "attn", projection="attn.out_proj"),
    "bloom": Family(
        "bloom", {}, "transformer.h", "self_attention.dense", "mlp.dense_4h_to_h", "self_attention.dense"
    ),
    "opt": Family("opt", OPT, "model.decoder.layers", mlp="fc2", projection="self_attn.out_proj"),
    "opt_post_norm": Family(
        "opt",
        OPT | {"do_layer_norm_before": False},
        "model.decoder.layers",
        mlp="fc2",
        projection="self_attn.out_proj",
    ),
    "phi": Family("phi", projection="self_attn.dense"),
    "llama": Family("llama"),
    "mistral": Family("mistral", {"sliding_window": 4}),
    "qwen3": Family("qwen3", {"head_dim": 16}),
    "qwen3_5": Family("qwen3_5_text", LINEAR),
    "gemma2": Family("gemma2", WINDOWS | {"final_logit_softcapping": 3.0}, **POST_NORMS),
    "gemma3": Family("gemma3_text", WINDOWS, **POST_NORMS),
    "olmo2": Family("olmo2", **POST_NORMS),
    "cohere": Family("cohere", {"logit_scale": 0.25}),
    "granite": Family("granite", {"logits_scaling": 3.0, "residual_multiplier": 0.4}),
    "llama4": Family(
        "llama4_text",
        {"num_local_experts": 2, "intermediate_size_mlp": 48, "attention_chunk_size": 4},
        mlp="feed_forward",
    ),
    "gpt_oss": Family("gpt_oss", WINDOWS | {"num_local_experts": 4}),
}

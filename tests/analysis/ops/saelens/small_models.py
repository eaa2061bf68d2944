"""Models whose weights depend on no library's way of initialising them."""

import zlib

import numpy as np
import torch
import transformers

from inif import Sample
from inif.analysis import load_model

IDS = [70, 81, 66, 90, 81, 75]
WIDTH = 16
KINDS = ["gpt2", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text"]


def randomized(module):
    for name, weight in module.named_parameters():
        noise = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.4, weight.shape)
        weight.data = torch.tensor(noise, dtype=weight.dtype)
    return module


def small_model(kind):
    sizes = {"hidden_size": WIDTH, "intermediate_size": 24, "num_hidden_layers": 3, "vocab_size": 1000}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 8}
    special = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0)
    config = transformers.AutoConfig.for_model(kind, **sizes, **heads, **special)
    return randomized(
        transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    ).eval()


def with_sample(model, tokenizer):
    loaded = load_model(model, tokenizer)
    return loaded, Sample(id="a", tokens=[{"token": loaded.label(it), "id": it} for it in IDS])

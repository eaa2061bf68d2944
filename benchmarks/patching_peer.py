"""Patches GPT-2 with TransformerLens's own helpers, in a process that has it. Prints values and seconds."""

import importlib
import json
import sys
import time
from typing import Any

import torch


def main(name: str, clean_text: str, corrupted_text: str, answer: str, against: str) -> None:
    lens = importlib.import_module("transformer_lens")
    torch.set_grad_enabled(False)
    model = lens.TransformerBridge.boot_transformers(name, device="cpu")
    clean, corrupted = (model.to_tokens(text, prepend_bos=False) for text in (clean_text, corrupted_text))
    right, wrong = map(model.to_single_token, (answer, against))

    def difference(logits: Any) -> Any:
        return logits[0, -1, right] - logits[0, -1, wrong]

    def grid(helper: Any, **options: str) -> dict[str, Any]:
        start = time.perf_counter()
        logits, cache = model.run_with_cache(clean)
        high, low = difference(logits), difference(model(corrupted))
        values = helper(model, corrupted, cache, lambda it: (difference(it) - low) / (high - low), **options)
        return {"values": values.tolist(), "seconds": time.perf_counter() - start}

    model(clean)
    found = {
        "layer": grid(lens.patching.get_act_patch_resid_pre, activation_name="resid_post"),
        "head": grid(lens.patching.get_act_patch_attn_head_out_all_pos),
    }
    # Its attribution needs the norms folded into the weights. A head keeps the bias of its values.
    model.enable_compatibility_mode(disable_warnings=True, fold_value_biases=False)
    _, cache = model.run_with_cache(clean)
    heads = cache.stack_head_results(pos_slice=-1)
    stream, labels = cache.decompose_resid(pos_slice=-1, return_labels=True)
    parts = {"heads": heads, "mlps": stream[[at for at, label in enumerate(labels) if "mlp" in label]]}
    for part, states in parts.items():
        shares = cache.logit_attrs(states, right, incorrect_tokens=wrong, pos_slice=-1)
        found[part] = {"values": shares.flatten().tolist()}
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])

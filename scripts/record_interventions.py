"""Record GPT-2 under TransformerLens's hooks, for the tests: `python -m scripts.record_interventions`."""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

TARGET = Path(__file__).parent.parent / "tests/analysis/model/interventions/transformer_lens.json"
TEXT = "When John and Mary went to the shops, John gave the bag to Mary"
OTHER = "When Anne and Kate went to the shops, Kate gave the bag to Anne"


def in_transformer_lens() -> dict[str, Any]:
    """It runs in a process of its own, which has that package."""
    torch = importlib.import_module("torch")
    torch.set_grad_enabled(False)
    bridge = importlib.import_module("transformer_lens").TransformerBridge
    model = bridge.boot_transformers("openai-community/gpt2", device="cpu")
    ids, other = (model.to_tokens(text, prepend_bos=False) for text in (TEXT, OTHER))
    _, cache = model.run_with_cache(other)
    vector, at = torch.arange(768.0).sin(), slice(3, 10)
    unit = vector / vector.norm()
    changes = {
        "steer": ("6.hook_resid_post", lambda it, _: it[at].add_(2 * vector)),
        "direction": ("3.hook_resid_post", lambda it, _: it.sub_(torch.outer(it @ unit, unit))),
        "mlp": ("0.hook_mlp_out", lambda it, _: it[at].zero_()),
        "attention mean": ("5.hook_attn_out", lambda it, theirs: it[at].copy_(theirs.mean(0))),
        "head": ("9.attn.hook_z", lambda it, _: it[:, 9].zero_()),
        "head mean": ("10.attn.hook_z", lambda it, theirs: it[:, 7].copy_(theirs[:, 7].mean(0))),
        "patch": ("4.hook_resid_post", lambda it, theirs: it[at].copy_(theirs[at])),
    }
    found = {}
    for name, (place, change) in changes.items():

        def hook(states: Any, hook: Any, place: str = place, change: Any = change) -> Any:
            change((states := states.clone())[0], cache[f"blocks.{place}"][0])
            return states

        logprobs = model.run_with_hooks(ids, fwd_hooks=[(f"blocks.{place}", hook)])[0].log_softmax(-1)
        found[name] = [round(it, 5) for it in logprobs[range(ids.shape[1] - 1), ids[0, 1:]].tolist()]
    return found


def main() -> None:
    from benchmarks.peer import lens_folder, run_script

    found = {"texts": [TEXT, OTHER]} | run_script(Path(__file__), "peer", peer=lens_folder())
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in found.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    if sys.argv[1:] == ["peer"]:
        print(json.dumps(in_transformer_lens()))
    else:
        main()

"""Writes saved.zip: SAEs as SAELens saves them, their latents, and TransformerLens's states at each hook.

SAELens needs an older transformers, so run this where it is installed beside inif-widget[models,store]:

    python -m tests.analysis.ops.saelens.make

It was run with sae-lens 6.61.6 and transformer-lens 4.5.0. It also checks the real modules, which the tests
cannot load, against their own `encode`.
"""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import torch
import transformers
from sae_lens.load_model import load_model
from sae_lens.registry import SAE_CLASS_REGISTRY, SAE_TRAINING_CLASS_REGISTRY
from sae_lens.saes.sae import SAE, SAEMetadata

from inif.analysis import get_op, run
from tests.analysis.ops.saelens.small_models import IDS, KINDS, WIDTH, randomized, small_model, with_sample

HOOKS = ["blocks.0.hook_resid_pre", "blocks.2.hook_resid_post"] + [
    f"blocks.1.{hook}"
    for hook in (
        *("hook_resid_pre", "hook_resid_mid", "hook_resid_post", "hook_in", "hook_out"),
        *("hook_attn_out", "hook_mlp_out", "attn.hook_z", "mlp.hook_in", "mlp.hook_post"),
    )
]
REWRITES = {
    "": {},
    "centred": {"center_writing_weights": True, "center_unembed": True},
    "folded": {"fold_ln": True, "fold_value_biases": True, "center_writing_weights": True},
}
SIZES = {"k": 4, "d_out": WIDTH, "n_heads": 2, "bottleneck_factor": 2, "block_size": 2}
VARIANTS = {
    "standard": [
        {"apply_b_dec_to_input": False},
        {"normalize_activations": "layer_norm"},
        {"normalize_activations": "constant_norm_rescale"},
        {"reshape_activations": "hook_z"},
    ],
    "gated": [{"normalize_activations": "layer_norm"}],
    "topk": [{"rescale_acts_by_decoder_norm": True}, {"normalize_activations": "layer_norm"}],
    "abstopk": [{"rescale_acts_by_decoder_norm": True}],
    "topk_transcoder": [{"rescale_acts_by_decoder_norm": True}],
    "transcoder": [{"normalize_activations": "constant_norm_rescale"}],
}


def states_of(kind, options, tokenizer, scratch):
    small_model(kind).save_pretrained(scratch / kind)
    tokenizer.save_pretrained(scratch / kind)
    _, cache = load_model("TransformerBridge", str(scratch / kind), "cpu", options).run_with_cache(
        torch.tensor([IDS])
    )
    return {hook: cache[hook][0] for hook in HOOKS if hook in cache}


def new_sae(classes, settings):
    module, config = classes
    fields = config.__dataclass_fields__
    hook = "blocks.1.attn.hook_z" if "reshape_activations" in settings else "blocks.1.hook_resid_pre"
    usual = {name: value for name, value in SIZES.items() if name in fields}
    usual |= {"apply_b_dec_to_input": False} if "d_out" in fields else {}
    metadata = SAEMetadata(hook_name=hook, model_name="small-llama")
    return randomized(module(config(d_in=WIDTH, d_sae=16, metadata=metadata, **usual | settings))).eval()


def every_sae(scratch):
    for name, classes in SAE_CLASS_REGISTRY.items():
        for settings in [{}, *VARIANTS.get(name, [])]:
            yield (
                "-".join([name, *(f"{key}={it}" for key, it in settings.items())]),
                new_sae(classes, settings),
            )
    for name, classes in SAE_TRAINING_CLASS_REGISTRY.items():
        if name in ("standard", "gated", "jumprelu", "topk", "batchtopk"):
            yield f"training-{name}", (sae := new_sae(classes, {}))
        if name == "batchtopk":
            sae.topk_threshold.fill_(0.5)
            sae.save_inference_model(scratch / "inference")
            yield "inference-batchtopk", SAE.load_from_disk(scratch / "inference")


def as_bytes(tensor):
    np.save(buffer := io.BytesIO(), tensor.detach().flatten(1).numpy())
    return buffer.getvalue()


def main(scratch):
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    files = {}
    for kind in KINDS:
        for rewrite, options in REWRITES.items():
            if not options or kind.startswith("gpt"):
                for hook, states in states_of(kind, options, tokenizer, scratch).items():
                    files[f"states/{kind}-{rewrite}/{hook}.npy"] = as_bytes(states)
    states = states_of("llama", {}, tokenizer, scratch)
    model, sample = with_sample(small_model("llama"), tokenizer)
    for name, sae in every_sae(scratch):
        folder = scratch / name
        for path in sae.save_model(folder):
            files[f"saes/{name}/{path.name}"] = path.read_bytes()
        try:
            store = run(sample, get_op("sae", encoders=sae), model, folder / "store")
        except ValueError as error:
            print(f"{name}: {error}")
            continue
        latents = sae.encode(states[sae.cfg.metadata.hook_name])
        files[f"saes/{name}/latents.npy"] = as_bytes(latents)
        ours = store.select(sample, None, "sae_latents", latents=range(latents.shape[1])).values
        np.testing.assert_allclose(ours, latents.detach(), atol=1e-4, rtol=1e-4, err_msg=name)
        print(f"{name}: the module equals its own encode")
    with zipfile.ZipFile(Path(__file__).with_name("saved.zip"), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

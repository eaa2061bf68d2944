"""Against what SAELens and TransformerLens computed; saelens/make.py says how."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from inif.analysis import get_op, run
from tests.analysis.ops.saelens.small_models import WIDTH, small_model, with_sample

SAVED = zipfile.Path(Path(__file__).parent / "saelens" / "saved.zip")
REFUSED = ["temporal", "befond", "matching_pursuit", "topk_bsf", "jumprelu_bsf", "training-batchtopk"]
CENTRED = {"center_writing_weights": True, "center_unembed": True}
FOLDED = {"fold_ln": True, "fold_value_biases": True, "center_writing_weights": True}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    SAVED.root.extractall(folder := tmp_path_factory.mktemp("saelens"))
    return folder


@pytest.fixture(scope="module")
def llama(tokenizer):
    return with_sample(small_model("llama"), tokenizer)


def latents_of(encoders, model_and_sample, path, **options):
    model, sample = model_and_sample
    store = run(sample, get_op("sae", encoders=encoders, **options), model, path)
    column = store.schema["sae_latents"]
    return {
        hook: store.select(sample, None, "sae_latents", hook=hook, latents=range(count)).values
        for hook, count in zip(column.hooks, column.latent_counts, strict=True)
    }


def assert_close(ours, theirs, name=""):
    assert theirs.any()
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3, err_msg=name)


def edited(source, folder, metadata=(), **settings):
    shutil.copytree(source, folder)
    config = json.loads((folder / "cfg.json").read_text()) | settings
    config["metadata"].update(metadata)
    (folder / "cfg.json").write_text(json.dumps(config))
    return folder


def copying_sae(folder, width=WIDTH, **metadata):
    """Its latents are the states that it reads."""
    folder.mkdir()
    weights = {"W_enc": np.eye(width), "b_enc": np.zeros(width), "b_dec": np.zeros(width)}
    safetensors.numpy.save_file(weights, folder / "sae_weights.safetensors")
    config = {"d_in": width, "d_sae": width, "architecture": "abstopk", "k": width, "metadata": metadata}
    (folder / "cfg.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize("name", [it.name for it in (SAVED / "saes").iterdir() if it.name not in REFUSED])
def test_a_saved_sae_equals_its_own_encode(name, saved, llama, tmp_path):
    folder = saved / "saes" / name
    ours = latents_of({1: folder / "sae_weights.safetensors"}, llama, tmp_path)
    assert_close(ours["layer_1"], np.load(folder / "latents.npy"))


@pytest.mark.parametrize("name", REFUSED)
def test_other_architectures_are_refused_by_name(name, saved, llama, tmp_path):
    with pytest.raises(ValueError, match=f"architecture='{name.removeprefix('training-')}'"):
        latents_of(saved / "saes" / name, llama, tmp_path)


@pytest.mark.parametrize("case", [it.name for it in (SAVED / "states").iterdir()])
def test_each_hook_has_the_states_of_transformer_lens(case, saved, tokenizer, tmp_path):
    kind, rewrite = case.split("-")
    theirs = {path.stem: np.load(path) for path in (saved / "states" / case).iterdir()}
    if rewrite == "folded":
        del theirs["blocks.1.attn.hook_z"], theirs["blocks.1.mlp.hook_in"]
    options = {"": {}, "centred": CENTRED, "folded": FOLDED}[rewrite]
    folders = [
        copying_sae(tmp_path / hook, states.shape[1], hook_name=hook, model_from_pretrained_kwargs=options)
        for hook, states in theirs.items()
    ]
    ours = latents_of(folders, with_sample(small_model(kind), tokenizer), tmp_path / "store")
    assert len(ours) >= 9
    for hook, states in theirs.items():
        assert_close(ours[hook], states, hook)


@pytest.mark.parametrize(
    ("metadata", "hook"),
    [
        ({"hook_name": "model.layers.1"}, "hook_resid_post"),
        ({"hook_name": "model.layers.1.mlp"}, "hook_mlp_out"),
        ({"hook_name": "blocks.1.hook_mlp_in", "hf_hook_name": "model.layers.1.mlp.input"}, "mlp.hook_in"),
        ({}, "hook_resid_post"),
    ],
)
def test_a_hook_may_be_the_name_of_a_module(metadata, hook, saved, llama, tmp_path):
    ours = latents_of({1: copying_sae(tmp_path / "sae", **metadata)}, llama, tmp_path / "store")
    assert_close(ours["layer_1"], np.load(saved / "states" / "llama-" / f"blocks.1.{hook}.npy"))


def loaded_with(**options):
    return {"model_from_pretrained_kwargs": options}


@pytest.mark.parametrize(
    ("settings", "metadata", "cause"),
    [
        ({"normalize_activations": "expected_average_only_in"}, {}, "normalize_activations='expected_"),
        ({"normalize_activations": "covariance_whitening"}, {}, "normalize_activations='covariance_"),
        ({"sharpness": 2}, {}, "the setting sharpness=2 is not known"),
        ({"k": None}, {}, "the setting k must be"),
        ({"architecture": "jumprelu"}, {}, "it has no threshold"),
        ({}, {"hook_head_index": 0}, "hook_head_index=0"),
        ({}, {"hook_name": "blocks.1.attn.hook_q"}, "hook_name='blocks.1.attn.hook_q' cannot be read"),
        ({}, {"hook_name": "blocks.1.ln2.hook_normalized"}, "hook_name='blocks.1.ln2.hook_normalized'"),
        ({}, {"hook_name": "blocks.2.hook_resid_post"}, "belongs to layer 2"),
        ({}, {"hook_name": "blocks.3.hook_resid_pre"}, "the model has layers 0 to 2"),
        ({}, {"hook_name": "model.layers.1.absent"}, "blocks have no absent"),
        ({}, {"hook_name": "blocks.1.mlp.hook_post"}, r"width 16 \(d_in\), and at layer_1 they have 24"),
        ({}, loaded_with(center_writing_weights=True), "center_writing_weights=True"),
        ({}, loaded_with(checkpoint_index=3), "checkpoint_index=3"),
        ({}, loaded_with(fold_value_biases=True) | {"hook_name": "blocks.1.attn.hook_z"}, "fold_value_"),
        ({}, loaded_with(fold_ln=True) | {"hook_name": "blocks.1.mlp.hook_in"}, "fold_ln=True"),
    ],
)
def test_a_setting_that_is_not_followed_is_named(settings, metadata, cause, saved, llama, tmp_path):
    folder = edited(saved / "saes" / "topk", tmp_path / "sae", metadata, **settings)
    with pytest.raises(ValueError, match=cause):
        latents_of({1: folder}, llama, tmp_path / "store")


def test_options_cannot_contradict_it(saved, llama, tmp_path):
    folder = saved / "saes" / "topk"
    with pytest.raises(ValueError, match="apply_b_dec_to_input=True"):
        latents_of(folder, llama, tmp_path, subtract_b_dec=False)
    ours = latents_of({0: folder}, llama, tmp_path, subtract_b_dec=True, top_k=4)
    assert_close(ours["layer_0"], np.load(folder / "latents.npy"))
    with pytest.raises(ValueError, match="has 16 latents, numbered from 0, so none is 16"):
        run(llama[1], get_op("sae", encoders=folder), llama[0], tmp_path, overwrite=True).select(
            llama[1], None, "sae_latents", latents=[16]
        )


def test_another_models_sae_is_used_only_on_purpose(saved, tokenizer, tmp_path):
    folder, model = saved / "saes" / "topk", small_model("llama")
    model.name_or_path = "someone/Small-Llama"
    own = latents_of(folder, with_sample(model, tokenizer), tmp_path / "own")
    model.name_or_path += "-chat"
    with pytest.raises(
        ValueError, match="model_name='small-llama', and the model is someone/Small-Llama-chat"
    ):
        latents_of(folder, with_sample(model, tokenizer), tmp_path / "other")
    other = latents_of(folder, with_sample(model, tokenizer), tmp_path / "other", allow_other_model=True)
    assert_close(*other.values(), *own.values())


def test_the_layout_before_version_6_is_read(saved, llama, tokenizer, tmp_path):
    folder = shutil.copytree(saved / "saes" / "topk", tmp_path / "sae")
    config = {"d_in": 16, "d_sae": 16, "hook_point": "blocks.1.hook_resid_pre", "lr": 1e-3}
    config |= {"activation_fn_str": "topk", "activation_fn_kwargs": {"k": 4}, "normalize_activations": False}
    (folder / "cfg.json").write_text(json.dumps(config), "utf-8-sig")
    assert_close(*latents_of(folder, llama, tmp_path / "a").values(), np.load(folder / "latents.npy"))
    with pytest.raises(ValueError, match="do not say whether it was trained with center_writing_weights"):
        latents_of(folder, with_sample(small_model("gpt2"), tokenizer), tmp_path / "b")
    (folder / "cfg.json").write_text(json.dumps(config | {"activation_fn_str": "tanh-relu"}))
    with pytest.raises(ValueError, match="activation_fn='tanh-relu'"):
        latents_of(folder, llama, tmp_path / "c")


@pytest.mark.parametrize("change", [{"k": 3}, {"metadata": {"hook_name": "blocks.1.hook_resid_post"}}])
def test_an_sae_that_was_saved_again_does_not_get_the_old_rows(change, saved, llama, tmp_path):
    folder = edited(saved / "saes" / "topk", tmp_path / "sae")
    for _ in ("written", "resumed"):
        latents_of({1: folder}, llama, tmp_path / "store")
    shutil.rmtree(folder)
    with pytest.raises(ValueError, match="other options or weights"):
        latents_of({1: edited(saved / "saes" / "topk", folder, **change)}, llama, tmp_path / "store")


class Scaling(torch.nn.Module):
    scale = 2

    def __init__(self):
        super().__init__()
        metadata = {"hook_name": "blocks.1.hook_resid_pre"}
        self.cfg = {"d_in": WIDTH, "d_sae": WIDTH, "architecture": "mine", "metadata": metadata}

    def encode(self, states):
        return states.mul_(self.scale)


def test_a_module_gives_its_own_encode_each_time(saved, llama, tmp_path):
    module, states = Scaling(), np.load(saved / "states" / "llama-" / "blocks.1.hook_resid_pre.npy")
    for module.scale in (2, -3):
        for ours in latents_of({0: module, 1: module}, llama, tmp_path).values():
            assert_close(ours, states * module.scale)
    module.encode = lambda states: states - states.mean(dim=0)
    with pytest.raises(ValueError, match="other latents in another batch"):
        latents_of(module, llama, tmp_path)

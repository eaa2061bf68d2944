import copy

import numpy as np
import pytest
import torch

from inif import InifDocument
from inif.analysis import add_logit_lens, add_logprobs, get_op, load_model, run
from inif.analysis.model import forward
from inif.analysis.store.rows import token_ids
from inif.converters.text import from_texts
from tests.analysis.oracle import assert_matches, plain_logprobs

WIDTH, LATENTS = 32, 50


def weights(seed=0, **more):
    rng = np.random.default_rng(seed)
    return {"W_enc": rng.normal(size=(WIDTH, LATENTS)), "b_enc": rng.normal(size=LATENTS) - 30} | more


@torch.no_grad()
def plain_pass(model, ids):
    """Block outputs as [token, layer, width] and attention as [layer, head, token, source], from one call."""
    model = copy.deepcopy(model).eval()
    model.set_attn_implementation("eager")
    body = model.base_model
    outputs = []
    blocks = body.h if hasattr(body, "h") else body.layers
    hooks = [block.register_forward_hook(lambda _, __, output: outputs.append(output)) for block in blocks]
    attention = model(torch.tensor([ids]), output_attentions=True).attentions
    for hook in hooks:
        hook.remove()
    states = [out[0] if isinstance(out, tuple) else out for out in outputs]
    return torch.stack(states, dim=2)[0].numpy(), torch.cat(attention).numpy()


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, rtol=2e-3, atol=2e-3, strict=False)
    assert np.shape(ours) == np.shape(expected)


@pytest.mark.parametrize(
    ("kind", "settings", "within"),
    [
        ("llama", {}, None),
        ("gpt2", {}, "r"),
        ("gpt_neox", {}, None),
        ("qwen2", {}, "r"),
        ("gemma2", {"sliding_window": 6}, None),
    ],
)
def test_all_five_equal_plain_passes(kind, settings, within, tiny, tokenizer, doc, tmp_path, monkeypatch):
    monkeypatch.setattr(forward, "_STEP_TOKENS", 16)
    model = tiny(kind, **settings)
    usual = model.config._attn_implementation
    encoder = weights(b_enc=np.full(LATENTS, -3.0))
    ops = ["predictions", "hidden_states", "attention", get_op("sae", encoders={-1: encoder})]
    store = run(doc.deduplicate_sequences(), ops, model, tmp_path, within=within, tokenizer=tokenizer)
    assert model.config._attn_implementation == usual
    chosen = [sample for sample in doc.samples if within is None or sample.get_annotation(within)]
    assert store.sample_ids == [sample.id for sample in chosen]
    for row, sample in enumerate(chosen):
        ids, at = token_ids(sample).tolist(), store.positions(row)
        assert at.tolist() == (sample.annotation_positions(within) if within else list(range(len(ids))))
        states, attention = plain_pass(model, ids)
        assert_close(store.array("hidden_states", row), states[at])
        assert_close(store.array("attention", row), attention[:, :, at])
        logprobs = plain_logprobs(model, ids)[-1, range(len(ids) - 1), ids[1:]]
        assert_close(store.array("logprob", row), np.append(np.nan, logprobs)[at])
        expected = np.maximum(states[at, -1] @ encoder["W_enc"] + encoder["b_enc"], 0)
        latents = store.array("sae_latents", row)["layer_2"]
        assert latents.ids.tolist() == np.flatnonzero(expected.any(axis=0)).tolist()
        assert_close(latents.at(np.arange(len(at))), expected[:, latents.ids])
        assert store.array("sae_active_count", row)["layer_2"].tolist() == (expected > 0).sum(axis=1).tolist()
        sample.write_extra("logit_lens", at, store.lenses["logit_lens"].column(row))
        assert_matches(sample, model, positions=at.tolist())


def test_they_share_one_pass(doc, model, tmp_path, monkeypatch):
    part, counts = model.part, []
    monkeypatch.setattr(
        model, "part", lambda ids, *more, **named: counts.append(ids.numel()) or part(ids, *more, **named)
    )

    def tokens_passed(ops, folder):
        run(doc, ops, model, tmp_path / folder, progress=lambda done, _: done or counts.clear())
        return sum(counts)

    together = tokens_passed(
        ["predictions.hidden_states.attention", {"sae": {"encoders": {1: weights()}}}], "a"
    )
    assert together == tokens_passed("hidden_states", "b")
    assert 0 < together < sum(len(sample.tokens) for sample in doc.samples)


def test_a_real_model_gives_what_the_extras_get(tmp_path):
    model = load_model("EleutherAI/pythia-70m")
    doc = from_texts(["The Eiffel Tower is in the city of Paris"], model.tokenizer)
    store = run(doc, {"logprobs": None, "lens": {"layers": [2], "top_k": 3}}, model, tmp_path)
    add_logprobs(doc, model)
    add_logit_lens(doc, model, layers=[2], top_k=3)
    [sample] = doc.samples
    assert_close(store.array("logprob", 0), sample.get_extras("logprob").filled(np.nan))
    assert store.lenses["logit_lens"].column(0).to_list() == sample.get_extras("logit_lens").tolist()
    assert (
        store.lenses["logit_lens"].column(0, 2, 4).to_list() == sample.get_extras("logit_lens").tolist()[2:4]
    )
    assert store.schema["lens_kl"].labels == {"layer": (2, 5)}
    assert store.schema["lens_kl"].predicts_next
    assert not store.schema["logprob"].predicts_next


def test_layers_and_precision_can_be_chosen(doc, model, tmp_path):
    whole = run(doc, "hidden_states.attention", model, tmp_path / "whole")
    part = run(
        doc, get_op("hidden_states.attention", layers=[-1, 0], dtype="float16"), model, tmp_path / "part"
    )
    assert part.array("hidden_states", 0).dtype == part.array("attention", 0).dtype == np.float16
    assert_close(part.array("hidden_states", 0), whole.array("hidden_states", 0)[:, [0, 2]])
    assert_close(part.array("attention", 0), whole.array("attention", 0)[[0, 2]])


def test_only_the_first_token_has_no_logprob(doc, model, tmp_path):
    doc.annotate("first", [(0, 1)])
    assert all(
        value.isnan().tolist() == [True]
        for value in run(doc, "logprobs", model, tmp_path, within="first").logprob
    )


@pytest.mark.parametrize("form", ["npz", "safetensors"])
def test_encoders_of_each_kind(form, doc, model, tmp_path):
    import safetensors.numpy

    encoder = weights(
        b_enc=np.zeros(LATENTS), b_dec=np.linspace(-5, 5, WIDTH), threshold=np.linspace(0, 90, LATENTS)
    )
    file = tmp_path / f"sae.{form}"
    np.savez(file, **encoder) if form == "npz" else safetensors.numpy.save_file(encoder, file)
    states = plain_pass(model.model, token_ids(doc.samples[0]).tolist())[0][:, 1]
    for number, (subtract, top_k, kept) in enumerate(
        [(True, None, None), (False, 3, None), (True, 9, [4, 7, 11])]
    ):
        op = get_op("sae", encoders={1: file}, subtract_b_dec=subtract, top_k=top_k, latents=kept)
        store = run(doc.samples[0], op, model, tmp_path / str(number))
        values = (states - encoder["b_dec"] * subtract) @ encoder["W_enc"]
        expected = (
            values * (values > encoder["threshold"]) * (values >= np.sort(values)[:, [-(top_k or LATENTS)]])
        )
        asked = kept or range(LATENTS)
        expected = expected[:, asked]
        assert expected.any()
        assert_close(store.select(doc.samples[0], None, "sae_latents", latents=asked).values, expected)
    with pytest.raises(ValueError, match="latent 5 was not among those that the run kept"):
        store.select(doc.samples[0], None, "sae_latents", latents=[4, 5])


@pytest.mark.parametrize(
    ("ops", "cause"),
    [
        ("sae_latents", "needs encoders="),
        ({"sae": {"encoders": {7: weights()}}}, "layers 0 to 2, not 7"),
        ({"sae": {"encoders": {0: weights(b_dec=np.zeros(WIDTH))}}}, "subtract_b_dec=True or False"),
        (
            {"sae": {"encoders": {0: weights(W_enc=np.zeros((LATENTS, WIDTH)))}}},
            r"must be \[width, 50 latents\]",
        ),
        ({"sae": {"encoders": {0: weights(b_gate=0)}}}, "has b_gate"),
        ({"sae": {"encoders": {0: "weights.pt"}}}, "other formats can run code"),
        ({"sae": {"encoders": {0: weights()}, "latents": [50]}}, "only the latents 0 to 49"),
        ({"lens": {"top_k": 0}}, "top_k must be from 1"),
        ({"lens": {"top_k": "many"}}, "its options do not fit"),
        ({"lens": {"topk": 3}}, r"no option 'topk'; it takes \['top_k', 'layers'"),
        ({"attention": {"layers": []}}, "at least one"),
        ({"hidden_states": {"dtype": "bfloat16"}}, "dtype must be"),
        (["lens", {"lens": {"top_k": 3}}], "given twice, differently"),
        ("lense", "there is no op 'lense'; known are logprobs, logit_lens"),
        ([], "no op to run"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(ops, cause, doc, model, tmp_path):
    with pytest.raises(ValueError, match=cause):
        run(doc, ops, model, tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_samples_that_the_model_cannot_read_are_named(doc, model, tokenizer, tmp_path):
    foreign = InifDocument(
        metadata=doc.metadata, samples=[{"id": "odd", "tokens": [{"token": "zebra", "id": 70}]}]
    )
    with pytest.raises(ValueError, match="sample 'odd' does not have the tokens of"):
        run(foreign, "logprobs", model, tmp_path)
    with pytest.raises(ValueError, match=r"sample 'long' needs .* tokens of context"):
        run(from_texts(["a b " * 1100], tokenizer, ["long"]), "logprobs", model, tmp_path)
    with pytest.raises(ValueError, match="no token has the tag 'typo'"):
        run(doc, "logprobs", model, tmp_path, within="typo")
    with pytest.raises(ValueError, match="needs the capability 'logits'; there is no model"):
        run(doc, "logprobs", None, tmp_path)
    assert list(tmp_path.iterdir()) == []

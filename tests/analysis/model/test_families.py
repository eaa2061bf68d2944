"""Families and ways of loading that differ from Llama's. Each equals a plain pass or is refused clearly."""

import copy
import random

import accelerate
import peft
import pytest
import torch

from inif.analysis import add_logit_lens, add_logprobs, from_prompt, load_model, run
from inif.analysis.model import forward, loading
from inif.converters.text import from_token_ids
from tests.analysis.oracle import assert_logprobs_match, assert_matches, substituted_logprobs

STEM = random.Random(0).choices(range(1, 200), k=20)
ROWS = [[*STEM, 7, 8, 9, 10], [*STEM, 11], [3, 4, 5, 6, 7, 8]]
HYBRID = {
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    **dict.fromkeys(["linear_key_head_dim", "linear_value_head_dim"], 8),
    **dict.fromkeys(["linear_num_key_heads", "linear_num_value_heads"], 2),
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16, "shared_expert_intermediate_size": 16}
LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 100.0,
    "short_factor": [1.0] * 4,
    "long_factor": [5.0] * 4,
    "original_max_position_embeddings": 22,
    "factor": 2.0,
}
YARN = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 2.0, "original_max_position_embeddings": 12}


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(forward, "_STEP_TOKENS", 12)


def assert_plain(model, tokenizer, reference=None):
    doc, loaded = from_token_ids(ROWS, tokenizer), load_model(model, tokenizer)
    add_logit_lens(doc, loaded)
    add_logprobs(doc, loaded)
    for sample in doc.samples:
        assert_matches(sample, reference or model, oracle=substituted_logprobs)
        assert_logprobs_match(sample, reference or model, oracle=substituted_logprobs)
    return loaded


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("qwen3_5_text", HYBRID),
        ("qwen3_next", HYBRID | EXPERTS | {"num_experts": 4}),
        ("cohere", {"logit_scale": 0.25}),
        ("granite", {"logits_scaling": 3.0}),
        ("llama4_text", {"num_local_experts": 2, "intermediate_size_mlp": 48, "attention_chunk_size": 8}),
        ("opt", {"word_embed_proj_dim": 16, "ffn_dim": 48, "init_std": 0.3}),
        ("opt", {"word_embed_proj_dim": 16, "ffn_dim": 48, "init_std": 0.3, "do_layer_norm_before": False}),
        ("llama", {"rope_parameters": LONG_ROPE, "max_position_embeddings": 44}),
        ("llama", {"rope_parameters": YARN, "max_position_embeddings": 12}),
    ],
)
def test_a_family_equals_a_plain_pass_and_shares_prefixes(tiny, tokenizer, kind, settings):
    assert assert_plain(tiny(kind, **copy.deepcopy(settings)), tokenizer).longest_in_parts() >= 22


def test_a_window_that_only_the_cache_would_apply_is_not_applied(tiny, tokenizer):
    assert_plain(tiny(sliding_window=8), tokenizer)


def test_a_cache_that_drops_its_state_is_not_used_even_where_rounding_hides_that(tiny, tokenizer):
    settings = {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 2, "mamba_d_state": 4}
    assert load_model(tiny("jamba", **settings).to(torch.bfloat16), tokenizer).longest_in_parts() == 0
    assert_plain(tiny("jamba", **settings), tokenizer)


def test_sparse_attention_is_read_whole_once_it_has_to_choose(tiny, tokenizer):
    sizes = [
        "kv_lora_rank",
        "q_lora_rank",
        "qk_rope_head_dim",
        "qk_nope_head_dim",
        "v_head_dim",
        "index_topk",
    ]
    settings = dict.fromkeys(sizes, 8) | {"index_head_dim": 16, "index_n_heads": 2, "num_key_value_heads": 4}
    assert_plain(tiny("deepseek_v32", **settings), tokenizer)


def test_longrope_values_do_not_depend_on_which_tokens_are_chosen(tiny, tokenizer):
    model = tiny(rope_parameters=dict(LONG_ROPE), max_position_embeddings=44)
    [sample] = from_token_ids(ROWS[:1], tokenizer).samples
    add_logit_lens(sample.find(where="position < 5"), model, tokenizer=tokenizer)
    assert_matches(sample, model, positions=range(5))


def test_a_model_with_several_streams_gives_logprobs_but_no_layers(tiny, tokenizer):
    sizes = {"vocab_size_per_layer_input": 1000, "hidden_size_per_layer_input": 4, "laurel_rank": 4}
    model = tiny("gemma3n_text", num_kv_shared_layers=0, activation_sparsity_pattern=[0.0] * 3, **sizes)
    doc = from_token_ids(ROWS, tokenizer)
    with pytest.raises(ValueError, match=r"layers of Gemma3n\w+ cannot be read"):
        add_logit_lens(doc, model, tokenizer=tokenizer)
    add_logprobs(doc, model, tokenizer=tokenizer)
    for sample in doc.samples:
        assert_logprobs_match(sample, model, oracle=substituted_logprobs)


def test_an_offloaded_model_equals_one_in_memory(tiny, tokenizer):
    offloaded = accelerate.cpu_offload(tiny(), torch.device("cpu"))
    assert assert_plain(offloaded, tokenizer, tiny()).hooks() == ()


@pytest.mark.parametrize(
    "config",
    [
        peft.LoraConfig(init_lora_weights=False, target_modules=["q_proj", "v_proj", "lm_head"]),
        peft.LoraConfig(init_lora_weights=False, alora_invocation_tokens=[7, 8]),
        peft.PrefixTuningConfig(num_virtual_tokens=3),
        peft.PromptTuningConfig(num_virtual_tokens=3),
        peft.IA3Config(init_ia3_weights=False),
    ],
)
@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
def test_an_adapter_gives_the_adapted_models_numbers(tiny, tokenizer, config):
    config.task_type = "CAUSAL_LM"
    model = peft.get_peft_model(tiny(), config)
    loaded = assert_plain(model, tokenizer)
    assert loaded.maker().label == "LlamaForCausalLM with adapter default"
    adapted, base = (substituted_logprobs(one, ROWS[0])[-1] for one in (model, tiny()))
    assert (adapted - base).abs().max() > 0.01
    sample = from_prompt("import", loaded, max_new_tokens=2)
    assert sample.tokens[-2].logit_lens["layer_2"]["target_rank"] == 1
    with model.disable_adapter():
        assert_plain(loaded, tokenizer, tiny())


def test_an_activated_lora_without_its_wrapper_is_refused(tiny, tokenizer):
    config = peft.LoraConfig(task_type="CAUSAL_LM", alora_invocation_tokens=[7, 8])
    with pytest.raises(ValueError, match="activated LoRA"):
        load_model(peft.get_peft_model(tiny(), config).get_base_model(), tokenizer)


@pytest.mark.parametrize(
    ("kind", "settings", "layers"),
    [("qwen3_5_text", HYBRID, [1]), ("gpt_oss", {"num_local_experts": 4, "sliding_window": 8}, [0, 1, 2])],
)
def test_attention_is_the_models_own_with_sinks_or_in_a_hybrid(
    tiny, tokenizer, tmp_path, kind, settings, layers
):
    model = tiny(kind, **settings).eval()
    store = run(from_token_ids(ROWS, tokenizer), "attention", model, tmp_path / "store", tokenizer=tokenizer)
    assert list(store.schema["attention"].labels["layer"]) == layers
    model.set_attn_implementation("eager")
    own = torch.cat(model(torch.tensor(ROWS[:1]), output_attentions=True).attentions).detach().numpy()
    assert store.array("attention", 0) == pytest.approx(own, abs=1e-4)


@pytest.mark.parametrize(
    ("backend", "device_map"), [(torch.cuda, "auto"), (torch.backends.mps, "mps")], ids=["cuda", "mps"]
)
def test_a_name_is_loaded_onto_the_gpus_that_there_are(monkeypatch, backend, device_map):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(backend, "is_available", lambda: True)
    assert loading.placement() == {"device_map": device_map, "dtype": "auto"}


@pytest.mark.parametrize("on_gpu", [False, True])
def test_running_out_of_memory_is_a_clear_error(tiny, tokenizer, on_gpu):
    def exhaust(*_):
        if on_gpu:
            raise torch.OutOfMemoryError("CUDA ran out")
        torch.empty(1 << 58)

    model = tiny()
    model.model.layers[1].register_forward_hook(exhaust)
    with pytest.raises(ValueError, match="not enough memory to run LlamaForCausalLM; free some"):
        add_logprobs(from_token_ids(ROWS, tokenizer), model, tokenizer=tokenizer)

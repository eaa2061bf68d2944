"""`patch` equals plain hooks, and does less work."""

import threading

import accelerate
import numpy as np
import peft
import pytest
import torch

from inif.analysis import Ablate, Steer, load_model, patch
from inif.analysis.patching import passes
from inif.converters.text import from_token_ids
from tests.analysis.families import FAMILIES
from tests.analysis.patching.by_hand import far_apart, patched_by_hand

# The shared prefix and the rest are each longer than the sliding windows.
CLEAN = [5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
CORRUPTED = [5, 6, 7, 8, 9, 40, 11, 12, 41, 14, 15]
LLAMA = FAMILIES["llama"]
each_way = pytest.mark.parametrize("over", ["layer", "head"])


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(passes, "_STEP_TOKENS", 4)
    monkeypatch.setattr(passes, "_PROCESSOR_TOKENS", 42)


@pytest.fixture
def pair(tokenizer):
    return from_token_ids([CLEAN, CORRUPTED], tokenizer).samples


@pytest.fixture
def plain_passes(monkeypatch):
    cells, plain = [], passes.PairPasses._plain
    monkeypatch.setattr(
        passes.PairPasses, "_plain", lambda self, cell: cells.append(cell) or plain(self, cell)
    )
    return cells


def near(values, tolerance=3e-4):
    return pytest.approx(values, abs=tolerance, nan_ok=True)


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_equals_plain_hooks(tiny, tokenizer, pair, plain_passes, name):
    family = FAMILIES[name]
    model = family.make(tiny)
    loaded, tokens = load_model(model, tokenizer), far_apart(model, CLEAN, CORRUPTED)
    for over in ("layer", "head"):
        expected = patched_by_hand(model, family, CLEAN, CORRUPTED, **tokens, over=over)
        assert patch(*pair, loaded, **tokens, over=over).values == near(expected)
    # BLOOM's position biases are made for a fixed number of rows.
    assert bool(plain_passes) == (name == "bloom")


@each_way
@pytest.mark.parametrize("name", ["gpt2", "gemma2"])
def test_without_against_it_is_the_share_of_the_logprob(tiny, tokenizer, name, over):
    model, corrupted = FAMILIES[name].make(tiny), [30, *CORRUPTED[1:-1], 31]
    answer = far_apart(model, CLEAN, corrupted)["answer"]
    pair = from_token_ids([CLEAN, corrupted], tokenizer).samples
    effects = patch(*pair, model, answer=answer, over=over, tokenizer=tokenizer)
    assert effects.values == near(patched_by_hand(model, FAMILIES[name], CLEAN, corrupted, answer, over=over))
    assert effects.metric.startswith("log-probability of")
    assert effects.clean == near(model(torch.tensor([CLEAN])).logits[0, -1].log_softmax(0)[answer].item())


@each_way
@pytest.mark.parametrize("has_hook", [False, True])
def test_interventions_act_in_both_runs_and_before_the_patch(tiny, tokenizer, pair, over, has_hook):
    model, vector = LLAMA.make(tiny), torch.linspace(-2, 2, 32)
    if has_hook:
        model.model.layers[0].mlp.register_forward_hook(lambda _, __, output: output.flip(1) / 9 + output)
    for sample in pair:
        sample.annotate("here", [(3, 7), (10, 11)], expanded=True)
    steered = load_model(model, tokenizer).with_interventions(
        Steer(vector, layer=1, at="here"), Ablate(layer=2, head=1), Steer(vector, layer=2, part="mlp")
    )
    mask, kept = torch.zeros(11, 1), torch.arange(32) // 8 != 1
    mask[[3, 4, 5, 6, 10]] = 1
    _, middle, last = model.model.layers
    with (
        middle.register_forward_hook(lambda _, __, output: output + mask * vector),
        last.self_attn.o_proj.register_forward_pre_hook(lambda _, given: given[0] * kept),
        last.mlp.register_forward_hook(lambda _, __, output: output + vector),
    ):
        tokens = far_apart(model, CLEAN, CORRUPTED)
        expected = patched_by_hand(model, LLAMA, CLEAN, CORRUPTED, **tokens, over=over)
    if has_hook:
        # This hook looks ahead, and patches before the first differing token are then not zero.
        assert over == "head" or np.abs(expected[:5]).max() > 1e-3
    assert patch(*pair, steered, **tokens, over=over).values == near(expected)


def test_a_pair_may_differ_only_in_where_an_intervention_acts(tiny, tokenizer):
    pair = from_token_ids([CLEAN, CLEAN], tokenizer).samples
    pair[1].annotate("noise", [(2, 3)], expanded=True)
    model = load_model(LLAMA.make(tiny), tokenizer).with_interventions(Ablate(layer=0, at="noise"))
    values = patch(*pair, model, answer=7, against=21).values
    assert (values[2, 0], values[-1, -1], np.abs(values[:2]).max()) == near((1, 1, 0))


@each_way
@pytest.mark.parametrize(
    "config",
    [
        peft.LoraConfig(init_lora_weights=False, target_modules=["o_proj", "v_proj", "lm_head"]),
        peft.PromptTuningConfig(num_virtual_tokens=3),
    ],
    ids=["lora", "prompt"],
)
@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
def test_an_adapted_model_equals_plain_hooks(tiny, tokenizer, pair, config, over):
    config.task_type = "CAUSAL_LM"
    model = peft.get_peft_model(tiny(), config).eval()
    family = LLAMA._replace(blocks=next(n for n, _ in model.named_modules() if n.endswith(".layers")))
    tokens = far_apart(model, CLEAN, CORRUPTED)
    expected = patched_by_hand(model, family, CLEAN, CORRUPTED, **tokens, over=over)
    assert patch(*pair, model, **tokens, over=over, tokenizer=tokenizer).values == near(expected)


@each_way
@pytest.mark.parametrize(
    ("placed", "tolerance"),
    [
        (lambda model: model.to(torch.bfloat16), 0.05),
        (lambda model: model.to(torch.float16), 0.01),
        (lambda model: accelerate.cpu_offload(model, torch.device("cpu")), 3e-4),
        pytest.param(
            lambda model: model.cuda(),
            1e-3,
            marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
        ),
    ],
    ids=["bfloat16", "float16", "offloaded", "gpu"],
)
def test_any_placement_gives_the_same_values(tiny, tokenizer, pair, plain_passes, placed, tolerance, over):
    tokens = far_apart(LLAMA.make(tiny), CLEAN, CORRUPTED)
    expected = patched_by_hand(LLAMA.make(tiny), LLAMA, CLEAN, CORRUPTED, **tokens, over=over)
    effects = patch(*pair, placed(tiny()), **tokens, over=over, tokenizer=tokenizer)
    assert effects.values == near(expected, tolerance)
    assert not plain_passes


def test_blocks_that_mix_up_rows_get_plain_passes(tiny, tokenizer, pair, monkeypatch):
    model, run = LLAMA.make(tiny), passes.Blocks.run
    monkeypatch.setattr(passes.Blocks, "run", lambda self, layer, states: run(self, layer, states).flip(0))
    tokens = far_apart(model, CLEAN, CORRUPTED)
    expected = patched_by_hand(model, LLAMA, CLEAN, CORRUPTED, **tokens)
    assert patch(*pair, model, **tokens, tokenizer=tokenizer).values == near(expected)


def test_a_long_prefix_is_not_read_again_for_each_patch(tiny, tokenizer, monkeypatch):
    monkeypatch.setattr(passes, "_KEYS", 1000)
    model, stem, shapes = load_model(LLAMA.make(tiny), tokenizer), [*range(1, 201)], []
    pair = from_token_ids([stem + CLEAN[5:], stem + CORRUPTED[5:]], tokenizer).samples
    run = passes.Blocks.run
    monkeypatch.setattr(
        passes.Blocks,
        "run",
        lambda self, layer, x: shapes.append((layer, *x.shape[:2])) or run(self, layer, x),
    )
    patch(*pair, model, **far_apart(model.model, stem + CLEAN[5:], stem + CORRUPTED[5:]))
    layers, rows, positions = zip(*shapes, strict=True)
    assert (min(layers), max(rows), max(positions)) == (1, 1000 // 206, 6)


@each_way
def test_it_reports_progress_and_leaves_the_model_as_it_was_when_stopped(tiny, tokenizer, pair, over):
    model, told = load_model(tiny(attention_dropout=0.5).train(), tokenizer), []
    tokens = far_apart(LLAMA.make(tiny), CLEAN, CORRUPTED)

    def state():
        parts = model.model.modules()
        return [
            (part, part.training, len(part._forward_hooks), len(part._forward_pre_hooks)) for part in parts
        ]

    before = state()
    patch(*pair, model, **tokens, over=over, progress=lambda *given: told.append(given))
    total = 13 if over == "layer" else 12
    assert (told[0], told[-1], sorted(told)) == ((0, total), (total, total), told)
    for allowed in range(0, len(told), 3):
        calls = iter(range(allowed))
        with pytest.raises(ZeroDivisionError):
            patch(*pair, model, **tokens, over=over, progress=lambda *_, left=calls: 1 / (next(left, -1) + 1))
        assert state() == before


def test_another_threads_passes_are_not_patched(tiny, tokenizer, pair):
    model, ids, seen = LLAMA.make(tiny), torch.tensor([CORRUPTED]), []

    def elsewhere(*_):
        thread = threading.Thread(target=lambda: seen.append(model(ids).logits))
        thread.start()
        thread.join()

    patch(
        *pair,
        model,
        **far_apart(model, CLEAN, CORRUPTED),
        over="head",
        tokenizer=tokenizer,
        progress=elsewhere,
    )
    assert seen
    assert all(torch.equal(logits, model(ids).logits) for logits in seen)


def test_a_model_without_heads_has_only_layers(tiny, tokenizer, pair):
    model = tiny("mamba").eval()
    tokens, family = far_apart(model, CLEAN, CORRUPTED), LLAMA._replace(blocks="backbone.layers")
    expected = patched_by_hand(model, family, CLEAN, CORRUPTED, **tokens)
    assert patch(*pair, model, **tokens, tokenizer=tokenizer).values == near(expected)
    with pytest.raises(ValueError, match="has no attention heads"):
        patch(*pair, model, **tokens, over="head", tokenizer=tokenizer)

"""A model with the user's code in it gives what a plain pass over each sample gives."""

import threading

import pytest
import torch

from inif.analysis import add_logit_lens, add_logprobs, from_prompt, load_model, run
from inif.analysis.model.activations import Needs
from inif.converters.text import from_token_ids
from tests.analysis.oracle import assert_logprobs_match, assert_matches, substituted_logprobs

ROWS = [[*range(1, 46), *range(50, 51 + extra)] for extra in range(4)]


def zeroed(states):
    """It fails on a short text, and a chunk, a batch or a text cut short would give other results."""
    states = states.clone()
    states[0, 5] = states[0, 40] = 0
    states[0, 7] += states[0, -1]
    return states


class Steered(torch.nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, states):
        return zeroed(self.inner(states)) if states.shape[1] > 40 else self.inner(states)


def change(model, how, request):
    block = model.model.layers[1]
    if how == "forward":
        block.register_forward_hook(lambda _, __, output: zeroed(output))
    elif how == "pre":
        block.mlp.down_proj.register_forward_pre_hook(lambda _, given: zeroed(given[0]))
    elif how == "global":
        handle = torch.nn.modules.module.register_module_forward_hook(
            lambda module, _, output: zeroed(output) if module is block else None
        )
        request.addfinalizer(handle.remove)
    elif how == "patched":
        usual = block.mlp.forward
        block.mlp.forward = lambda states: zeroed(usual(states))
    else:
        block.mlp = Steered(block.mlp)


@pytest.mark.parametrize("how", ["forward", "pre", "global", "patched", "wrapped"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_each_sample_is_read_whole_and_alone(tiny, tokenizer, request, how, after_a_run):
    model = given = tiny()
    if after_a_run:
        given = load_model(model, tokenizer)
        model(torch.tensor(ROWS[:1]), output_hidden_states=True)
        add_logit_lens(from_token_ids(ROWS, tokenizer), given)
        assert given.hooks() == ()
    change(model, how, request)
    doc = from_token_ids(ROWS, tokenizer)
    add_logit_lens(doc.find(where="position < 12"), given, tokenizer=tokenizer)
    add_logprobs(doc, given, tokenizer=tokenizer)
    for sample in doc.samples:
        assert_matches(sample, model, positions=range(12))
        assert_logprobs_match(sample, model)


@pytest.mark.parametrize("place", ["model.norm", "lm_head", ""])
def test_hooks_after_the_last_block_change_the_models_prediction(tiny, tokenizer, place):
    def hook(_, __, output):
        values = getattr(output, "logits", output)
        values.copy_(zeroed(values))
        if place != "model.norm":
            values[..., 0] = -torch.inf

    model, doc = tiny(), from_token_ids(ROWS[:1], tokenizer)
    model.get_submodule(place).register_forward_hook(hook)
    add_logprobs(doc, model, tokenizer=tokenizer)
    add_logit_lens(doc, model, tokenizer=tokenizer)
    [sample] = doc.samples
    assert_logprobs_match(sample, model, oracle=substituted_logprobs)
    final = torch.distributions.Categorical(logits=substituted_logprobs(model, ROWS[0])[-1])
    entropies = [token.logit_lens["layer_2"]["entropy"] for token in sample.tokens]
    assert entropies == pytest.approx(final.entropy().tolist(), rel=1e-3)


def test_a_hook_sees_the_samples_and_nothing_else(tiny, tokenizer):
    model, seen = tiny(), []
    model.model.embed_tokens.register_forward_hook(lambda _, given, __: seen.append(given[0].tolist()))
    add_logit_lens(from_token_ids(ROWS, tokenizer), model, tokenizer=tokenizer)
    assert seen == [[row] for row in ROWS]


def test_stored_states_are_taken_after_the_hooks(tiny, tokenizer, request, tmp_path):
    model, outputs = tiny().eval(), []
    change(model, "forward", request)
    store = run(from_token_ids(ROWS, tokenizer), "hidden_states", model, tmp_path / "s", tokenizer=tokenizer)
    for block in model.model.layers:
        block.register_forward_hook(lambda _, __, output: outputs.append(output[0].detach()))
    model(torch.tensor(ROWS[-1:]))
    assert store.array("hidden_states", 3) == pytest.approx(torch.stack(outputs, 1).numpy(), abs=1e-4)


def test_generation_reads_the_whole_text_at_each_step(tiny, tokenizer):
    model = tiny().eval()
    model.model.layers[0].register_forward_hook(
        lambda _, __, output: output.index_fill(1, torch.tensor(0), 0)
    )
    ids = [
        token.id for token in from_prompt("import torch", model, tokenizer=tokenizer, max_new_tokens=4).tokens
    ]
    assert model.generate(torch.tensor([ids[:-4]]), max_new_tokens=4, use_cache=False)[0].tolist() == ids


def test_a_sample_that_cannot_be_read_whole_is_refused(tiny, tokenizer, request):
    model = tiny(max_position_embeddings=44)
    change(model, "forward", request)
    with pytest.raises(ValueError, match="with hooks reads each sample whole"):
        add_logprobs(from_token_ids(ROWS, tokenizer).find(where="position < 9"), model, tokenizer=tokenizer)


def test_dropout_is_off_during_a_run_and_on_again_after_it(tiny, tokenizer):
    model, doc = tiny(attention_dropout=0.5), from_token_ids(ROWS[:1], tokenizer)
    add_logprobs(doc, model, tokenizer=tokenizer)
    assert all(module.training for module in model.modules())
    assert_logprobs_match(doc.samples[0], model)


def test_another_threads_pass_does_not_reach_our_states(tiny, tokenizer):
    model = load_model(tiny().eval(), tokenizer)
    with model.anatomy.keeping([0]) as outputs:
        thread = threading.Thread(target=model.model, args=[torch.tensor(ROWS[:1])])
        thread.start()
        thread.join()
    assert outputs == {}


def test_a_modules_input_and_output_can_be_tapped(tiny, tokenizer):
    model = load_model(tiny(), tokenizer)
    taps = [("model.layers.1.mlp", "input"), ("model.layers.1.mlp", "output")]
    with model.inferring():
        found = model.part(torch.tensor(ROWS[:1]), Needs(taps=taps), None, keep_past=False)[0].taps
        assert torch.equal(model.blocks[1].mlp(found[taps[0]]), found[taps[1]])

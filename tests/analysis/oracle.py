"""The lens computed the plain way, from hooks on the blocks, one whole sample at a time."""

import copy

import pytest
import torch


@torch.no_grad()
def plain_logprobs(model, ids, mapped=lambda _, states: states):
    """Log-probabilities as [layer, position, token]."""
    body = model.base_model
    blocks = body.h if hasattr(body, "h") else body.layers
    [norm] = [getattr(body, name) for name in ("ln_f", "final_layer_norm", "norm") if hasattr(body, name)]
    outputs = []
    hooks = [block.register_forward_hook(lambda _, __, output: outputs.append(output)) for block in blocks]
    own = model.eval()(torch.tensor([ids], device=model.device)).logits[0]
    for hook in hooks:
        hook.remove()
    outputs = [out[0] if isinstance(out, tuple) else out for out in outputs]
    logits = [model.get_output_embeddings()(norm(mapped(*numbered)))[0] for numbered in enumerate(outputs)]
    if cap := getattr(model.config, "final_logit_softcapping", None):
        logits = [torch.tanh(layer / cap) * cap for layer in logits]
    assert torch.equal(logits[-1], own)
    return torch.stack(logits).cpu().double().log_softmax(-1)


@torch.no_grad()
def substituted_logprobs(model, ids):
    """The same for any family: the model's own logits, with each block's output in place of the last's."""
    lists = [module for module in model.modules() if isinstance(module, torch.nn.ModuleList)]
    blocks = next(found for found in lists if len(found) == model.config.get_text_config().num_hidden_layers)
    outputs = []

    def logits(block, hook):
        with block.register_forward_hook(hook):
            return model.eval()(input_ids=torch.tensor([ids]), use_cache=False).logits[0, -len(ids) :]

    for block in blocks:
        logits(block, lambda _, __, output: outputs.append(copy.deepcopy(output)))
    layers = [logits(blocks[-1], lambda *_, output=output: output) for output in outputs]
    return torch.stack(layers).double().log_softmax(-1)


def assert_logprobs_match(sample, model, positions=None, *, oracle=plain_logprobs):
    ids = [token.id for token in sample.get_expanded_tokens()]
    final = oracle(model, ids)[-1]
    positions = range(1, len(ids)) if positions is None else positions
    expected = [final[at - 1, ids[at]].item() if at in positions else None for at in range(len(ids))]
    assert sample.get_extras("logprob").tolist() == pytest.approx(expected, abs=2e-3)


def assert_matches(
    sample,
    model,
    *,
    positions=None,
    layers=None,
    top_k=5,
    oracle=plain_logprobs,
    key="logit_lens",
    tracked=(),
):
    tokens = sample.get_expanded_tokens()
    ids = [token.id for token in tokens]
    logprobs = oracle(model, ids)
    layers = range(len(logprobs)) if layers is None else layers
    with_lens = [position for position, token in enumerate(tokens) if token.has_extra(key)]
    assert with_lens == list(range(len(ids)) if positions is None else positions)
    for position in with_lens:
        lens, final = getattr(tokens[position], key), logprobs[-1, position]
        assert list(lens) == [f"layer_{layer}" for layer in layers]
        ever_top = {top["id"] for reading in lens.values() for top in reading["top_k"]}
        for layer in layers:
            reading, expected = lens[f"layer_{layer}"], logprobs[layer, position]
            probs = expected.exp()
            written = {top["id"]: top["prob"] for top in reading["top_k"]}
            assert list(written.values()) == close(probs.topk(top_k).values.tolist())
            assert set(map(int, reading["tracked"])) == ever_top - set(written) | set(tracked)
            written |= {int(token_id): prob for token_id, prob in reading["tracked"].items()}
            assert list(written.values()) == close(probs[list(written)].tolist())
            assert reading["entropy"] == close(-(probs * expected).sum().item(), 1e-4)
            assert reading["kl"] == close((final.exp() * (final - expected)).sum().item(), 1e-4)
            if position + 1 == len(ids):
                assert not {"target_rank", "target_prob"} & set(reading)
                continue
            target = expected[ids[position + 1]]
            assert reading["target_prob"] == close(target.exp().item())
            assert_rank(reading["target_rank"], target, expected)


def assert_tracked(sample, logprobs, ids):
    for position, token in enumerate(sample.get_expanded_tokens()):
        for expected, reading in zip(logprobs[:, position], token.logit_lens.values(), strict=True):
            assert [entry["id"] for entry in reading["tracking"]] == ids
            for entry in reading["tracking"]:
                own = expected[entry["id"]]
                assert entry["logprob"] == pytest.approx(own.item(), abs=2e-3)
                assert reading["tracked"][str(entry["id"])] == close(own.exp().item())
                assert_rank(entry["rank"], own, expected)


def assert_rank(rank, own, logprobs):
    # Rounding may swap a token with one that is all but tied.
    assert (logprobs > own + 2e-3).sum() < rank <= (logprobs > own - 2e-3).sum()


def close(value, absolute=1e-40):
    return pytest.approx(value, rel=3e-3, abs=absolute)

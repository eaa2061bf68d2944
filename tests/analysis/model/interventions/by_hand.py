"""Interventions made with plain hooks, on one whole sample at a time."""

from contextlib import contextmanager

import pytest
import torch

import inif


@contextmanager
def hooked(model, family, layer, part, change):
    """`change` writes to states as [position, width], or for "heads" as [position, head, width]."""
    block = model.get_submodule(family.blocks)[layer]

    def after(_module, _given, output):
        states = output[0] if isinstance(output, tuple) else output
        change(states.view(-1, states.shape[-1]))

    def before(_module, given):
        states = given[0].contiguous()
        change(states.view(states.shape[-2], 4, -1))
        return states

    path = {"output": "", "mlp": family.mlp, "attention": family.attention, "heads": family.projection}[part]
    module = block.get_submodule(path)
    with module.register_forward_pre_hook(before) if part == "heads" else module.register_forward_hook(after):
        yield


def ids_of(sample):
    return [token.id for token in sample.get_expanded_tokens()]


@torch.no_grad()
def states_of(model, family, layer, part, ids):
    found = []
    with hooked(model, family, layer, part, lambda states: found.append(states.clone())):
        model.eval()(torch.tensor([ids]), use_cache=False)
    return found[0]


@torch.no_grad()
def logprobs_of(model, ids):
    logprobs = model.eval()(torch.tensor([ids]), use_cache=False).logits[0].log_softmax(-1)
    return pytest.approx([None, *logprobs[range(len(ids) - 1), ids[1:]].tolist()], abs=2e-3)


def values(sample, name="logprob"):
    return sample.get_extras(name).tolist()


def random_ids(count, seed=0):
    return torch.randint(40, 90, [count], generator=torch.Generator().manual_seed(seed)).tolist()


def document(tokenizer, *rows):
    """Samples named a, b, c and so on."""
    samples = [
        inif.Sample(id=chr(97 + number), tokens=[{"token": tokenizer.decode([it]), "id": it} for it in ids])
        for number, ids in enumerate(rows)
    ]
    return inif.InifDocument(metadata={"model": {"name": "tiny"}}, samples=samples)


def vector(width=32, seed=1):
    return torch.randn(width, generator=torch.Generator().manual_seed(seed))


def adding(added, positions=slice(None)):
    def change(states):
        states[positions] += added

    return change

"""Each kind of intervention gives what plain hooks give."""

from contextlib import ExitStack

import pytest
import torch

from inif.analysis import Ablate, Patch, Steer, add_logprobs, load_model
from inif.analysis.model import forward
from tests.analysis.families import FAMILIES
from tests.analysis.model.interventions.by_hand import (
    adding,
    document,
    hooked,
    ids_of,
    logprobs_of,
    random_ids,
    states_of,
    values,
    vector,
)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_matches_hooks_past_a_shared_prefix_and_across_chunks(
    name, tiny, tokenizer, monkeypatch
):
    monkeypatch.setattr(forward, "_STEP_TOKENS", 24)
    family = FAMILIES[name]
    model, prefix = family.make(tiny), random_ids(40)
    # The first three have the same tokens, and their tags part inside the prefix or after it.
    doc = document(tokenizer, *[prefix + random_ids(9, 1)] * 3, prefix + random_ids(4, 2), random_ids(7, 3))
    tagged = [[2, 3, 22, 23, 24, 25, 44], [2, 3, 22, 23, 24, 25, 46], [2, 3, 19], [2, 3, 41], []]
    for sample, positions in zip(doc.samples, tagged, strict=True):
        sample.annotate("here", [(at, at + 1) for at in positions])
    reference, unit = doc.samples[3:], vector(seed=2) / vector(seed=2).norm()
    mean, head_mean = (
        torch.cat([states_of(model, family, 1, part, ids_of(sample)) for sample in reference]).mean(0)
        for part in ("mlp", "heads")
    )
    donor = states_of(model, family, 1, "attention", ids_of(doc.samples[4]))[5]
    intervened = load_model(model, tokenizer).with_interventions(
        Patch(doc.samples[4].find(where="position == 5"), layer=1, part="attention", at="position == 3"),
        Steer(vector(), layer=0, scale=2, at="here"),
        Ablate(layer=1, head=2, at="here"),
        Ablate(layer=1, head=0, mean_over=reference),
        Ablate(layer=1, part="mlp", mean_over=reference, at="here"),
        Ablate(layer=-1, direction=3 * unit, at="position > 4"),
    )
    add_logprobs(doc, intervened)
    for sample, at in zip(doc.samples, tagged, strict=True):
        changes = [
            (1, "attention", lambda states: states[3].copy_(donor)),
            (0, "output", adding(2 * vector(), at)),
            (1, "heads", lambda states, at=at: states.__setitem__((at, 2), 0)),
            (1, "heads", lambda states: states[:, 0].copy_(head_mean[0])),
            (1, "mlp", lambda states, at=at: states.__setitem__(at, mean)),
            (2, "output", lambda states: states[5:].sub_(torch.outer(states[5:] @ unit, unit))),
        ]
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(hooked(model, family, *change))
            assert values(sample) == logprobs_of(model, ids_of(sample))
        assert values(sample) != logprobs_of(model, ids_of(sample))

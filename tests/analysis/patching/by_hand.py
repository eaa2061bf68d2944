"""Patching the plain way: a hook, and a whole pass for each patch."""

import numpy as np
import torch


def states_of(value):
    return value if isinstance(value, torch.Tensor) else value[0]


def measure(model, ids, answer, against):
    logits = model(input_ids=torch.tensor([ids]), use_cache=False).logits[0, -1].float()
    return float(logits.log_softmax(-1)[answer] if against is None else logits[answer] - logits[against])


@torch.no_grad()
def patched_by_hand(model, family, clean, corrupted, answer, against=None, *, over="layer", partners=None):
    """`partners` gives the clean position for each corrupted one that has one."""
    partners = partners or dict(enumerate(range(len(clean))))
    blocks, heads = model.get_submodule(family.blocks), model.config.num_attention_heads
    low, high = (measure(model, ids, answer, against) for ids in (corrupted, clean))
    shares = np.full((len(corrupted), len(blocks)) if over == "layer" else (len(blocks), heads), np.nan)

    def run(ids, block, change):
        def changed(value):
            new = states_of(value).clone()
            change(new[0, -len(ids) :])
            return new if isinstance(value, torch.Tensor) else (new, *value[1:])

        with (
            block.register_forward_hook(lambda _, __, output: changed(output))
            if over == "layer"
            else block.get_submodule(family.projection).register_forward_pre_hook(lambda _, x: changed(x))
        ):
            return (measure(model, ids, answer, against) - low) / (high - low)

    for layer, block in enumerate(blocks):
        if over == "head" and hasattr(block, "linear_attn"):
            continue
        kept = []
        run(clean, block, kept.append)
        for cell in partners if over == "layer" else range(heads):

            def put(states, cell=cell, source=kept[0]):
                if over == "layer":
                    states[cell] = source[partners[cell]]
                    return
                for position, partner in partners.items():
                    states[position].view(heads, -1)[cell] = source[partner].view(heads, -1)[cell]

            shares[(cell, layer) if over == "layer" else (layer, cell)] = run(corrupted, block, put)
    return shares


@torch.no_grad()
def far_apart(model, clean, corrupted):
    """The two tokens whose difference the corruption lowers most, since a random model has no answers."""
    one, two = (model(input_ids=torch.tensor([ids])).logits[0, -1, :250] for ids in (clean, corrupted))
    return {"answer": int((one - two).argmax()), "against": int((one - two).argmin())}

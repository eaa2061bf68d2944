"""A lens that we computed, as the JSON that files hold and `get_extra` gives."""

from itertools import pairwise
from typing import Any

import numpy as np

from inif.base.values import dumps
from inif.lens.compact import CompactLens
from inif.lens.lens import NO_CANDIDATE, layer_name


def json_by_token(lens: CompactLens) -> list[bytes]:
    names = list(map(layer_name, lens.layers))
    paths, top = lens.trajectories, lens.top
    keys = list(map(str, lens.ids(paths.candidates).tolist()))
    tops = lens.tokens(top).tolist(), lens.ids(top).tolist(), lens.top_probs.tolist()
    statistics = np.stack([lens.entropy, lens.kl, lens.target_rank, lens.target_prob], axis=-1).tolist()
    texts = []
    for (start, end), tracking, *by_layer in zip(
        pairwise(paths.starts.tolist()), _tracking(lens), *tops, statistics, strict=True
    ):
        own_keys, value = keys[start:end], {}
        for name, all_probs, tokens, ids, probs, (entropy, kl, rank, target_prob) in zip(
            names, paths.probs[start:end].T.tolist(), *by_layer, strict=True
        ):
            others = dict(zip(own_keys, all_probs, strict=True))
            top_k = []
            for token, token_id, prob in zip(tokens, ids, probs, strict=True):
                top_k.append({"token": token, "id": token_id, "prob": prob})
                del others[str(token_id)]
            layer = value[name] = {"top_k": top_k, "tracked": others, "entropy": entropy, "kl": kl}
            if rank > 0:
                layer["target_rank"], layer["target_prob"] = int(rank), target_prob
        for layer, (entries, tracked_probs) in zip(value.values(), tracking, strict=False):
            layer["tracked"].update(tracked_probs)
            layer["tracking"] = entries
        texts.append(dumps(value))
    return texts


def _tracking(lens: CompactLens) -> list[list[tuple[list[dict[str, Any]], dict[str, float]]]]:
    """For each token and layer, the entries of the tracked tokens and their probabilities by id."""
    tracked = lens.tracked
    found: list[Any] = [[] for _ in lens.positions]
    probs, ranks = lens.tracked_probs, np.nan_to_num(tracked.ranks)
    for row, place in zip(*(tracked.candidates != NO_CANDIDATE).nonzero(), strict=True):
        candidate = tracked.candidates[row, place : place + 1]
        named = {"token": lens.tokens(candidate)[0], "id": lens.ids(candidate)[0]}
        flag = {"target": checksum} if (checksum := int(tracked.targets[row, place])) else {}
        found[row] = found[row] or [([], {}) for _ in lens.layers]
        numbers = (it[row, :, place].tolist() for it in (tracked.logprobs, ranks, probs))
        for (entries, by_id), logprob, rank, prob in zip(found[row], *numbers, strict=True):
            entries.append(named | {"logprob": logprob, "rank": int(rank)} | flag)
            by_id[str(named["id"])] = prob
    return found

"""Passes over the prompts of a fit, which are short enough to be read at once."""

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.language_model import LanguageModel
from inif.base.ranges import Ints


def passed(model: LanguageModel, prompts: list[Ints], needs: Needs) -> list[Activations]:
    """One batch, padded on the right, or a pass for each prompt if a batch could change the results."""
    longest = max(map(len, prompts))
    if longest > model.longest_in_parts():
        return [model.whole(torch.from_numpy(ids[None]).long(), needs) for ids in prompts]
    ids = torch.from_numpy(np.stack([np.pad(ids, (0, longest - len(ids))) for ids in prompts])).long()
    return [model.part(ids, needs, None, keep_past=False)[0]]

"""The stretches of a document's tokens that a lens is fitted on."""

from typing import TYPE_CHECKING

import numpy as np

from inif.analysis.model.padding import padding_mask
from inif.analysis.model.sample_jobs import foreign_error
from inif.base.ranges import Ints
from inif.samples.sample import Sample
from inif.tokens.table import TABLE, distinct

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel


def drawn_prompts(
    samples: list[Sample], model: "LanguageModel", *, count: int, length: int, shortest: int, seed: int
) -> list[Ints]:
    """Up to `count` rows of token ids, in random order.

    The openings of samples are taken first, since the model saw nothing before them. What follows in long
    samples makes up the number.
    """
    random = np.random.default_rng(seed)
    openings: list[Ints] = []
    later: list[Ints] = []
    for at in random.permutation(len(samples)).tolist():
        if len(openings) == count:
            break
        sample = samples[at]
        real = ~padding_mask(sample)
        codes = sample.expanded_columns(extras=False).codes[real][: count * length]
        if len(codes) < shortest:
            continue
        if foreign := model.first_foreign(distinct(codes)):
            raise foreign_error([(sample, real)], model.name, *foreign)
        ids = TABLE.ids(codes)
        openings.append(ids[:length])
        # A model that is used to a first token of its own behaves oddly without it.
        start = ids[: int(ids[0] == model.tokenizer.bos_token_id)]
        step = length - len(start)
        later += [np.append(start, ids[first : first + step]) for first in range(length, len(ids), step)]
    later = [later[at] for at in random.permutation(len(later)).tolist() if len(later[at]) >= shortest]
    prompts = [*openings, *later][:count]
    return [prompts[at] for at in random.permutation(len(prompts)).tolist()]

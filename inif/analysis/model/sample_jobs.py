"""From the chosen tokens of samples to what a model says about them."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from inif.analysis.model.interventions.reach import acting_in, check_reach
from inif.analysis.model.padding import padding_mask, real_tokens_of
from inif.analysis.model.tracking import Followed
from inif.base.ranges import Mask
from inif.samples.sample import Sample
from inif.tokens.extra_column import Column
from inif.tokens.table import TABLE, distinct

if TYPE_CHECKING:
    from inif.analysis.model.forward import Read
    from inif.analysis.model.language_model import LanguageModel

Chosen = list[tuple[Sample, Mask]]


class _Limited(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def context_length(self) -> int | None: ...


def check_fit(sample: Sample, length: int, model: _Limited) -> None:
    """Refuse a sample whose first `length` positions, less their padding, exceed the model's context."""
    limit = model.context_length
    if limit and length > limit and (needed := length - int(padding_mask(sample)[:length].sum())) > limit:
        raise ValueError(
            f"sample {sample.id!r} needs {needed:,} tokens of context, and {model.name} has "
            f"{limit:,}; choose earlier tokens with within=, or leave the sample out"
        )


def foreign_error(chosen: Chosen, model: str, code: int, reason: str) -> ValueError:
    holder = next(sample for sample, _ in chosen if code in sample.expanded_columns(extras=False).codes)
    return ValueError(f"sample {holder.id!r} does not have the tokens of {model}: {reason}")


def check_readable(chosen: Chosen, model: "LanguageModel") -> None:
    """Refuse samples that have another tokenizer's tokens, are too long, or do not fit its interventions."""
    codes = [real_tokens_of(sample)[1] for sample, _ in chosen]
    if codes and (foreign := model.first_foreign(distinct(np.concatenate(codes)))):
        raise foreign_error(chosen, model.name, *foreign)
    limit = model.context_length
    for sample, mask in chosen:
        if limit and len(mask) > limit:
            check_fit(sample, int(np.flatnonzero(mask)[-1]) + 1, model)
    check_reach([sample for sample, _ in chosen], model.interventions)


class SampleJobs:
    """For each chosen token, a result of the real token `shift` before it. Padding is cut out first.

    With `answer`, which gives what a sample follows, a result is the one for that answer.
    """

    def __init__(
        self, chosen: Chosen, shift: int, answer: Callable[[Sample], Followed] | None = None
    ) -> None:
        from inif.analysis.model.forward import ForwardJob

        self._jobs = {}
        for sample, mask in chosen:
            real, codes = real_tokens_of(sample)
            wanted = np.zeros(len(real), np.bool_)
            wanted[: len(real) - shift] = is_chosen = mask[real[shift:]]
            job = ForwardJob(TABLE.ids(codes), wanted, answers=[answer(sample)] if answer else ())
            self._jobs[job] = sample, real[shift:][is_chosen]
        self.total = sum(len(positions) for _, positions in self._jobs.values())

    def run(
        self, model: "LanguageModel", layers: list[int], read: "Read", advance: Callable[[int], object]
    ) -> Iterator[tuple[Sample, Column]]:
        """Each sample's results, as soon as they are complete. Call it while the model is `inferring`."""
        from inif.analysis.model.activations import Needs
        from inif.analysis.model.forward import Forward

        if model.interventions:
            samples = [sample for sample, _ in self._jobs.values()]
            for job, acting in zip(self._jobs, acting_in(samples, model.interventions), strict=True):
                job.acting = acting
        for job in Forward(model, Needs(layers), read, advance).run(list(self._jobs)):
            sample, positions = self._jobs[job]
            results: Any = np.fromiter(
                job.for_own_answer(job.results) if job.answers else job.results, object
            )
            job.results.clear()
            yield sample, Column(positions, results)

"""Running a model over samples, and writing what it predicts on their tokens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import index
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from tqdm.auto import tqdm

from inif.analysis.chosen_tokens import Source, chosen_tokens
from inif.analysis.model.lens_writing import packed_lenses
from inif.base.errors import warn
from inif.base.optional import require
from inif.base.ranges import Mask
from inif.lens import reading as lens
from inif.samples.sample import Sample
from inif.tokens.extra_column import Column
from inif.tokens.table import TABLE, distinct

if TYPE_CHECKING:
    from inif.analysis.model.forward import Read
    from inif.analysis.model.language_model import LanguageModel

Progress = Callable[[int, int], object]
"""Told how many tokens are done, and of how many."""

LOGPROB = "logprob"
_QUIET_SECONDS = 2


def load_model(model: Any, tokenizer: Any = None) -> "LanguageModel":
    """Load a causal model by name, or take a loaded one, and check it. The result serves as `model=`."""
    require("torch", extra="models")
    from inif.analysis.model.language_model import LanguageModel

    return model if isinstance(model, LanguageModel) else LanguageModel(model, tokenizer)


def add_logprobs(
    source: Source,
    model: Any,
    *,
    within: str | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> None:
    """Give each token the model's log-probability of it, as the extra `logprob`. The first has none."""
    chosen = _chosen(source, within)
    model = load_model(model, tokenizer)
    from inif.analysis.model.lens_statistics import Statistics

    statistics = Statistics(model)

    def read(activations: Any, targets: Any) -> Any:
        return statistics.logprobs(activations.for_lens([]), targets).tolist()

    _run(chosen, model, [], read, LOGPROB, progress, shift=1)


def add_logit_lens(
    source: Source,
    model: Any,
    *,
    top_k: int = 5,
    layers: Iterable[int] | None = None,
    within: str | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> None:
    """Give each token what every layer predicts for the next one, as the extra `logit_lens`.

    `source` is a document, a sample or hits, and `within` names a tag. `model` is a Hugging Face causal
    model or its name. The last layer is always included. If interrupted, finished samples keep their lens.
    """
    chosen = _chosen(source, within)
    model = load_model(model, tokenizer)
    from inif.analysis.model.lens_statistics import Statistics

    numbers = lens_layers(model, layers, top_k)
    statistics = Statistics(model)

    def read(activations: Any, targets: Any) -> Any:
        arrays = statistics.lens(activations.for_lens(numbers[:-1]), targets, top_k)
        return packed_lenses(arrays, numbers, (targets >= 0).tolist(), model.label)

    _run(chosen, model, numbers[:-1], read, lens.KEY, progress, shift=0)


def lens_layers(model: "LanguageModel", layers: Iterable[int] | int | None, top_k: int) -> list[int]:
    """Check the options of a lens, and return its layers, which always end with the last."""
    if not 1 <= index(top_k) <= model.vocabulary_size:
        raise ValueError(f"top_k must be from 1 to {model.vocabulary_size:,}, not {top_k}")
    return sorted({*layer_numbers(layers, model.layer_count), model.layer_count - 1})


def layer_numbers(layers: Iterable[int] | int | None, count: int) -> list[int]:
    """In ascending order, with negative ones counted from the end. None stands for all."""
    layers = range(count) if layers is None else layers if isinstance(layers, Iterable) else [layers]
    asked = list(map(index, layers))
    for layer in asked:
        if not -count <= layer < count:
            raise ValueError(f"the model has layers 0 to {count - 1}, not {layer}")
    return sorted({layer % count for layer in asked})


def _chosen(source: Source, within: str | None) -> list[tuple[Sample, Mask]]:
    chosen = chosen_tokens(source, within)
    if within is not None and not chosen:
        warn(f"no token has the tag {within!r}, so nothing was computed")
    return chosen


class _Limited(Protocol):
    name: str
    context_length: int | None


def check_fit(sample: Sample, length: int, model: _Limited) -> None:
    if model.context_length and length > model.context_length:
        raise ValueError(
            f"sample {sample.id!r} needs {length:,} tokens of context, and {model.name} has "
            f"{model.context_length:,}; choose earlier tokens with within=, or leave the sample out"
        )


def foreign_error(chosen: list[tuple[Sample, Mask]], model: str, code: int, reason: str) -> ValueError:
    holder = next(sample for sample, _ in chosen if code in sample.expanded_columns(extras=False).codes)
    return ValueError(f"sample {holder.id!r} does not have the tokens of {model}: {reason}")


def _run(
    chosen: list[tuple[Sample, Mask]],
    model: "LanguageModel",
    layers: list[int],
    read: "Read",
    key: str,
    progress: Progress | None,
    *,
    shift: int,
) -> None:
    """Write on each chosen token the result of the position `shift` before it."""
    from inif.analysis.model.activations import Needs
    from inif.analysis.model.forward import Forward, ForwardJob

    codes = [sample.expanded_columns(extras=False).codes for sample, _ in chosen]
    if codes and (foreign := model.first_foreign(distinct(np.concatenate(codes)))):
        raise foreign_error(chosen, model.name, *foreign)
    jobs = {}
    for (sample, mask), own in zip(chosen, codes, strict=True):
        check_fit(sample, int(np.flatnonzero(mask)[-1]) + 1, model)
        jobs[ForwardJob(TABLE.ids(own), np.append(mask[shift:], [False] * shift).astype(np.bool_))] = sample
    with advancing(sum(int(job.wanted.sum()) for job in jobs), key, progress) as advance, model.inferring():
        for job in Forward(model, Needs(layers), read, advance).run(list(jobs)):
            positions = np.flatnonzero(job.wanted) + shift
            jobs[job].write_extra(key, positions, Column(positions, np.fromiter(job.results, object)))
            job.results.clear()


@contextmanager
def advancing(total: int, name: str, progress: Progress | None) -> Iterator[Callable[[int], object]]:
    if progress is None:
        with tqdm(desc=name, total=total, unit="token", delay=_QUIET_SECONDS) as bar:
            yield bar.update
        return
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(done, total)

    advance(0)
    yield advance

"""The direction in which the states of some tokens differ from those of others."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from inif.analysis.chosen_tokens import Source, chosen_tokens, names_of
from inif.analysis.model.lens_options import layer_numbers
from inif.analysis.model.padding import padding_mask, without_padding
from inif.analysis.model.runs import load_model
from inif.analysis.model.sample_jobs import Chosen, SampleJobs, check_readable
from inif.base.progress import Progress, advancing
from inif.base.ranges import Mask, from_positions
from inif.base.span_details import Authors, StatusChoice
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.search.names import Names
from inif.search.stored import checked_store

_SampleStates = Iterator[tuple[Sample, Any]]


def direction(
    source: Source,
    name: str,
    against: str | None = None,
    *,
    layer: int,
    model: Any = None,
    store: Any = None,
    column: str = "hidden_states",
    by: Authors = None,
    status: StatusChoice = "labelled",
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> np.ndarray[Any, np.dtype[np.float32]]:
    """Give the mean state of a tag's tokens, less the mean state of other tokens, as a vector for `Steer`.

    Args:
        source: A document, a sample, a list of samples, or hits.
        name: The name of a tag or of spans.
        against: The name of the others. A token that has both names counts for `name` alone. By default
            they are all the other tokens but each sample's first, whose state is far larger than the rest.
        layer: The layer whose output is averaged.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        store: In place of a model, an `AnalysisStore` that has the states.
        column: The store's column.
        by: The author, or authors, whose spans count. By default, anyone's.
        status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Returns:
        The difference of the two means, in which each token counts once. It is not normalised.

    Raises:
        ValueError: One side has no token, or the model or the store lacks the layer.

    Example:
        >>> from inif.analysis import direction, from_prompt
        >>> sample = from_prompt("We flew from Paris to Rome.", "distilbert/distilgpt2")
        >>> sample.find(regex="Paris|Rome").tag("city")
        >>> direction(sample, "city", layer=3, model="distilbert/distilgpt2").shape
        (768,)
    """
    if (model is None) == (store is None):
        raise ValueError("give either model= or store=, which the hidden states come from")
    names = names_of(source, by, status)
    ours = {id(sample): mask for sample, mask in _named(source, name, names)}
    both = _with_others(source, ours, against, names)
    names.check_narrowing()
    if not any((mask & ~ours.get(id(sample), np.False_)).any() for sample, mask in both):
        others = "token" if against is None else f"token of {against!r}"
        raise ValueError(f"every {others} has {name!r} too, so none is left to set it against")
    if store is None:
        states = _computed(both, load_model(model, tokenizer), layer, progress)
    else:
        states = _stored(both, checked_store(store), column, layer)
    masks, sums, counts = {id(sample): mask for sample, mask in both}, [0, 0], [0, 0]
    for sample, values in states:
        mask = masks[id(sample)]
        is_ours = ours.get(id(sample), np.zeros_like(mask))[mask]
        for side, rows in enumerate((values[is_ours], values[~is_ours])):
            sums[side] += rows.sum(0, np.float64)
            counts[side] += len(rows)
    return np.asarray(sums[0] / counts[0] - sums[1] / counts[1], np.float32)


def _named(source: Source, name: str, names: Names) -> Chosen:
    if not isinstance(name, str):
        raise ValueError(f"expected the name of a tag or of spans, not a {type(name).__name__}")
    if not (chosen := without_padding(chosen_tokens(source, name, names))):
        raise ValueError(" ".join([f"no token has {name!r}.", *names.notes]))
    return chosen


def _with_others(source: Source, ours: dict[int, Mask], against: str | None, names: Names) -> Chosen:
    """The tokens of both sides."""
    everything = without_padding(chosen_tokens(source, None, names))
    if against is None:
        for sample, mask in everything:
            mask[np.argmin(padding_mask(sample))] = False
    others = {
        id(sample): mask
        for sample, mask in (everything if against is None else _named(source, against, names))
    }
    sides = (
        (sample, [it[id(sample)] for it in (ours, others) if id(sample) in it]) for sample, _ in everything
    )
    return [(sample, np.any(masks, 0)) for sample, masks in sides if np.any(masks)]


def _computed(chosen: Chosen, model: Any, layer: int, progress: Progress | None) -> _SampleStates:
    [number] = layer_numbers([layer], model.layer_count)
    check_readable(chosen, model)
    jobs = SampleJobs(chosen, shift=0)

    def read(activations: Any, _targets: Any) -> Any:
        return list(activations.outputs[number].float().cpu().numpy())

    with advancing(jobs.total, "direction", progress) as advance, model.inferring():
        for sample, column in jobs.run(model, [number], read, advance):
            yield sample, np.stack(column.values.tolist())


def _stored(chosen: Chosen, store: Any, column: str, layer: int) -> _SampleStates:
    for sample, mask in chosen:
        tokens = Hits.of_ranges(sample, from_positions(np.flatnonzero(mask)))
        values = store.select(tokens, None, column, layer=layer).values
        if values.ndim != 2 or values.dtype == object:
            raise ValueError(f"column {column!r} does not have one vector for each token and layer")
        yield sample, values

"""Tagging by example: a probe on hidden states proposes the units to label next."""

import os
from contextlib import nullcontext
from operator import index
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from inif.analysis.chosen_tokens import chosen_tokens, samples_of
from inif.analysis.labels import probe
from inif.analysis.labels.examples import examples
from inif.analysis.labels.overlaps import Labelled, UnitIndex
from inif.analysis.labels.state_readers import ModelReader, StoreReader
from inif.analysis.labels.suggestions import Suggestions
from inif.analysis.labels.unit_states import unit_states
from inif.analysis.model.interventions.kinds import Intervention, interventions_of
from inif.analysis.model.interventions.reach import acting_digest, acting_in
from inif.analysis.model.runs import load_model
from inif.analysis.model.sample_jobs import check_readable
from inif.base.collected import Unit
from inif.base.progress import Progress, advancing
from inif.base.span_details import Authors
from inif.document import InifDocument
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.units import units
from inif.search.names import Names


class _States:
    """The units of some samples and their states. It holds no sample and no model, so both can be freed."""

    def __init__(
        self,
        samples: list[Sample],
        model: Any,
        store: Any,
        unit: Unit,
        within: str | None,
        tokenizer: Any,
        progress: Progress | None,
    ) -> None:
        if (model is None) == (store is None):
            raise ValueError("give either model= or store=, which the hidden states come from")
        if not (found := units(samples, unit, within)):
            raise ValueError(" ".join([f"there is no {unit} to suggest.", *found.notes]))
        self._places = found.numbers, found.starts, found.ends
        self._unit, self._within, self._index = unit, within, UnitIndex(found)
        self._interventions = interventions_of(model)
        self._fingerprint = _fingerprint(samples, within, self._interventions)
        if model is not None:
            model = load_model(model, tokenizer)
            check_readable(chosen_tokens(found, None), model)
        elif isinstance(store, str | os.PathLike):
            from inif.analysis.store.reading import AnalysisStore

            store = AnalysisStore(store)
        with (
            advancing(int(self._index.sizes.sum()), "hidden states", progress) as advance,
            nullcontext() if model is None else model.inferring(),
        ):
            reader = StoreReader(store, advance) if model is None else ModelReader(model, advance)
            self._layers, self._values = reader.layers, unit_states(found, reader)

    def fit(self, samples: list[Sample]) -> bool:
        return _fingerprint(samples, self._within, self._interventions) == self._fingerprint

    def suggest(self, samples: list[Sample], names: Names, name: str, limit: int | None) -> Suggestions:
        found = Hits(samples, *self._places)
        decided = examples(found, self._index, name, names.which.authors)
        if not decided.positive.any():
            where = "" if self._within is None else f" within {self._within!r}"
            raise ValueError(f"no {self._unit}{where} has {name!r} yet; label a few to learn from")
        best, scores = probe.scores(self._values, decided.positive, decided.negative)
        left = np.flatnonzero(~(decided.positive | decided.negative))
        if limit is not None and limit < len(left):
            left = np.sort(left[np.argpartition(-scores[left], limit)[:limit]])
        left = left[np.argsort(-scores[left], kind="stable")]
        return Suggestions(found[left], scores[left], name, self._layers[best], decided)


def _fingerprint(samples: list[Sample], within: str | None, interventions: tuple[Intervention, ...]) -> int:
    codes = (sample.expanded_columns(extras=False).codes.tobytes() for sample in samples)
    parts = () if within is None else chosen_tokens(samples, within, Names(samples))
    reached = map(acting_digest, acting_in(samples, interventions)) if interventions else ()
    return hash((*map(hash, codes), *reached, *((sample.id, hash(mask.tobytes())) for sample, mask in parts)))


def _checked(samples: list[Sample], name: str, by: Authors, limit: int | None) -> Names:
    if limit is not None and index(limit) < 1:
        raise ValueError(f"limit must be at least 1, or None for all, not {limit}")
    names = Names(samples, by)
    if not names.in_samples("tag or span", name):
        names.check("tag or span", name)
        raise ValueError(f"nothing has {name!r} yet; label a few examples to learn from")
    for author in names.which.authors or ():
        names.check("author", author)
    return names


class Suggester:
    """The hidden states of a document's units, computed once, from which any name can be suggested.

    `suggest` keeps such states by itself. Make one of these to hold several, or to choose when they go.

    Args:
        source: A document, a sample, or a list of samples.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        store: In place of a model, an `AnalysisStore` with `hidden_states`, or its folder.
        unit: `"sentence"`, `"word"` or `"token"`.
        within: The name of a tag or of spans. Only units inside it are learned from and suggested.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Raises:
        ValueError: There is no unit, or the model or the store does not fit the samples.
    """

    def __init__(
        self,
        source: Labelled,
        model: Any = None,
        *,
        store: Any = None,
        unit: Unit = "sentence",
        within: str | None = None,
        tokenizer: Any = None,
        progress: Progress | None = None,
    ) -> None:
        self._source = source
        self._states = _States(samples_of(source), model, store, unit, within, tokenizer, progress)

    def is_current(self) -> bool:
        """Say whether the states still belong to the samples.

        Returns:
            False once the tokens, the order of the samples, or what `within` or an `at` covers has changed.
        """
        return self._states.fit(samples_of(self._source))

    def suggest(self, name: str, *, by: Authors = None, limit: int | None = 100) -> Suggestions:
        """Learn from the labels as they are at present, as `inif.analysis.suggest` does.

        Args:
            name: The name of a tag or of spans, of which there must be an example.
            by: Learn only from the spans of this author or these authors, and from tags.
            limit: The most hits to return, or None for every undecided unit.

        Returns:
            Undecided hits, likeliest first.

        Raises:
            ValueError: No unit has the name yet, or the states are not current.
        """
        if not self.is_current():
            raise ValueError(
                "the samples have changed since their states were computed; make a new Suggester"
            )
        samples = list(samples_of(self._source))
        return self._states.suggest(samples, _checked(samples, name, by, limit), name, limit)


# For each document, the latest states and what they were asked with. They go when the document does.
_KEPT: WeakKeyDictionary[object, tuple[object, _States]] = WeakKeyDictionary()


def suggest(
    doc: InifDocument,
    name: str,
    *,
    model: Any = None,
    store: Any = None,
    unit: Unit = "sentence",
    within: str | None = None,
    by: Authors = None,
    limit: int | None = 100,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Suggestions:
    """Find more like the units that have a name, with a linear probe on a model's hidden states.

    The probe learns from the name's tag and spans and from what was rejected, and chooses its own layer. For
    a name of the codebook, it also learns from the names that exclude it and from finished samples. The
    states are computed by the first call and kept, so call it again after each few decisions.

    Args:
        doc: The document.
        name: The name of a tag or of spans. A handful of examples is enough to start.
        model: A Hugging Face causal model, its name, or what `load_model` returned.
        store: In place of a model, an `AnalysisStore` with `hidden_states`, or its folder.
        unit: `"sentence"`, `"word"` or `"token"`.
        within: The name of a tag or of spans. Only units inside it are learned from and suggested.
        by: Learn only from the spans of this author or these authors, and from tags.
        limit: The most hits to return, or None for every undecided unit.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` tokens in place of the progress bar. It may raise to stop.

    Returns:
        Undecided hits, likeliest first, with `accept` and `reject`. The document is not changed.

    Raises:
        ValueError: No unit has the name yet, or the model or the store does not fit the document.

    Example:
        >>> from inif.analysis import suggest
        >>> from inif.converters.text import from_texts
        >>> texts = ["We flew to Paris.", "She lives in Rome now.", "He left Berlin by train."]
        >>> doc = from_texts(texts, "distilbert/distilgpt2")
        >>> doc.find(regex="Paris|Rome").tag("city")
        >>> guesses = suggest(doc, "city", model="distilbert/distilgpt2", unit="word")
        >>> guesses.texts[0]
        ' Berlin'
        >>> guesses[:1].accept(by="reviewer")
    """
    if not isinstance(doc, InifDocument):
        raise ValueError(f"expected a document, not a {type(doc).__name__}; Suggester also takes samples")
    bound = doc.bound_samples()
    samples = list(bound)
    names = _checked(samples, name, by, limit)
    asked = (_identity(model), _identity(store), unit, within)
    kept = _KEPT.get(bound.scope)
    if kept is None or kept[0] != asked or not kept[1].fit(samples):
        kept = _KEPT[bound.scope] = asked, _States(samples, model, store, unit, within, tokenizer, progress)
    return kept[1].suggest(samples, names, name, limit)


def _identity(source: Any) -> object:
    """What tells one model or store from another, without keeping it alive."""
    if source is None or isinstance(source, str | os.PathLike):
        return source
    return ref(source) if hasattr(source, "__weakref__") else id(source)

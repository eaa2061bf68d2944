"""Samples cut into sentences, words or tokens: the units in which they are labelled and compared."""

from collections.abc import Sequence
from itertools import chain
from typing import get_args

import numpy as np

from inif.base.collected import Unit
from inif.base.ranges import Ints, Mask, from_arrays, to_mask
from inif.base.records import ROLES, walk_texts
from inif.base.span_details import Authors
from inif.samples.hits import Hits, S
from inif.samples.trace import Trace
from inif.search.corpus import Corpus, batches
from inif.search.names import Names
from inif.search.patterns import Deadline, compiled, token_matches
from inif.search.sentences import sentences_in, words_in
from inif.search.spans import span_arrays
from inif.tokens.characters import Characters

UNITS: tuple[Unit, ...] = get_args(Unit)

_PARTS = (*ROLES, "reasoning", "tool_call")
# Plain texts have no template tag, but tokenizers and models still put these in them.
_MARKER = r"\A(?:<[|｜].+[|｜]>|</?(?:s|bos|eos|pad|think)>)\Z"


def checked_unit(unit: object) -> Unit:
    if unit not in UNITS:
        raise ValueError(f"unit must be 'sentence', 'word' or 'token', not {unit!r}")
    return unit


def units(
    samples: Sequence[S], unit: str, within: str | None = None, by: Authors = None, status: str = "labelled"
) -> Hits[S]:
    """`InifDocument.units`. The hits are in order, and never overlap."""
    samples, kind = list(samples), checked_unit(unit)
    names = Names(samples, by, status)
    label = names.check_within(within)
    names.check_narrowing()
    found = []
    for corpus in batches(samples):
        starts, ends = _units_of(corpus, samples[corpus.first : corpus.first + len(corpus.sources)], kind)
        if label is not None:
            starts, ends = _clipped(corpus, starts, ends, corpus.labelled(label), kind)
        found.append(corpus.split(starts, ends))
    numbers, starts, ends = map(np.concatenate, zip(*found, strict=True))
    return Hits(samples, numbers, starts, ends, names.notes)


def _units_of(corpus: Corpus, samples: Sequence[Trace], unit: Unit) -> tuple[Ints, Ints]:
    is_marker = token_matches(corpus.codes, compiled(_MARKER), Deadline(None))
    is_text = ~(corpus.tagged("template") | corpus.is_padding | corpus.is_ref | is_marker)
    if unit == "token":
        return is_text.nonzero()[0], is_text.nonzero()[0] + 1
    firsts, lasts = _stretches(is_text, _message_edges(corpus, samples))
    characters = Characters(corpus.codes)
    split, text = sentences_in if unit == "sentence" else words_in, characters.text
    shifts = characters.offsets[firsts]
    texts = [text[first:last] for first, last in from_arrays(shifts, characters.offsets[lasts])]
    # Samples often share a system prompt or worked examples.
    by_text = {it: list(split(it)) for it in set(texts)}
    pieces = [by_text[it] for it in texts]
    stretch = np.arange(len(pieces)).repeat(list(map(len, pieces)))
    edges = np.fromiter(chain.from_iterable(chain.from_iterable(pieces)), np.int64).reshape(-1, 2)
    starts, ends = characters.to_tokens(*(edges + shifts[stretch, None]).T)
    ends = np.minimum(ends, lasts[stretch])
    # A token that two sentences share goes to the first. Words that share one become one word.
    is_apart = np.ones(len(starts) + 1, np.bool_)
    is_apart[1:-1] = starts[1:] >= ends[:-1]
    if unit == "word":
        return starts[is_apart[:-1]], ends[is_apart[1:]]
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return starts[starts < ends], ends[starts < ends]


def _message_edges(corpus: Corpus, samples: Sequence[Trace]) -> Ints:
    """Where samples, messages and their parts begin and end."""
    edges = [corpus.offsets]
    tags = (tag for sample in samples for tag in sample.annotations)
    for name in {tag.name for tag in tags if tag.is_role or tag.name in _PARTS}:
        edges += corpus.tag_ranges(name)
    for sample, offset in zip(samples, corpus.offsets.tolist(), strict=False):
        if stored := [edge for text in walk_texts(sample.texts) for edge in (text.start, text.end) if edge]:
            edges.append(sample.position_map().expand_all(np.minimum(stored, len(sample.tokens))) + offset)
    return np.concatenate(edges)


def _stretches(is_inside: Mask, cuts: Ints) -> tuple[Ints, Ints]:
    """The runs of a mask, which also end at each of the `cuts`."""
    is_edge = np.diff(is_inside, prepend=False, append=False)
    is_edge[cuts] = True
    edges = is_edge.nonzero()[0]
    kept = is_inside[edges[:-1]]
    return edges[:-1][kept], edges[1:][kept]


def _clipped(corpus: Corpus, starts: Ints, ends: Ints, mask: Mask, unit: Unit) -> tuple[Ints, Ints]:
    """The parts of the units that lie in the mask, but for those that are only whitespace."""
    starts, ends = _stretches(mask & to_mask(starts, ends, len(mask)), starts)
    if unit == "token":
        return starts, ends
    visible = np.append(0, token_matches(corpus.codes, compiled(r"\S"), Deadline(None)).cumsum())
    kept = visible[starts] < visible[ends]
    return starts[kept], ends[kept]


def span_hits(samples: Sequence[S], name: str | None, by: Authors, status: str) -> Hits[S]:
    """`InifDocument.find_spans`."""
    samples = list(samples)
    names = Names(samples, by, status)
    if name is not None:
        names.check("span", name)
    names.check_spans(name, names.which)
    found = span_arrays(samples, name, names.which)
    numbers = found.numbers[found.owners]
    order = np.lexsort((found.ends, found.starts, numbers))
    return Hits(samples, numbers[order], found.starts[order], found.ends[order], names.notes)

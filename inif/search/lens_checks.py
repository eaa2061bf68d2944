"""Refusing a layer that a lens did not keep, and a token that it did not track."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from inif.lens.columns import lenses_in
from inif.lens.lens import NO_CANDIDATE, Lens, counted_back
from inif.lens.measures import OwnTarget, Wanted
from inif.lens.targets import outdated_targets
from inif.search.corpus import Corpus, Searchable
from inif.search.errors import QueryError
from inif.search.names import listed
from inif.search.setting import Reads
from inif.tokens.extra_column import NO_VALUES

_LISTED_LAYERS = 12


def described(token: Wanted) -> str:
    if isinstance(token, OwnTarget):
        return "the sample's target"
    return repr(token) if isinstance(token, str) else f"the id {token}"


def check_lens(reads: Reads, key: str, layer: int, tokens: Sequence[Wanted]) -> None:
    names = reads.names
    if key not in reads.stored_lenses and not names.in_samples("extra", key):
        names.check("extra", key, also=reads.stored_lenses)
        if tokens and not names.in_document("extra", key):
            raise QueryError(f"there is no lens {key!r}, so {_advice(tokens[0])}")
        return

    def is_kept(lens: Lens) -> bool:
        return bool(lens.layers) and counted_back(layer, lens.layers[-1]) in lens.layers

    if not _is_somewhere(reads, key, is_kept, f"layer {layer} of the lens"):
        kept = sorted({it for lens in _lenses(reads, key, names.samples) for it in lens.layers})
        shown = list(map(str, kept))
        if len(kept) > _LISTED_LAYERS:
            shown[_LISTED_LAYERS - 2 : -1] = ["..."]
        if not kept:
            raise QueryError(f"the extra {key!r} holds no lens")
        raise QueryError(f"layer {layer} of the lens was not kept; it has the layers {', '.join(shown)}")
    for token in tokens:
        _check_tracked(reads, key, token)


def _check_tracked(reads: Reads, key: str, token: Wanted) -> None:
    seen: dict[Wanted | None, None] = {}

    def tracks(lens: Lens) -> bool:
        last = lens.only(lens.layers[-1]) if lens.layers else lens
        candidates, is_target = last.tracked.candidates, last.tracked.is_target
        used = np.unique(candidates[candidates != NO_CANDIDATE])
        own = [*last.tokens(used), *last.ids(used), *[OwnTarget.TARGET] * bool(is_target.any())]
        seen.update(dict.fromkeys(own))
        return token in seen

    if _is_somewhere(reads, key, tracks, f"a lens that tracks {described(token)}"):
        return
    words = [it for it in seen if isinstance(it, str)]
    if isinstance(token, str) and (meant := [it for it in words if _bare(it) == _bare(token)]):
        raise QueryError(f"{token!r} was not tracked; did you mean {meant[0]!r}?")
    if token == OwnTarget.TARGET.value and OwnTarget.TARGET in seen:
        raise QueryError(f"{token!r} was not tracked; for each sample's own, write target without quotes")
    raise QueryError(_advice(token) + (f"; the lens tracks {listed(words)}" if words else ""))


def check_targets(lens: Lens, corpus: Corpus) -> None:
    """Refuse a lens that followed what a sample's target was before somebody changed that."""
    owners, targets = corpus.owners[lens.positions], [getattr(it, "target", None) for it in corpus.sources]
    for row, place in np.argwhere(outdated_targets(lens, targets, owners))[:1]:
        [token], owner = lens.tokens(lens.tracked.candidates[row, [place]]), owners[row]
        raise QueryError(
            f"the lens followed {token!r} in sample {getattr(corpus.sources[owner], 'id', '')!r}, whose "
            f"target has since become {targets[owner]!r:.60}; compute it again"
        )


def _advice(token: Wanted) -> str:
    option = json.dumps(token.value if isinstance(token, OwnTarget) else [token], ensure_ascii=False)
    return f"{described(token)} was not tracked; compute the lens with track={option}"


def _bare(word: str) -> str:
    return word.strip().casefold()


def _is_somewhere(reads: Reads, key: str, holds: Callable[[Lens], bool], what: str) -> bool:
    """If only samples that are not read have it, the result says so."""
    if any(map(holds, _lenses(reads, key, reads.names.samples))):
        return True
    if is_elsewhere := any(map(holds, _lenses(reads, key, reads.names.everywhere()))):
        reads.names.note(f"No sample that was read has {what}.")
    return is_elsewhere


def _lenses(reads: Reads, key: str, samples: Iterable[Searchable]) -> Iterator[Lens]:
    if (stored := reads.stored_lenses.get(key)) and reads.store is not None:
        yield from (stored.lens([row], [0]) for row in range(len(reads.store)))
    for sample in samples:
        yield from lenses_in(sample.expanded_columns().extras.get(key, NO_VALUES))

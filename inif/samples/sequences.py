"""Keeping refs true to their tokens as samples move between documents, and folding shared runs into them."""

import copy
from collections.abc import Iterable
from itertools import count

from inif import dedup
from inif.base.limits import MAX_DOCUMENT_TOKENS
from inif.base.records import walk_texts
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.expansion import expansion_of
from inif.tokens.positions import PositionMap
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope
from inif.tokens.table import TABLE


def adopt(sample: Sample, scope: Scope[Sequence]) -> None:
    """Bring along the sequences that `scope` lacks, and expand refs whose id means something else there."""
    tokens = sample.tokens
    if not (stored := tokens.columns(extras=False)).ref_slots:
        tokens.scope = scope
        return
    if (own := tokens.scope) and own is not scope and own.has_edits(stored.ref_names()):
        sample.settle_texts()
        tokens.runs_seen = None
    foreign = _foreign_sequences(sample, scope)
    _expand_named(sample, {name for name in foreign if scope.get(name)})
    for name, sequence in foreign.items():
        if not scope.get(name):
            scope.add(sequence)
    sample.tokens.scope = scope


def fitted(sample: Sample, scope: Scope[Sequence]) -> Sample:
    """The sample, or a copy with those refs expanded that `scope` does not give the same tokens."""
    sample.settle_texts()
    if foreign := _foreign_sequences(sample, scope):
        sample = copy.copy(sample)
        _expand_named(sample, set(foreign))
    check_refs(sample, scope.sequences)
    return sample


def _foreign_sequences(sample: Sample, scope: Scope[Sequence]) -> dict[str, Sequence]:
    own = sample.tokens.scope
    if own is None or own is scope:
        return {}
    return {
        mine.id: mine
        for mine in own.restricted(sample.tokens.columns(extras=False).ref_names())
        if (theirs := scope.get(mine.id)) is not mine and (theirs is None or theirs.tokens != mine.tokens)
    }


def _expand_named(sample: Sample, names: set[str]) -> None:
    if names:
        expansion = expansion_of(sample.tokens, skip_missing=True)
        sample.expand_refs(
            expansion, [number for number, name in enumerate(expansion.names) if name in names]
        )


def check_refs(sample: Sample, sequences: list[Sequence]) -> int:
    """Raise ValueError for a ref that has no sequence, and return the sample's expanded length."""
    if not (stored := sample.tokens.columns(extras=False)).ref_slots:
        return len(stored.codes)
    try:
        return expansion_of(sample.tokens, sequences).positions.expanded_length
    except ValueError as error:
        raise ValueError(f"sample {sample.id!r}: {error}") from None


def check_sequences(sequences: list[Sequence]) -> None:
    seen = set()
    for sequence in sequences:
        sequence.check()
        if sequence.id in seen:
            raise ValueError(f"two sequences have the id {sequence.id!r}")
        seen.add(sequence.id)


def settle(samples: list[Sample], scope: Scope[Sequence]) -> None:
    """Make a document's list of sequences cover every ref, or raise ValueError."""
    scope.reindex()
    check_sequences(scope.sequences)
    if (total := sum(check_refs(sample, scope.sequences) for sample in samples)) > MAX_DOCUMENT_TOKENS:
        raise ValueError(f"the document expands to {total:,} tokens; the limit is {MAX_DOCUMENT_TOKENS:,}")
    for sequence in scope.restricted(used_names(samples)):
        if not scope.listed(sequence.id):
            scope.add(sequence)


def used_names(samples: Iterable[Sample]) -> dict[str, None]:
    """The ids that refs name, in order of first use."""
    return {name: None for sample in samples for name in sample.tokens.columns(extras=False).ref_names()}


def deduplicate(samples: list[Sample], min_length: int) -> None:
    """Fold the runs that all samples of a document have into its sequences, in place."""
    if not samples or (scope := samples[0].tokens.scope) is None:
        return
    shared = {sequence.id: sequence.tokens.columns() for sequence in scope.sequences}
    reusable = {run.codes.tobytes(): name for name, run in reversed(shared.items()) if not run.extras}
    plan = dedup.plan([_foldable(sample, shared) for sample in samples], min_length, reusable.keys())
    free_ids = (name for number in count() if (name := f"seq_{number}") not in shared)
    new_runs = dict.fromkeys(run for folds in plan for _, run in folds if run not in reusable)
    for run in sorted(new_runs, key=len, reverse=True):
        tokens = Columns(dedup.codes_of(run))
        reusable[run] = next(free_ids)
        scope.add(sequence := Sequence(id=reusable[run], n_tokens=len(tokens), tokens=tokens))
        sequence.tokens.was_referenced = True
    # A sample that is listed twice must still be folded only once.
    once = {id(sample): (sample, folds) for sample, folds in zip(samples, plan, strict=True) if folds}
    for sample, folds in once.values():
        _fold(sample, [(start, len(dedup.codes_of(run)), reusable[run]) for start, run in folds])


def _foldable(sample: Sample, shared: dict[str, Columns]) -> dedup.Foldable:
    columns = sample.tokens.columns()
    cuts = [edge for text in walk_texts(sample.texts) for edge in (text.start, text.end) if edge is not None]
    kept = [(position, position + 1) for span in sample.spans for position in span.positions]
    for annotation in sample.annotations:
        if annotation.is_role:
            cuts += [edge for pair in annotation.ranges for edge in pair]
        else:
            kept += annotation.ranges
    return dedup.Foldable(columns, kept, cuts, [shared[name] for name in dict.fromkeys(columns.ref_names())])


def _fold(sample: Sample, folds: list[tuple[int, int, str]]) -> None:
    starts, widths, names = zip(*folds, strict=True)
    step = PositionMap.of_folds(len(sample.tokens), starts, widths)
    moved = step.moved(sample.texts, sample.annotations, sample.spans, folding=True)
    folded = sample.tokens.columns().folded(step, [TABLE.code(name, None) for name in names])
    sample.restate(folded, moved)

"""Patching a clean sample into the shown one."""

from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from inif import Sample
from inif.analysis import patch
from inif.analysis.model.next_token import next_logprobs
from inif.analysis.model.padding import padding_mask
from inif.analysis.model.tracking import Answers
from inif.analysis.patching.answers import token_id
from inif.converters.assembly import GENERATED
from inif.editor.edits.values import ExtraValues
from inif.editor.what_if.bench import Bench, identity
from inif.editor.what_if.readings import SCRATCH, last_read, shift
from inif.editor.what_if.settings import PatchedPair
from inif.samples import provenance
from inif.view.wire import Payload

if TYPE_CHECKING:
    from inif.analysis.patching.effects import Effects


def suggested(bench: Bench) -> tuple[str | int, str | int]:
    """The samples' targets, or else the token that the clean one favours most, and the reverse."""
    samples = _clean(bench), bench.scene.sample
    if targets := _targets(bench, samples):
        return _spelled(bench, targets[0]), _spelled(bench, targets[1])
    clean, corrupted = (np.exp(next_logprobs(it, last_read(it), bench.plain, bench.tick)) for it in samples)
    if np.array_equal(clean, corrupted):
        raise ValueError("the model predicts the same for both samples, so there is nothing to bring back")
    gains = clean - corrupted
    return _spelled(bench, int(gains.argmax())), _spelled(bench, int(gains.argmin()))


def grids(bench: Bench, pair: PatchedPair) -> Payload:
    _, effects = _effects(bench, pair, "layer")
    real = ~padding_mask(bench.scene.sample)
    by_token = np.full((len(real), bench.plain.layer_count), np.nan, np.float32)
    by_token[real] = effects.by_pair[0]
    has_heads = bool(bench.plain.anatomy.head_counts)
    by_head = _effects(bench, pair, "head")[1].values.T if has_heads else np.zeros(0, np.float32)
    return {
        "layers": bench.plain.layer_count,
        "byToken": by_token.ravel(),
        "byHead": by_head.ravel(),
        "metric": shift(pair, effects.corrupted, effects.clean),
    }


def as_extra(bench: Bench, pair: PatchedPair) -> tuple[ExtraValues, provenance.Maker | None]:
    twin, effects = _effects(bench, pair, "layer")
    effects.write(SCRATCH)
    return ExtraValues.of(twin.expanded_columns().extras[SCRATCH]), provenance.recorded(twin, SCRATCH)


def _effects(bench: Bench, pair: PatchedPair, over: Literal["layer", "head"]) -> tuple[Sample, "Effects"]:
    """With the copy of the corrupted sample that they were computed on."""
    clean, twin = _clean(bench), bench.scene.sample.expanded()
    progress = bench.progress(f"Patching by {over}")
    run = partial(
        patch, clean, twin, bench.plain, answer=pair.answer, against=pair.against, progress=progress
    )
    key = over, identity(clean), identity(twin), pair.answer, pair.against
    return bench.results.get("patching", key, lambda: (twin, run(over=over)))


def _clean(bench: Bench) -> Sample:
    if bench.scene.clean is None:
        raise ValueError("the clean sample is no longer in the document; choose another")
    return bench.scene.clean


def _targets(bench: Bench, samples: tuple[Sample, Sample]) -> list[int]:
    """Their first tokens, if those tell the two apart. After a reply, a target is not what comes next."""
    if not all((it.target or "").strip() and not it.annotation_ranges(GENERATED) for it in samples):
        return []
    firsts = list(map(Answers(bench.plain).first_id, samples))
    return firsts if firsts[0] != firsts[1] else []


def _spelled(bench: Bench, token: int) -> str | int:
    """Its text, unless that does not tell which token it is."""
    text: str = bench.plain.label(token)
    try:
        return text if token_id(bench.plain, text) == token else token
    except ValueError:
        return token

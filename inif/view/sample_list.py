"""One line about each sample, for the sample list."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from inif.base.ranges import Ints
from inif.base.records import SampleScore
from inif.base.values import dumps
from inif.chat.affixes import common_prefix
from inif.samples.links import ORIGIN, linked_id
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.table import TABLE
from inif.view.scores import score_texts
from inif.view.tokens import Spell
from inif.view.wire import Payload, bounded

MAX_SCORE_VALUES = 20
_FIRST_ROWS = 100
_PREVIEW_CHARS = 60
_OPENING_CHARS = 500
_MIN_SHARED_CHARS = 20
# A few samples that begin alike keep those words, unless they would fill the line.
_VISIBLE_CHARS = 30
_OPENING_TOKENS = 32
_LARGEST_GRADE = 1e38
_GRADES = {"c": 1.0, "correct": 1.0, "pass": 1.0, "p": 0.5, "i": 0.0, "incorrect": 0.0, "fail": 0.0, "n": 0.0}


class Verdict(IntEnum):
    NONE = 0
    PASS = 1
    FAIL = 2
    ERROR = 3


class SampleRow(NamedTuple):
    key: int
    id: str
    length: int
    verdict: Verdict
    score: float
    opening: str
    origin: str | None


def row_of(key: int, sample: Sample, spell: Spell = TABLE.strings) -> SampleRow:
    stored = sample.tokens.columns(extras=False)
    length = sample.position_map().expanded_length if stored.ref_slots else len(stored)
    fields = vars(sample)  # Nothing is kept, so no read need be noted.
    origin = linked_id(fields["metadata"], ORIGIN) if fields["metadata"] else None
    grade = _first_grade(fields["scores"])
    verdict = _verdict(fields["error"], fields["scores"], grade)
    return SampleRow(key, fields["id"], length, verdict, grade, _opening(sample, stored, spell), origin)


def _first_grade(scores: list[SampleScore]) -> float:
    for score in scores:
        if not math.isnan(grade := _grade(score)):
            return grade
    return math.nan


def _grade(score: SampleScore) -> float:
    if isinstance(value := score.value, str):
        return _GRADES.get(value.lower(), math.nan)
    if isinstance(value, (int, float)) and abs(value) < _LARGEST_GRADE:
        return float(value)
    return math.nan


def verdict_of(sample: Sample) -> Verdict:
    return _verdict(sample.error, sample.scores, _first_grade(sample.scores))


def _verdict(error: str | None, scores: list[SampleScore], grade: float) -> Verdict:
    """What a scorer says outright, or else whether the first grade is a full one or a zero."""
    if error:
        return Verdict.ERROR
    for score in scores:
        if isinstance(correct := score.metadata.get("is_correct"), bool):
            return Verdict.PASS if correct else Verdict.FAIL
    return Verdict.PASS if grade == 1 else Verdict.FAIL if grade == 0 else Verdict.NONE


def scored_as(sample: Sample) -> dict[str, str]:
    """Each scorer's first value, as text."""
    values: dict[str, str] = {}
    for score in sample.scores:
        values.setdefault(
            score.scorer, score.value if isinstance(score.value, str) else dumps(score.value).decode()
        )
    return values


def score_groups(samples: Iterable[tuple[int, Sample]]) -> list[Payload]:
    """The keys of the samples with each value, for the scorers that have few enough for a menu."""
    keys: dict[str, dict[str, list[int]]] = {}
    for key, sample in samples:
        for scorer, value in scored_as(sample).items():
            keys.setdefault(scorer, {}).setdefault(value, []).append(key)
    return [
        {"label": f"{scorer} = {text}", "keys": np.array(by_value[value], np.int32)}
        for scorer, by_value in keys.items()
        if len(by_value) <= MAX_SCORE_VALUES
        for text, value in sorted(zip(score_texts(by_value), by_value, strict=True))
    ]


def _opening(sample: Sample, stored: Columns, spell: Spell) -> str:
    """The last question, as worked examples come first, or else the first words outside shared runs."""
    asked = (text.value for text in reversed(sample.texts) if text.name.startswith("user") and text.value)
    text = next(asked, "")
    if not text:
        codes = stored.codes[:_OPENING_TOKENS]
        own = codes[~TABLE.is_ref(codes)] if stored.ref_slots else codes
        if not len(own):
            own = sample.expanded_columns(extras=False).codes[:_OPENING_TOKENS]
        text = "".join(spell(own))
    return text[:_OPENING_CHARS]


def _shared_lengths(openings: list[str]) -> list[int]:
    """For each, the length of the whole words that it begins with like others, such as an instruction.

    Samples are taken in groups that begin alike, so that a single other prompt changes nothing for the rest.
    """
    lengths = [0] * len(openings)
    waiting: list[tuple[int, Sequence[int]]] = [(0, range(len(openings)))]
    while waiting:
        skipped, rows = waiting.pop()
        groups = defaultdict(list)
        for row in rows:
            groups[openings[row][skipped : skipped + _MIN_SHARED_CHARS]].append(row)
        for group in (it for it in groups.values() if len(it) > 1):
            texts = [openings[row] for row in group]
            first, last = min(texts), max(texts)
            shared = first[: common_prefix(first, last)]
            length = max(shared.rfind(" "), shared.rfind("\n")) + 1
            least = _MIN_SHARED_CHARS if 2 * len(group) >= len(rows) else _VISIBLE_CHARS
            if first != last and length - skipped >= least:
                for row in group:
                    lengths[row] = length
                waiting.append((length, group))
    return lengths


def _preview(opening: str, skipped: int) -> str:
    return "…" * bool(skipped) + " ".join(opening[skipped : skipped + _PREVIEW_CHARS].split())


def _origins(rows: Sequence[SampleRow]) -> Ints | None:
    if all(row.origin is None for row in rows):
        return None
    places: dict[str | None, int] = {rows[place].id: place for place in reversed(range(len(rows)))}
    return np.array([places.get(row.origin, -1) for row in rows])


def table_payload(rows: Sequence[SampleRow]) -> Any:
    origins = _origins(rows)
    skipped = _shared_lengths([row.opening for row in rows])

    def first(count: int) -> Payload:
        keys, ids, lengths, verdicts, scores, openings, _ = (
            zip(*rows[:count], strict=True) if count else [()] * 7
        )
        return {
            "total": len(rows),
            "keys": np.array(keys, np.int32),
            "ids": ids,
            "previews": list(map(_preview, openings, skipped)),
            "lengths": np.array(lengths, np.int32),
            "verdicts": np.array(verdicts, np.uint8),
            "scores": np.array(scores, np.float32),
        } | ({} if origins is None else {"origins": origins[:count].astype(np.int32)})

    return bounded(len(rows), _FIRST_ROWS, first)

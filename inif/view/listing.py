"""One line about each sample, for the sample list."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from inif.records import SampleScore
from inif.sample import Sample
from inif.tokens.table import TABLE
from inif.view.wire import Payload, bounded

_FIRST_ROWS = 100
_PREVIEW_CHARS = 60
_PREVIEW_TOKENS = 20
_GRADES = {"c": 1.0, "correct": 1.0, "pass": 1.0, "p": 0.5, "i": 0.0, "incorrect": 0.0, "fail": 0.0, "n": 0.0}


class Verdict(IntEnum):
    NONE = 0
    PASS = 1
    FAIL = 2
    ERROR = 3


class Row(NamedTuple):
    key: int
    id: str
    length: int
    verdict: Verdict
    score: float
    preview: str


def row_of(key: int, sample: Sample) -> Row:
    grades = [grade for grade in map(_grade, sample.scores) if not math.isnan(grade)]
    score = grades[0] if grades else math.nan
    verdict = Verdict.ERROR if sample.error else _verdict(sample.scores, score)
    return Row(key, sample.id, sample.position_map().expanded_length, verdict, score, _preview(sample))


def _grade(score: SampleScore) -> float:
    if isinstance(score.value, str):
        return _GRADES.get(score.value.lower(), math.nan)
    is_number = isinstance(score.value, int | float) and abs(score.value) < 1e38
    return float(score.value) if is_number and not isinstance(score.value, list | dict) else math.nan


def _verdict(scores: list[SampleScore], first_grade: float) -> Verdict:
    """What a scorer says outright, or else whether the first grade is a full one or a zero."""
    for score in scores:
        if isinstance(correct := score.metadata.get("is_correct"), bool):
            return Verdict.PASS if correct else Verdict.FAIL
    return {1.0: Verdict.PASS, 0.0: Verdict.FAIL}.get(first_grade, Verdict.NONE)


def _preview(sample: Sample) -> str:
    """The last question, as worked examples come first, or else the first words outside shared runs."""
    asked = (text.value for text in reversed(sample.texts) if text.name.startswith("user") and text.value)
    text = next(asked, "")
    if not text:
        codes = sample.tokens.columns(extras=False).codes[:_PREVIEW_TOKENS]
        own = codes[~TABLE.is_ref(codes)]
        if not len(own):
            own = sample.expanded_columns(extras=False).codes[:_PREVIEW_TOKENS]
        text = "".join(TABLE.strings(own))
    return " ".join(text[: 2 * _PREVIEW_CHARS].split())[:_PREVIEW_CHARS]


def table_payload(rows: Sequence[Row]) -> Any:
    def first(count: int) -> Payload:
        keys, ids, lengths, verdicts, scores, previews = (
            zip(*rows[:count], strict=True) if count else [()] * 6
        )
        return {
            "total": len(rows),
            "keys": np.array(keys, np.int32),
            "ids": ids,
            "previews": previews,
            "lengths": np.array(lengths, np.int32),
            "verdicts": np.array(verdicts, np.uint8),
            "scores": np.array(scores, np.float32),
        }

    return bounded(len(rows), _FIRST_ROWS, first)

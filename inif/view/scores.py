"""Scores as text. Inspect's grades are letters, which would read as the answers to a multiple choice."""

from collections.abc import Iterable
from typing import Any

from inif.base.values import dumps

_GRADES = {"C": "correct", "I": "incorrect", "P": "partly correct", "N": "no answer"}


def score_texts(values: Iterable[Any]) -> list[str]:
    """The values of one scorer. Among other letters, as on a scale from A to F, a C stays a letter."""
    texts = [value if isinstance(value, str) else dumps(value).decode() for value in values]
    letters = {text for text in texts if len(text) == 1 and text.isalpha()}
    return [_GRADES.get(text, text) for text in texts] if letters <= _GRADES.keys() else texts

"""What the names and functions of a `where` expression mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from inif import lens
from inif.records import ROLES
from inif.search.corpus import Corpus
from inif.search.operands import Operand, as_floats, combine, objects
from inif.search.patterns import Deadline, compiled, token_matches
from inif.tokens.column import NO_VALUES, Column
from inif.tokens.table import TABLE, distinct

TEXT_METHODS = (
    *("lower", "upper", "strip", "startswith", "endswith"),
    *("isalpha", "isdigit", "islower", "isupper", "isspace"),
)


@dataclass(frozen=True)
class Setting:
    corpus: Corpus
    deadline: Deadline


@dataclass(frozen=True)
class Function:
    usage: str
    call: Callable[..., Operand]
    parameters: tuple[type, ...]
    """`Operand` for any expression, or the type of a literal."""
    optional: int = 0


def _by_entry(corpus: Corpus, labels_of: Callable[[Any], Any]) -> Operand:
    entries = distinct(corpus.codes)
    rank = np.zeros(len(TABLE), np.int32)
    rank[entries] = np.arange(len(entries))
    operand = Operand.total(labels_of(entries), rank[corpus.codes])
    return replace(operand, known=~TABLE.is_ref(entries))


def _role(corpus: Corpus) -> Operand:
    index = np.full(len(corpus), -1)
    for number, role in enumerate(ROLES):
        index[corpus.tagged(role)] = number
    return replace(Operand.partial(objects(list(ROLES)), index), is_typed=True)


def extra(setting: Setting, key: str) -> Operand:
    return _sparse(setting, setting.corpus.columns.extras.get(key, NO_VALUES))


def lens_value(name: str, setting: Setting, layer: int = lens.LAST) -> Operand:
    column = lens.measure(setting.corpus.columns.extras.get(lens.KEY, NO_VALUES), name, layer)
    return _sparse(setting, column)


def _sparse(setting: Setting, column: Column) -> Operand:
    index = column.index_by_position(len(setting.corpus))
    return Operand.partial(
        objects(column.to_list()) if column.values.dtype == object else column.values, index
    )


def _has(setting: Setting, key: str) -> Operand:
    present = np.zeros(len(setting.corpus), np.bool_)
    present[setting.corpus.columns.extras.get(key, NO_VALUES).positions] = True
    return Operand.total(present)


def _matches(setting: Setting, pattern: str) -> Operand:
    return Operand.total(token_matches(setting.corpus.codes, compiled(pattern), setting.deadline))


def _score(setting: Setting, scorer: str) -> Operand:
    found = [
        next((score for score in source.scores if score.scorer == scorer), None)
        for source in setting.corpus.sources
    ]
    values = objects([score and score.value for score in found])
    return Operand(values, np.array([score is not None for score in found], np.bool_), setting.corpus.owners)


def _neighbour(setting: Setting, operand: Operand, distance: int) -> Operand:
    corpus = setting.corpus
    positions = np.arange(len(corpus)) + max(-len(corpus), min(distance, len(corpus)))
    inside = (positions >= corpus.offsets[corpus.owners]) & (positions < corpus.offsets[corpus.owners + 1])
    return operand.at(np.where(inside, positions, -1))


NAMES: dict[str, Callable[[Corpus], Operand]] = {
    "token": lambda corpus: _by_entry(corpus, lambda entries: objects(TABLE.strings(entries))),
    "id": lambda corpus: _by_entry(corpus, TABLE.ids),
    "position": lambda corpus: Operand.total(corpus.positions),
    "role": _role,
    f"lens.{lens.DEPTH}": lambda corpus: lens_value(lens.DEPTH, Setting(corpus, Deadline(None))),
}

FUNCTIONS = {
    "extra": Function('extra("key")', extra, (str,)),
    "has": Function('has("key")', _has, (str,)),
    "tagged": Function(
        'tagged("name")', lambda setting, name: Operand.total(setting.corpus.tagged(name)), (str,)
    ),
    "matches": Function('matches("regex")', _matches, (str,)),
    "score": Function('score("scorer")', _score, (str,)),
    "prev": Function(
        "prev(value) or prev(value, 2)",
        lambda setting, operand, distance=1: _neighbour(setting, operand, -distance),
        (Operand, int),
        optional=1,
    ),
    "next": Function(
        "next(value) or next(value, 2)",
        lambda setting, operand, distance=1: _neighbour(setting, operand, distance),
        (Operand, int),
        optional=1,
    ),
    "abs": Function("abs(value)", lambda _, operand: combine(abs, [as_floats(operand)], np.abs), (Operand,)),
    "len": Function("len(value)", lambda _, operand: combine(len, [operand]), (Operand,)),
} | {
    f"lens.{name}": Function(f"lens.{name}(layer)", partial(lens_value, name), (int,), optional=1)
    for name in lens.MEASURES
}

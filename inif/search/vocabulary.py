"""What the names and functions of a `where` expression mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from inif.base.records import ROLES
from inif.lens import reading as lens
from inif.search import stored_lens
from inif.search.corpus import Corpus
from inif.search.operands import Operand, as_floats, combine, objects
from inif.search.patterns import Deadline, compiled, token_matches
from inif.search.stored import Pick, Store, StoredColumn
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.table import TABLE, distinct

TEXT_METHODS = (
    *("lower", "upper", "strip", "startswith", "endswith"),
    *("isalpha", "isdigit", "islower", "isupper", "isspace"),
)


@dataclass(frozen=True)
class Setting:
    corpus: Corpus
    deadline: Deadline
    store: Store | None = None

    @cached_property
    def rows(self) -> list[int | None]:
        """Each sample's row in the store."""
        return [None if self.store is None else self.store.row_of(source) for source in self.corpus.sources]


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
    if setting.store is None:
        return _sparse(
            setting, lens.measure(setting.corpus.columns.extras.get(lens.KEY, NO_VALUES), name, layer)
        )
    lenses = (source.expanded_columns().extras.get(lens.KEY, NO_VALUES) for source in setting.corpus.sources)
    by_sample = zip(lenses, setting.rows, strict=True)
    return _joined(
        setting, [stored_lens.measure(own, setting.store, row, name, layer) for own, row in by_sample]
    )


def stored(setting: Setting, column: StoredColumn, picks: list[Pick]) -> Operand:
    if column.on_tokens:
        return _joined(
            setting, [NO_VALUES if row is None else column.values(row, picks) for row in setting.rows]
        )
    return _by_sample(setting, [None if row is None else column.scalar(row, picks) for row in setting.rows])


def _joined(setting: Setting, columns: list[Column]) -> Operand:
    """From a column for each sample. Empty ones are left out, or they would turn integers into floats."""
    filled = [number for number, column in enumerate(columns) if len(column)]
    offsets = setting.corpus.offsets[filled].tolist()
    return _sparse(
        setting, Column.join([columns[number] for number in filled], offsets) if filled else NO_VALUES
    )


def _by_sample(setting: Setting, values: list[Any]) -> Operand:
    known = np.array([value is not None for value in values], np.bool_)
    return Operand(objects(values), known, setting.corpus.owners)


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
    return _by_sample(setting, [score and score.value for score in found])


def _neighbour(setting: Setting, operand: Operand, distance: int) -> Operand:
    corpus = setting.corpus
    positions = np.arange(len(corpus)) + max(-len(corpus), min(distance, len(corpus)))
    inside = (positions >= corpus.offsets[corpus.owners]) & (positions < corpus.offsets[corpus.owners + 1])
    return operand.at(np.where(inside, positions, -1))


NAMES: dict[str, Callable[[Setting], Operand]] = {
    "token": lambda setting: _by_entry(setting.corpus, lambda entries: objects(TABLE.strings(entries))),
    "id": lambda setting: _by_entry(setting.corpus, TABLE.ids),
    "position": lambda setting: Operand.total(setting.corpus.positions),
    "role": lambda setting: _role(setting.corpus),
    f"lens.{lens.DEPTH}": partial(lens_value, lens.DEPTH),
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

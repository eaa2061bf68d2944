"""What the names and functions of an expression mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from inif.base.ranges import to_mask
from inif.base.records import ROLES
from inif.lens.lens import KEY
from inif.lens.measures import DEPTH
from inif.search.bounds import FROM_ZERO, UNIT, absolute, named_bounds
from inif.search.corpus import Corpus
from inif.search.coverage import unread_samples
from inif.search.lens_calls import LENS_VALUES, USUAL_NAME, LensCall, usage
from inif.search.lens_values import lens_value
from inif.search.operands import Operand, as_floats, combine, objects
from inif.search.patterns import compiled, token_matches
from inif.search.prompts import prompt_ends
from inif.search.setting import Setting
from inif.tokens.extra_column import NO_VALUES
from inif.tokens.table import TABLE, distinct

TEXT_METHODS = (
    *("lower", "upper", "strip", "startswith", "endswith"),
    *("isalpha", "isdigit", "islower", "isupper", "isspace"),
)

Value = Callable[[Setting], Operand]


@dataclass(frozen=True)
class Function:
    usage: str
    call: Callable[..., Operand]
    parameters: tuple[type, ...]
    """The type of each literal, or `Operand` for any expression, which is handed over as a `Value`."""
    optional: int = 0
    keywords: tuple[str, ...] = ()
    """`exact=True` says that its name is meant, however much it is like another."""


def _by_entry(corpus: Corpus, labels_of: Callable[[Any], Any]) -> Operand:
    entries = distinct(corpus.codes)
    rank = np.zeros(len(TABLE), np.int32)
    rank[entries] = np.arange(len(entries))
    operand = Operand.total(labels_of(entries), rank[corpus.codes])
    return replace(operand, known=~TABLE.is_ref(entries))


def _role(setting: Setting) -> Operand:
    corpus = setting.corpus
    setting.reads.asked.setdefault("role", set())
    others = (tag.name for sample in corpus.sources for tag in sample.annotations if tag.is_role)
    roles = list(dict.fromkeys([*ROLES, *others]))
    index = np.full(len(corpus), -1)
    for number, role in enumerate(roles):
        index[corpus.tagged(role)] = number
    index[corpus.is_padding] = -1
    return replace(Operand.partial(objects(roles), index), is_typed=True, is_role=True)


def extra(setting: Setting, key: str, exact: bool = False) -> Operand:
    setting.reads.ask("extra", key, exact=exact)
    corpus = setting.corpus
    return Operand.of_column(corpus.columns.extras.get(key, NO_VALUES), len(corpus), named_bounds(key))


def _has(setting: Setting, key: str, exact: bool = False) -> Operand:
    setting.reads.ask("extra", key, exact=exact)
    present = np.zeros(len(setting.corpus), np.bool_)
    present[setting.corpus.columns.extras.get(key, NO_VALUES).positions] = True
    return Operand.total(present)


def _tagged(setting: Setting, name: str, **options: Any) -> Operand:
    return Operand.total(setting.corpus.labelled(setting.reads.label(name, **options)))


def _tag_use(measure: str, setting: Setting, name: str, **options: Any) -> Operand:
    """Whether a sample's chosen tokens have the name, in how many records, or what share of them do."""
    label = setting.reads.label(name, **options)
    unread = setting.reads.once(("coverage", label), lambda: unread_samples(setting.reads.names, label))
    setting.reads.uses_chosen = True
    corpus = setting.corpus
    chosen = next(mask for mask in (setting.chosen, setting.wanted, ~corpus.is_padding) if mask is not None)
    before = np.append(0, np.cumsum(chosen))
    records, starts, ends = corpus.records(label)
    if measure == "share":
        counted = (to_mask(starts, ends, len(corpus)) & chosen).nonzero()[0]
    else:
        reached = before[ends] > before[starts]
        counted = starts[reached][np.diff(records[reached], prepend=-1) != 0]
    totals = np.diff(before[corpus.offsets])
    sums = np.bincount(corpus.owners[counted], minlength=len(totals))
    labels = {"any": sums > 0, "count": sums.astype(np.int64), "share": sums / totals.clip(1)}[measure]
    bounds = FROM_ZERO if measure == "count" else UNIT
    known = (totals > 0) & np.array([id(sample) not in unread for sample in corpus.sources], np.bool_)
    return Operand(labels, known, corpus.owners, is_typed=True, bounds=bounds)


def _matches(setting: Setting, pattern: str) -> Operand:
    return Operand.total(token_matches(setting.corpus.codes, compiled(pattern), setting.deadline))


def _score(setting: Setting, scorer: str, exact: bool = False) -> Operand:
    setting.reads.ask("scorer", scorer, exact=exact)
    return setting.by_sample(
        [
            next((score.value for score in sample.scores if score.scorer == scorer), None)
            for sample in setting.corpus.sources
        ]
    )


def _metadata(setting: Setting, key: str, exact: bool = False) -> Operand:
    setting.reads.ask("metadata key", key, exact=exact)
    return setting.by_sample([getattr(sample, "metadata", {}).get(key) for sample in setting.corpus.sources])


def target(setting: Setting) -> Operand:
    return setting.by_sample([getattr(sample, "target", None) for sample in setting.corpus.sources])


def _neighbour(direction: int, setting: Setting, value: Value, distance: int = 1) -> Operand:
    corpus = setting.corpus
    step = max(-len(corpus), min(direction * distance, len(corpus)))
    positions = np.arange(len(corpus)) + step
    inside = (positions >= corpus.offsets[corpus.owners]) & (positions < corpus.offsets[corpus.owners + 1])
    return value(replace(setting, shift=setting.shift + step)).at(np.where(inside, positions, -1))


def _abs(setting: Setting, value: Value) -> Operand:
    numbers = as_floats(value(setting))
    return replace(combine(abs, [numbers], np.abs), bounds=absolute(numbers.bounds))


def _len(setting: Setting, value: Value) -> Operand:
    return replace(combine(len, [value(setting)]), bounds=FROM_ZERO)


def _lens(name: str, setting: Setting) -> Operand:
    return lens_value(setting, LensCall(KEY, name))


def _naming(usage: str, call: Callable[..., Operand]) -> Function:
    return Function(usage, call, (str,), keywords=("exact",))


def _labelling(usage: str, call: Callable[..., Operand]) -> Function:
    return Function(usage, call, (str,), keywords=("exact", "by", "status"))


NAMES: dict[str, Value] = {
    "token": lambda setting: _by_entry(setting.corpus, lambda entries: objects(TABLE.strings(entries))),
    "id": lambda setting: replace(_by_entry(setting.corpus, TABLE.ids), bounds=FROM_ZERO),
    "position": lambda setting: replace(Operand.total(setting.corpus.positions), bounds=FROM_ZERO),
    "role": _role,
    "ends_prompt": lambda setting: Operand.total(prompt_ends(setting.corpus)),
    f"lens.{DEPTH}": partial(_lens, DEPTH),
}

FUNCTIONS = {
    "extra": _naming('extra("key")', extra),
    "has": _naming('has("key")', _has),
    "tagged": _labelling('tagged("name")', _tagged),
    "matches": Function('matches("regex")', _matches, (str,)),
    "score": _naming('score("scorer")', _score),
    "metadata": _naming('metadata("key")', _metadata),
    "prev": Function("prev(value) or prev(value, 2)", partial(_neighbour, -1), (Operand, int), optional=1),
    "next": Function("next(value) or next(value, 2)", partial(_neighbour, 1), (Operand, int), optional=1),
    "abs": Function("abs(value)", _abs, (Operand,)),
    "len": Function("len(value)", _len, (Operand,)),
    **{
        f"tag.{it}": _labelling(f'tag.{it}("name")', partial(_tag_use, it))
        for it in ("any", "count", "share")
    },
    **{
        f"lens.{name}": Function(usage(USUAL_NAME, name), partial(_lens, name), ())
        for name in LENS_VALUES
        if name != DEPTH
    },
}

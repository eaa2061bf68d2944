"""The answers for the Agreement tab and for "More like this"."""

from typing import Literal, TypedDict

from inif.base.collected import Unit
from inif.editor.protocol.arrays import Int32Array
from inif.editor.protocol.fields import Place


class ExcerptPayload(TypedDict):
    """A unit in its context."""

    place: Place
    id: str
    before: str
    text: str
    after: str


class PairFiguresPayload(TypedDict):
    first: int
    """An index into the authors, as is `second`."""
    second: int
    kappa: float | None
    observed: float
    units: int


class NameFiguresPayload(TypedDict):
    name: str
    alpha: float | None
    units: int


class MeasurementPayload(TypedDict):
    """The figures at one moment. Its arrays have an entry for each disputed unit, settled or not."""

    id: int
    authors: list[str]
    alpha: float | None
    observed: float | None
    units: int
    pairs: list[PairFiguresPayload]
    names: list[NameFiguresPayload]
    notes: list[str]
    samples: Int32Array
    starts: Int32Array
    votes: list[Int32Array]
    """For each author, an index into the labels, or -1 where the unit does not count for them."""


class DisputesPayload(TypedDict):
    measurement: MeasurementPayload | None
    """None if it is the one that the page has."""
    stale: bool
    """Somebody's labels have changed since."""
    labels: list[list[str]]
    """The names of each label. The first label has none."""
    rulings: Int32Array
    """The label that each disputed unit is settled as, or -1."""


class ConfusionTablePayload(TypedDict):
    labels: list[int]
    counts: list[list[int]]
    """By the first author's label, and then the second's."""


class GuessesPayload(TypedDict):
    unit: Unit
    layer: int
    accepted: int
    rejected: int
    rows: list[ExcerptPayload]
    """Undecided units, likeliest first."""
    decisions: list[Literal["labelled", "rejected"] | None]
    """For each of the places that were asked about."""

"""The answer to each of the page's questions."""

from typing import Literal, TypedDict

from inif.editor.protocol import labelling, what_if
from inif.editor.protocol.arrays import FlatRanges, Float32Array, Int32Array
from inif.editor.protocol.grids import OutlinePayload, PredictionPayload, TilePayload
from inif.editor.protocol.parts import HitRowPayload
from inif.editor.protocol.sample_parts import FactPayload, HeatPayload, TokensPayload


class LensShiftPayload(TypedDict):
    """The lens of a few tokens, without and with the interventions. Each tile begins at `start`."""

    start: int
    end: int
    layers: list[int]
    before: TilePayload
    after: TilePayload


class PairingPayload(TypedDict):
    rows: Int32Array
    """The left range and the right range of each row."""
    partners: tuple[Int32Array, Int32Array]
    """For each token of a side, its equal on the other side, or -1."""
    other: TokensPayload


class GroupRowPayload(TypedDict):
    group: str
    layer: int | str | None
    mean: float | None
    low: float | None
    high: float | None
    n_samples: int
    n_tokens: int


class DifferencePayload(TypedDict):
    first: str
    second: str
    layer: int | str | None
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    test: str
    n_first: int
    n_second: int


class GroupsPayload(TypedDict):
    rows: list[GroupRowPayload]
    differences: list[DifferencePayload]
    """Those of one pair of groups, at each layer."""
    notes: list[str]
    sampleSets: list[int]
    """One for each row. Rows with the same number rest on the same samples."""
    code: str


class GraphNodePayload(TypedDict):
    row: int
    """Its row in the adjacency matrix, which no threshold changes."""
    kind: Literal["feature", "error", "token", "logit"]
    layer: int
    position: int
    label: str
    id: str
    value: float | None
    """A feature's activation, or a logit's probability."""
    influence: float
    imported: float | None


class PrunedGraphPayload(TypedDict):
    """Edges are listed by falling influence, and name their ends by index into `nodes`."""

    nodes: list[GraphNodePayload]
    sources: Int32Array
    targets: Int32Array
    weights: Float32Array
    scores: Float32Array
    edgeCount: int
    """More than there are `sources` if the weakest were not sent."""


class ScoreGroupPayload(TypedDict):
    label: str
    keys: Int32Array


class StoredFactPayload(FactPayload):
    key: str | None
    """The key that colours the text by it, if one does."""


class AnswersPayload(TypedDict):
    """By the kind of the question. A command is answered with a note for the user, or with None."""

    rows: list[HitRowPayload]
    count_ticked: int
    containing: Int32Array
    score_groups: list[ScoreGroupPayload]
    dropped: list[FactPayload]
    outline: OutlinePayload
    tile: TilePayload
    values: Float32Array
    prediction: PredictionPayload | None
    pairing: PairingPayload
    groups: GroupsPayload
    disputes: labelling.DisputesPayload
    excerpts: list[labelling.ExcerptPayload]
    confusion: labelling.ConfusionTablePayload
    guesses: labelling.GuessesPayload
    metadata_keys: list[str]
    """Those that split the samples into a few groups."""
    sources: HeatPayload | None
    latents: list[tuple[int, float]]
    """The strongest in a sample, each with its peak."""
    stored: list[StoredFactPayload]
    graph: PrunedGraphPayload | None
    odds: what_if.OddsPayload
    lenses: LensShiftPayload
    patching: what_if.PatchingPayload
    heads: list[int]
    """How many each layer of the model has."""
    script: str
    sentences: FlatRanges
    tallies: list[tuple[int, int]]
    """For each sample, how many of its units the author has labelled, and how many it has."""

"""The grid's questions about a lens or an array by layer, and their answers. NaN was not stored."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

from inif.editor.protocol.arrays import Float32Array, Float64Array, Int32Array, Uint8Array
from inif.editor.protocol.fields import FromPage, Index, Name

Measure = Literal["prob", "entropy", "kl", "rank"]
"""The fields of a tile that hold one number for each cell."""


class AskOutline(FromPage):
    kind: Literal["outline"]
    sample: Index
    name: str = "logit_lens"


class AskTile(FromPage):
    kind: Literal["tile"]
    sample: Index
    name: str = "logit_lens"
    start: Index
    layers: Annotated[list[Index], Field(max_length=10_000)]
    tracked: Name | None = None
    """The key of a tracked token, or `target`, for its ranks in place of the next token's."""


class AskValues(FromPage):
    """A tile of an array: position by position, then head by head, then layer by layer."""

    kind: Literal["values"]
    sample: Index
    name: str
    start: Index


class AskPrediction(FromPage):
    kind: Literal["prediction"]
    sample: Index
    name: str = "logit_lens"
    position: Index


GridQuestion = AskOutline | AskTile | AskValues | AskPrediction


class CandidatePayload(TypedDict):
    key: str
    """Its id where the lens has ids, because many byte tokens decode alike."""
    token: str


class ArrayOutlinePayload(TypedDict):
    low: float
    high: float
    layers: list[str] | None
    """Their names, unless they are numbers."""
    heads: list[str] | None
    onTokens: bool
    """False if it is about the whole sample."""


class OutlinePayload(TypedDict):
    layers: list[int]
    counts: NotRequired[list[int]]
    """How many tokens have each layer."""
    first: int
    last: int
    numbers: NotRequired[ArrayOutlinePayload]
    """Only of an array."""


class TilePayload(TypedDict):
    """Cells of the grid, position by position and then layer by layer."""

    candidates: list[CandidatePayload]
    tops: Int32Array
    """An index into `candidates`, or -1."""
    correct: Uint8Array
    prob: Float32Array
    entropy: Float32Array
    kl: Float32Array
    rank: Float32Array
    odd: list[int]
    """Positions whose value has no shape that we know."""


class PredictionPayload(TypedDict):
    """One token's lens. The arrays go candidate by candidate, the highest peak first."""

    layers: list[int]
    candidates: list[CandidatePayload]
    probs: Float64Array
    ranks: Float64Array
    topK: list[list[int]]
    target: int | None
    """The candidate that is the actual next token."""
    tracked: list[int]
    """The candidates that have a probability and a rank at every layer."""
    sampleTarget: int | None
    """The one among those that begins the sample's own target."""

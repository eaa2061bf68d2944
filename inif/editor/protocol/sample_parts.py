"""The published parts that describe the shown sample. inif/view builds them."""

from typing import Literal, NotRequired, TypedDict

from inif.editor.protocol.arrays import FlatRanges, Float32Array, Int32Array, Uint16Array


class TokensPayload(TypedDict):
    sample: int
    stamp: int
    """Changes whenever the sample's tokens do, so that an edit can say which ones the user saw."""
    length: int
    """More than there are `codes` while only the first screen has arrived."""
    codes: Uint16Array | Int32Array
    strings: list[str]
    ids: Int32Array | list[str]


class SectionPayload(TypedDict):
    start: int
    end: int
    label: str


class FoldPayload(SectionPayload):
    kind: NotRequired[str]


class MessagePayload(SectionPayload):
    generated: bool
    folds: list[FoldPayload]
    note: NotRequired[str]
    failure: NotRequired[str]
    dropped: NotRequired[str]
    """What the chat template left out."""
    text: NotRequired[int]
    """The message's place among the sample's texts."""


class TagPayload(TypedDict):
    name: str
    ranges: FlatRanges
    metadata: str


class SpanPayload(TypedDict):
    key: str
    """The JSON list of its name, author, ranges and `settles`, and then a number if that repeats."""
    name: str
    ranges: FlatRanges
    by: NotRequired[str]
    status: NotRequired[Literal["suggested", "rejected"]]
    settles: NotRequired[bool]
    at: NotRequired[str]
    note: NotRequired[str]
    confidence: NotRequired[str]
    metadata: NotRequired[str]
    """The rest of it, as JSON."""


class AnnotationsPayload(TypedDict):
    tags: list[TagPayload]
    spans: list[SpanPayload]
    template: FlatRanges
    shared: FlatRanges
    padding: NotRequired[FlatRanges]


class HeatPayload(TypedDict):
    key: str
    values: Float32Array
    """NaN where a token has no value. An index into `categories` where there are any."""
    categories: list[str] | None
    low: float
    high: float
    logarithmic: NotRequired[bool]


class LensNotePayload(TypedDict):
    """What the grid can draw of the shown sample. The values are fetched, and hold for one version."""

    version: int
    readable: bool
    names: NotRequired[list[str]]
    """Its lenses."""
    arrays: NotRequired[list[str]]
    """Its columns of numbers by layer."""
    stored: NotRequired[list[str]]
    """Those of either kind that come from the store."""
    targeted: NotRequired[list[str]]
    """The lenses that follow the sample's target."""


class ExtraPayload(TypedDict):
    """Values travel as text, because JSON would spoil NaN and big integers."""

    key: str
    type: Literal["number", "text", "boolean", "json"]
    text: str
    summary: str
    truncated: bool


class InspectedPayload(TypedDict):
    position: int
    extras: list[ExtraPayload]


class FactPayload(TypedDict):
    label: str
    text: str


class FactSectionPayload(TypedDict):
    title: str
    facts: list[FactPayload]


class DetailsPayload(TypedDict):
    id: str
    error: str | None
    brief: list[FactPayload]
    makers: NotRequired[dict[str, str]]
    """For each extra, the model that made it."""
    notices: NotRequired[list[str]]
    """Reasons to doubt that the tokens are what the model saw."""
    sections: list[FactSectionPayload]

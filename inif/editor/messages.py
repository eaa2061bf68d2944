"""All that the browser may say. js/src/state/protocol.ts is the other side of it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, TypeAdapter

Index = Annotated[StrictInt, Field(ge=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1, max_length=1_000)]
Client = Annotated[str, Field(max_length=64)]
ValueType = Literal["number", "text", "boolean", "json"]
Mode = Literal["auto", "text", "regex", "token_regex", "where", "predicate"]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class Query(Message):
    mode: Mode = "text"
    text: str = ""
    everywhere: StrictBool = True
    within: str | None = None


class Place(Message):
    """Ranges of one sample, and the stamp of the tokens that the user saw."""

    sample: Index
    stamp: Index
    ranges: list[tuple[Index, Index]]


class Ticked(Message):
    """The hits of `query` apart from `listed`, or only those. Each is a sample key and a start."""

    query: Query
    sample: Index | None
    """The sample to search, unless the query is for all."""
    search: Index | None
    """The hits that the page showed, of whichever query."""
    only: StrictBool
    listed: list[tuple[Index, Index]]


class Ticks(Message):
    """The ticks among the hits of one search. `listed` is as in `Ticked`."""

    mode: Mode
    text: str
    only: StrictBool
    listed: list[tuple[Index, Index]]


class Tick(Message):
    kind: Literal["tick"]
    ticks: Ticks | None


class Tag(Message):
    kind: Literal["tag"]
    target: Place | Ticked
    name: Name


class Untag(Message):
    kind: Literal["untag"]
    target: Place | Ticked
    names: list[str]


class SetExtra(Message):
    kind: Literal["set_extra"]
    target: Place | Ticked
    key: Name
    type: ValueType
    text: str


class RemoveExtra(Message):
    kind: Literal["remove_extra"]
    target: Place | Ticked
    key: str


class AddSpan(Message):
    kind: Literal["add_span"]
    target: Place
    name: Name


class DeleteSpan(Message):
    kind: Literal["delete_span"]
    sample: Index
    key: str


class RenameTag(Message):
    kind: Literal["rename_tag"]
    sample: Index | None
    name: str
    to: Name


class DeleteTag(Message):
    kind: Literal["delete_tag"]
    sample: Index | None
    name: str


class SetMetadata(Message):
    kind: Literal["set_metadata"]
    sample: Index
    name: str
    text: str


LayerStep = Annotated[StrictInt, Field(ge=1, le=64)]
"""Keep every nth layer from the first on, and the last."""


class ComputeLens(Message):
    """With no ranges, for the whole sample."""

    kind: Literal["compute_lens"]
    target: Place
    every: LayerStep = 1


class Prompt(Message):
    kind: Literal["prompt"]
    text: str
    tokens: Annotated[StrictInt, Field(ge=0, le=512)]
    chat: StrictBool
    every: LayerStep = 1


class Button(Message):
    kind: Literal["undo", "redo", "save"]
    edit: str | None = None


class Show(Message):
    kind: Literal["show"]
    sample: Index
    ranges: list[tuple[Index, Index]]


class Select(Message):
    kind: Literal["select"]
    target: Place
    cursor: Index | None


class Color(Message):
    kind: Literal["color"]
    key: str | None
    shared: StrictBool | None = None


class Hide(Message):
    kind: Literal["hide"]
    names: list[str]


class Find(Message):
    kind: Literal["search"]
    query: Query


class Rows(Message):
    kind: Literal["rows"]
    search: Index
    start: Index
    stop: Index


class Containing(Message):
    kind: Literal["containing"]
    text: str


class Dropped(Message):
    kind: Literal["dropped"]
    sample: Index
    text: Index


class LensOutline(Message):
    kind: Literal["outline"]
    sample: Index


class LensTile(Message):
    kind: Literal["tile"]
    sample: Index
    start: Index
    layers: Annotated[list[Index], Field(max_length=10_000)]


class Prediction(Message):
    kind: Literal["prediction"]
    sample: Index
    position: Index


class Pairing(Message):
    kind: Literal["pairing"]
    sample: Index
    other: Index
    width: Index
    most: Index


class CountTicked(Message):
    kind: Literal["count_ticked"]
    target: Ticked


class ScoreGroups(Message):
    kind: Literal["score_groups"]


class Groups(Message):
    """The arguments of `inif.analysis.compare`."""

    kind: Literal["groups"]
    value: Name
    tags: list[str] | None
    score: str | None
    verdict: StrictBool
    within: str | None
    predicting: StrictBool


class Sources(Message):
    """`key` names a slice of the store, as for a heat map."""

    kind: Literal["sources"]
    sample: Index
    key: str
    position: Index


class Latents(Message):
    kind: Literal["latents"]
    sample: Index
    key: str


class Stored(Message):
    kind: Literal["stored"]
    sample: Index
    key: str | None
    position: Index


class Graph(Message):
    kind: Literal["graph"]
    sample: Index
    threshold: Annotated[float, Field(ge=0, le=1)]


class Script(Message):
    kind: Literal["script"]


class Request(Message):
    """`body` is checked apart, so that a bad one still uses up its number and gets an answer."""

    type: Literal["request"]
    client: Client
    seq: Annotated[Index, Field(ge=1)]
    body: object


class Ping(Message):
    type: Literal["ping"]
    client: Client
    sent: Index


class Resend(Message):
    type: Literal["resend"]
    client: Client


TokenEdit = Tag | Untag | SetExtra | RemoveExtra | AddSpan
Edit = TokenEdit | DeleteSpan | RenameTag | DeleteTag | SetMetadata
Navigation = Show | Select | Color | Hide | Find | Tick
Run = ComputeLens | Prompt
LensQuestion = LensOutline | LensTile | Prediction
SliceQuestion = Sources | Latents | Stored
ListQuestion = Rows | CountTicked | Containing | ScoreGroups
Question = ListQuestion | Dropped | LensQuestion | SliceQuestion | Graph | Pairing | Groups | Script
Body = Edit | Run | Button | Navigation | Question
Envelope = Request | Ping | Resend

BODY: TypeAdapter[Body] = TypeAdapter(Annotated[Body, Field(discriminator="kind")])
ENVELOPE: TypeAdapter[Envelope] = TypeAdapter(Annotated[Envelope, Field(discriminator="type")])

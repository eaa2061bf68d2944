"""The commands that a page sends, and the envelopes of all requests. Every position is an expanded one."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt, TypeAdapter

from inif.editor.protocol.fields import FromPage, Index, Mode, Name, Place, Query, Ticked
from inif.editor.protocol.questions import Question
from inif.editor.protocol.sample_edits import ListEdit
from inif.editor.protocol.what_if import WhatIfEdit

Client = Annotated[str, Field(max_length=64)]
ValueType = Literal["number", "text", "boolean", "json"]
SaveAnswer = Literal["replace", "copy", "cancel"]
Target = Place | Ticked


class Ticks(FromPage):
    """The ticks among the hits of one search. `listed` is as in `Ticked`."""

    mode: Mode
    text: str
    only: StrictBool
    listed: list[tuple[Index, Index]]


class Tick(FromPage):
    kind: Literal["tick"]
    ticks: Ticks | None


class AddTag(FromPage):
    kind: Literal["tag"]
    target: Target
    name: Name


class Untag(FromPage):
    kind: Literal["untag"]
    target: Target
    names: list[str]


class SetExtra(FromPage):
    kind: Literal["set_extra"]
    target: Target
    key: Name
    type: ValueType
    text: str


class RemoveExtra(FromPage):
    kind: Literal["remove_extra"]
    target: Target
    key: str


class AddSpan(FromPage):
    kind: Literal["add_span"]
    target: Place
    name: Name


class DeleteSpan(FromPage):
    kind: Literal["delete_span"]
    sample: Index
    key: str


class SetLabel(FromPage):
    """Gives the tokens the author's own span, in place of those of the author's that it excludes."""

    kind: Literal["label"]
    target: Place
    name: Name
    status: Literal["labelled", "rejected"] = "labelled"
    source: Literal["suggest"] | None = None


class Unlabel(FromPage):
    """Takes the author's own labels off the tokens."""

    kind: Literal["unlabel"]
    target: Place


class EditSpan(FromPage):
    """What is left out stays as it is."""

    kind: Literal["edit_span"]
    sample: Index
    key: str
    name: Name | None = None
    target: Place | None = None
    note: str | None = None
    metadata: str | None = None
    """A JSON object of all but the author, the time and the note."""


class Finish(FromPage):
    kind: Literal["finish"]
    sample: Index
    finished: StrictBool


class Settle(FromPage):
    """Decides a disputed unit, in place of the author's earlier decision. Every label stays as it is."""

    kind: Literal["settle"]
    target: Place
    names: Annotated[list[Name], Field(max_length=100)] | None
    """Empty for no label. None opens the dispute again."""
    disputed: Name
    """A name that the unit was given. No label is recorded as a rejection of it."""


class RenameTag(FromPage):
    kind: Literal["rename_tag"]
    sample: Index | None
    name: str
    to: Name


class DeleteTag(FromPage):
    kind: Literal["delete_tag"]
    sample: Index | None
    name: str


class SetMetadata(FromPage):
    kind: Literal["set_metadata"]
    sample: Index
    name: str
    text: str


LayerStep = Annotated[StrictInt, Field(ge=1, le=64)]
"""Keep every nth layer from the first on, and the last."""


class ComputeLens(FromPage):
    """With no ranges, for the whole sample."""

    kind: Literal["compute_lens"]
    target: Place
    every: LayerStep = 1


class Track(FromPage):
    """Follow a word at every token of the target's sample that has this lens."""

    kind: Literal["track"]
    target: Place
    name: Name
    word: Name


class Prompt(FromPage):
    kind: Literal["prompt"]
    text: str
    tokens: Annotated[StrictInt, Field(ge=0, le=512)]
    chat: StrictBool
    every: LayerStep = 1


class Undo(FromPage):
    """Does nothing unless `edit` is the latest one, so it cannot take back another in its place."""

    kind: Literal["undo"]
    edit: str


class Redo(FromPage):
    kind: Literal["redo"]
    edit: str


class Save(FromPage):
    kind: Literal["save"]
    answer: SaveAnswer | None = None
    """To the question whether to replace the file."""


class Discard(FromPage):
    kind: Literal["discard"]


class KeepRestored(FromPage):
    kind: Literal["keep_restored"]


class SettleJournal(FromPage):
    """What to do with one of the journals that were reported as kept."""

    kind: Literal["settle_journal"]
    name: str
    action: Literal["apply", "delete", "hide"]


class Show(FromPage):
    kind: Literal["show"]
    sample: Index
    ranges: list[tuple[Index, Index]]


class Select(FromPage):
    kind: Literal["select"]
    target: Place
    cursor: Index | None


class Color(FromPage):
    kind: Literal["color"]
    key: str | None
    shared: StrictBool | None = None


class Hide(FromPage):
    kind: Literal["hide"]
    names: list[str]


class Find(FromPage):
    kind: Literal["search"]
    query: Query


class Request(FromPage):
    """`body` is checked apart, so that a bad one still uses up its number and gets an answer."""

    type: Literal["request"]
    client: Client
    seq: Annotated[Index, Field(ge=1)]
    body: object


class Ping(FromPage):
    type: Literal["ping"]
    client: Client
    sent: Index


class Stop(FromPage):
    """Stops the running jobs. It is no request, because those wait for them."""

    type: Literal["stop"]
    client: Client


class Resend(FromPage):
    type: Literal["resend"]
    client: Client


TokenEdit = AddTag | Untag | SetExtra | RemoveExtra | AddSpan
SpanEdit = SetLabel | Unlabel | EditSpan | DeleteSpan | Finish | Settle
DirectEdit = TokenEdit | SpanEdit | RenameTag | DeleteTag | SetMetadata | ListEdit
ModelEdit = ComputeLens | Track | Prompt
AnyEdit = DirectEdit | ModelEdit | WhatIfEdit | Undo | Redo
FileCommand = Save | Discard | KeepRestored | SettleJournal
Navigation = Show | Select | Color | Hide | Find | Tick
Command = AnyEdit | FileCommand | Navigation
Body = Command | Question
Envelope = Request | Ping | Resend | Stop

BODY: TypeAdapter[Body] = TypeAdapter(Annotated[Body, Field(discriminator="kind")])
ENVELOPE: TypeAdapter[Envelope] = TypeAdapter(Annotated[Envelope, Field(discriminator="type")])

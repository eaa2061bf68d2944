"""What a page may ask. No question changes the document or the view."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from inif.base.collected import Unit
from inif.editor.protocol.fields import FromPage, Index, Name, Place, Ticked
from inif.editor.protocol.grids import GridQuestion
from inif.editor.protocol.what_if import WhatIfQuestion


class AskRows(FromPage):
    kind: Literal["rows"]
    search: Index
    start: Index
    stop: Index


class AskContaining(FromPage):
    kind: Literal["containing"]
    text: str


class AskDropped(FromPage):
    kind: Literal["dropped"]
    sample: Index
    text: Index


class AskPairing(FromPage):
    kind: Literal["pairing"]
    sample: Index
    other: Index
    width: Index
    most: Index


class AskTickedCount(FromPage):
    kind: Literal["count_ticked"]
    target: Ticked


class AskScoreGroups(FromPage):
    kind: Literal["score_groups"]


class AskMetadataKeys(FromPage):
    kind: Literal["metadata_keys"]


class AskGroups(FromPage):
    """The arguments of `inif.analysis.compare`."""

    kind: Literal["groups"]
    value: Name
    tags: list[str] | None
    score: str | None
    verdict: StrictBool
    metadata: str | None = None
    authors: StrictBool = False
    within: str | None
    by: str | None = None
    predicting: StrictBool
    pair: tuple[str, str] | None = None
    """The groups whose difference is tested. By default, the first two."""


class AskSources(FromPage):
    """`key` names a slice of the store, as for a heat map."""

    kind: Literal["sources"]
    sample: Index
    key: str
    position: Index


class AskLatents(FromPage):
    kind: Literal["latents"]
    sample: Index
    key: str


class AskStored(FromPage):
    kind: Literal["stored"]
    sample: Index
    key: str | None
    position: Index


class AskGraph(FromPage):
    kind: Literal["graph"]
    sample: Index
    threshold: Annotated[float, Field(ge=0, le=1)]


class AskSentences(FromPage):
    kind: Literal["sentences"]
    sample: Index


class AskTallies(FromPage):
    kind: Literal["tallies"]
    samples: Annotated[list[Index], Field(max_length=100)]


class AskDisputes(FromPage):
    kind: Literal["disputes"]
    unit: Unit
    within: str | None
    known: Index | None
    """The measurement that the page has."""
    update: StrictBool
    """Measure again if a label has changed, even in a large document."""


class AskExcerpts(FromPage):
    kind: Literal["excerpts"]
    measurement: Index
    rows: Annotated[list[Index], Field(max_length=200)]


class AskConfusion(FromPage):
    kind: Literal["confusion"]
    measurement: Index
    first: Index
    second: Index


class AskGuesses(FromPage):
    kind: Literal["guesses"]
    name: Name
    unit: Unit | None
    """None for the one that is most like the examples."""
    within: str | None
    everybody: StrictBool
    """Learn from others' spans too."""
    listed: list[Place]
    """The guesses that stay in the page's list."""


class AskScript(FromPage):
    kind: Literal["script"]


SliceQuestion = AskSources | AskLatents | AskStored
ListQuestion = (
    AskRows | AskTickedCount | AskContaining | AskScoreGroups | AskMetadataKeys | AskTallies | AskSentences
)
AgreementQuestion = AskDisputes | AskExcerpts | AskConfusion
AnalysisQuestion = GridQuestion | SliceQuestion | AgreementQuestion | AskGraph | AskGroups | AskGuesses
Question = ListQuestion | AnalysisQuestion | AskDropped | AskPairing | AskScript | WhatIfQuestion

"""The parts of an explorer that Python publishes, and sends again whenever they change."""

from typing import Literal, NotRequired, TypedDict

from inif.base.collected import Unit
from inif.editor.protocol import sample_parts
from inif.editor.protocol.arrays import FlatRanges, Float32Array, Int32Array, Uint8Array
from inif.editor.protocol.fields import Mode, Query
from inif.editor.protocol.requests import Ticks
from inif.editor.protocol.what_if import ExperimentPayload
from inif.view.coloring import ParsedColor


class AxisPayload(TypedDict):
    name: str
    labels: list[str | int] | None
    """None where there are too many to list, or where samples differ."""
    size: int | None
    summaries: list[str]
    initial: str | int


class StoredViewPayload(TypedDict):
    name: str
    reference: str
    """How an expression names it."""
    description: str
    pairs: bool
    """It has a value for each pair of tokens."""
    latents: bool
    predictsNext: bool
    axes: list[AxisPayload]


class StoreNotePayload(TypedDict):
    views: list[StoredViewPayload]
    lens: bool
    graphs: bool
    model: NotRequired[str | None]


class CollectedPayload(TypedDict):
    unit: Unit
    within: str | None


class OptionsPayload(TypedDict):
    height: int
    readOnly: bool
    labels: list[str]
    predicates: list[str]
    whereNames: list[str]
    model: str | None
    canPrompt: bool
    canGuess: NotRequired[bool]
    """There is a model, or a store of hidden states."""
    saveName: str | None
    by: NotRequired[str | None]
    """The author of the spans that are made here."""
    collected: NotRequired[CollectedPayload]
    """What agreement is first measured by."""
    store: NotRequired[StoreNotePayload | None]
    """What there is beside the document."""
    exported: NotRequired[bool]
    """An exported page, where whatever needs a kernel is not offered."""
    compact: NotRequired[bool]
    """The side panels start folded away at any width."""


class SampleTablePayload(TypedDict):
    """One column for each field. Ids may repeat, so a sample is known by its key."""

    total: int
    keys: Int32Array
    ids: list[str]
    previews: list[str]
    lengths: Int32Array
    verdicts: Uint8Array
    scores: Float32Array
    origins: NotRequired[Int32Array]
    """The row of the sample that each is a branch of, or -1. Left out if there is no branch."""


class CatalogTagPayload(TypedDict):
    name: str
    count: int
    samples: Int32Array


class CatalogExtraPayload(TypedDict):
    key: str
    scalar: bool


class CatalogPayload(TypedDict):
    tags: list[CatalogTagPayload]
    annotations: list[str]
    extras: list[CatalogExtraPayload]
    scorers: list[str]
    spans: NotRequired[list[str]]
    authors: NotRequired[list[str]]
    """Of labels. Suggestions, rejections and settlements are none."""
    protected: NotRequired[list[str]]
    """Chat roles and padding, which no edit from the page may change."""


class HitRowPayload(TypedDict):
    sample: int
    id: str
    start: int
    end: int
    before: str
    match: str
    after: str
    together: int
    """How many hits start in this token. They are ticked together."""


class MeantQueryPayload(TypedDict):
    mode: Mode
    text: str


class QueryErrorPayload(TypedDict):
    message: str
    offset: int | None


class HitsPayload(TypedDict):
    search: int
    query: Query
    meant: NotRequired[MeantQueryPayload]
    """What the query stands for, if its mode is `auto`."""
    why: NotRequired[str | None]
    """Why a name found nothing."""
    error: QueryErrorPayload | None
    count: int
    sampleCount: int
    perSample: Int32Array
    here: FlatRanges
    """The hits in the shown sample."""
    earlier: int
    """How many come before those."""
    rows: list[HitRowPayload]


class ListedEditPayload(TypedDict):
    id: str
    text: str
    by: NotRequired[str | None]


class RenamePayload(TypedDict):
    name: str
    to: str
    sample: int | None


class HistoryPayload(TypedDict):
    skipped: int
    """How many older edits are not listed."""
    done: list[ListedEditPayload]
    undone: list[ListedEditPayload]
    renames: list[RenamePayload]
    """The renamings among all that are done, so that a label can keep its key and colour."""
    unsaved: int


class KeptJournalPayload(TypedDict):
    """A journal beside the file whose edits are not in this document."""

    name: str
    state: Literal["unfit", "unreadable", "open", "reopened"]
    """`open`: another editor is writing it. `reopened`: a later document has taken over the file `name`."""
    edits: int
    reason: str


class SaveConflictPayload(TypedDict):
    reason: str
    copyName: str


class SavingPayload(TypedDict):
    name: str | None
    """Of the file that the document came from or goes to."""
    saved: bool | None
    """Whether that file holds the document as it is now. None if that is not known."""
    pythonChanged: bool
    restored: int
    journalError: str | None
    kept: list[KeptJournalPayload]
    conflict: SaveConflictPayload | None


class CodePayload(TypedDict):
    name: str
    definition: str
    key: str | None
    color: str | None
    group: str | None
    """Names of one group exclude each other."""


class ReviewPayload(TypedDict):
    unit: Unit
    within: str | None
    units: FlatRanges
    """Those of the shown sample. Neighbours may touch."""
    finished: Int32Array
    """The samples that the author has finished."""
    elsewhere: dict[str, int]
    """How often the author has given each name in the other samples."""
    version: int
    """Changes whenever the tallies of the other samples may have."""


class ViewPayload(TypedDict):
    sample: int | None
    selection: list[tuple[int, int]]
    cursor: int | None
    colorBy: str | None
    sharedScale: bool
    query: Query
    ticks: Ticks | None
    hidden: list[str]
    revision: int


class StatusPayload(TypedDict):
    version: int
    handled: dict[str, int]
    """For each page, the last request whose effect these parts include."""
    view: ViewPayload


class SnapshotPayload(TypedDict):
    """All parts by name. A widget has a trait for each."""

    options: OptionsPayload
    samples: SampleTablePayload
    catalog: CatalogPayload
    tokens: sample_parts.TokensPayload | None
    messages: list[sample_parts.MessagePayload]
    annotations: sample_parts.AnnotationsPayload
    heat: sample_parts.HeatPayload | None
    coloring: ParsedColor | None
    lens: sample_parts.LensNotePayload | None
    details: sample_parts.DetailsPayload | None
    inspected: sample_parts.InspectedPayload | None
    hits: HitsPayload | None
    history: HistoryPayload
    saving: NotRequired[SavingPayload]
    codebook: NotRequired[list[CodePayload]]
    review: NotRequired[ReviewPayload | None]
    sentences: NotRequired[FlatRanges | None]
    """None for a long sample, whose sentences are asked for when they are needed."""
    experiment: NotRequired[ExperimentPayload | None]
    """None without a model, and in a read-only view."""
    status: StatusPayload

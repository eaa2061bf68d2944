"""The requests, the part and the answers of the what-if controls. The page never names a model or a path."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field, StrictBool

from inif.editor.protocol.arrays import Float32Array
from inif.editor.protocol.fields import FromPage, Index, Name, Place

Scale = Annotated[float, Field(ge=-1e9, le=1e9)]
WINDOW = 16
"""The most tokens whose lens is compared at once."""


class Direction(FromPage):
    """A tag's difference of means, from the model or the store, or a vector of the given model."""

    source: Literal["model", "store", "given"]
    name: Name
    """The tag, or the digest of the given intervention."""
    index: Index = 0
    """Of the given intervention."""
    against: Name | None = None
    """The tag of the tokens that it is set against, if those are not all the others."""


class WhatIfRecipe(FromPage):
    """What an intervention does. `given` stands for one that the explorer's model came with."""

    action: Literal["ablate", "steer", "patch", "given"]
    layer: Index = 0
    part: Literal["output", "attention", "mlp"] = "output"
    head: Index | None = None
    tag: Name | None = None
    """Where it acts, if not at chosen tokens or at all of them."""
    mean: Literal["sample", "document"] | None = None
    direction: Direction | None = None
    scale: Scale = 1


class WhatIfSetting(WhatIfRecipe):
    """An entry in a sample's list of interventions, as its metadata holds it."""

    id: Name
    on: StrictBool = True
    ranges: list[tuple[Index, Index]] = Field(default_factory=list)
    checksum: Index = 0
    """Of the tokens up to the end of the ranges, by which it is noticed that they have moved."""


class AddIntervention(FromPage):
    """With no ranges, it acts at its tag or else everywhere. A patch takes the place of the last one."""

    kind: Literal["add_intervention"]
    target: Place
    recipe: WhatIfRecipe


class AdjustIntervention(FromPage):
    kind: Literal["adjust_intervention"]
    sample: Index
    id: Name
    on: StrictBool
    scale: Scale | None = None


class RemoveIntervention(FromPage):
    kind: Literal["remove_intervention"]
    sample: Index
    id: Name


class SetPair(FromPage):
    """A token is its text or its id. Without an answer, the model's predictions suggest both."""

    kind: Literal["set_pair"]
    sample: Index
    clean: Index
    answer: Name | Index | None
    against: Name | Index | None


class ColorByPatching(FromPage):
    kind: Literal["color_by_patching"]
    sample: Index
    layer: Index


class AddBranch(FromPage):
    """Continues after the last token of `target` with `token`, which is a text or an id."""

    kind: Literal["branch"]
    target: Place
    token: Name | Index
    intervened: StrictBool


class SliderDraft(FromPage):
    """Where a slider is while it is dragged."""

    id: Name
    scale: Scale


class AskOdds(FromPage):
    kind: Literal["odds"]
    sample: Index
    position: Index | None
    """By default, where the interventions' effect is most likely of interest."""
    draft: SliderDraft | None


class AskLenses(FromPage):
    kind: Literal["lenses"]
    sample: Index
    start: Index
    count: Annotated[Index, Field(ge=1, le=WINDOW)]
    draft: SliderDraft | None


class AskPatching(FromPage):
    kind: Literal["patching"]
    sample: Index


class AskHeads(FromPage):
    kind: Literal["heads"]


ListChange = AddIntervention | AdjustIntervention | RemoveIntervention
WhatIfEdit = ListChange | SetPair | ColorByPatching | AddBranch
WhatIfQuestion = AskOdds | AskLenses | AskPatching | AskHeads


class ListedInterventionPayload(TypedDict):
    setting: WhatIfSetting
    label: str
    where: str
    scalable: bool


class PatchedPairPayload(TypedDict):
    clean: int | None
    """None if that sample has gone."""
    answer: str | int
    against: str | int | None
    version: int
    """Changes whenever the tokens of either sample may have."""


class ExperimentPayload(TypedDict):
    """What is set up for the shown sample."""

    interventions: list[ListedInterventionPayload]
    pair: PatchedPairPayload | None
    storedStates: bool


class ChancePayload(TypedDict):
    id: int
    token: str
    before: float
    after: float


class ShiftPayload(TypedDict):
    name: str
    before: float
    after: float


class OddsPayload(TypedDict):
    position: int
    chances: list[ChancePayload]
    metric: ShiftPayload | None
    """What the sample's patching measures, at its last token."""


class PatchingPayload(TypedDict):
    """The grids go column by column, and in each layer by layer. NaN is a cell without a value."""

    layers: int
    byToken: Float32Array
    byHead: Float32Array
    cleanTokens: list[str]
    metric: ShiftPayload
    """From the corrupted run to the clean one."""

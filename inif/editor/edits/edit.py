"""An edit as data. It refers to no live object, so undo, scripts and the journal all read this one form."""

import secrets
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from inif.base.ranges import Range
from inif.editor.edits.changes import Change
from inif.editor.sample_index import SampleKey

_UNDO_MARK = "~"


class EditData(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The names of the subclasses' fields are part of the journal's format."""


class Fingerprint(EditData, frozen=True, array_like=True):
    """Checksums of tokens that are the same in every process."""

    touched: int
    """From the first token that the changes touch to the last."""
    context: int
    """Also of those around them, and of the sample's length."""


class SampleEdit(EditData, frozen=True):
    sample: SampleKey
    tokens: Fingerprint
    changes: list[Change]


class FindCall(EditData, frozen=True):
    """A search, and which of its hits were ticked."""

    mode: Literal["text", "regex", "token_regex", "where"]
    text: str
    within: str | None = None
    only: list[int] | None = None
    without: list[int] = []
    store: str | None = None
    """The path of the store that it reads. It is empty for a store that has none."""
    by: str | None = None


class VerbCall(EditData, frozen=True, tag=True):
    """A method of the document, of one sample, or of the hits that `find` gives for either."""

    verb: Literal["tag", "untag", "set_extra", "remove_extra", "rename_annotation", "remove_annotation"]
    arguments: str
    """A JSON list."""
    sample: SampleKey | None = None
    find: FindCall | None = None


class ModelCall(EditData, frozen=True, tag=True):
    """A lens for a sample or some of its tokens, or else a new sample for a prompt."""

    model: str | None
    """None for a model that was given as an object, whose weights its name might not load."""
    options: dict[
        Literal["name", "logprob_name", "top_k", "max_new_tokens", "chat", "sample_id"], str | int | bool
    ]
    layers: tuple[int, int, int] | None = None
    """The arguments of a range."""
    sample: SampleKey | None = None
    ranges: list[Range] = []
    prompt: str = ""
    kept: list[int] = []
    """The layers one by one, in place of `layers`."""
    lens: int | None = None
    """Which of the fitted lenses that the explorer was given."""
    track: list[int] = []
    track_target: bool = False


class WhatIfCall(EditData, frozen=True, tag=True):
    """What the what-if controls have computed. A script has it after the edit's own changes."""

    step: Literal["read", "patch", "branch"]
    model: str | None
    sample: SampleKey
    settings: str
    """A JSON list of the interventions that are on."""
    options: str
    """A JSON object."""
    clean: SampleKey | None = None
    store: str | None = None
    """As in `FindCall`."""


Call = VerbCall | ModelCall | WhatIfCall


class Edit(EditData, frozen=True):
    kind: str
    name: str
    """Of the tag, extra, span or sample."""
    description: str
    calls: list[Call] = []
    """A shorter way to repeat it than change by change. None of it is code, and only a script reads it."""
    samples: list[SampleEdit] = []
    by: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def opposite_id(self) -> str:
        """The id of the edit that takes this one back."""
        return self.id[1:] if self.id.startswith(_UNDO_MARK) else _UNDO_MARK + self.id

    def as_undo(self) -> "Edit":
        """The changes that have undone an edit, under a heading of their own."""
        return replace(
            self, id=self.opposite_id, kind="undo", description=f"Undo: {self.description}", calls=[]
        )

"""The requests that change the list of samples."""

from typing import Literal

from inif.editor.protocol.fields import FromPage, Index, Name


class RenameSample(FromPage):
    kind: Literal["rename_sample"]
    sample: Index
    to: Name


class MoveSample(FromPage):
    """Puts it next to another sample, which is right even if the list has changed since."""

    kind: Literal["move_sample"]
    sample: Index
    side: Literal["before", "after"]
    other: Index


class DeleteSample(FromPage):
    kind: Literal["delete_sample"]
    sample: Index


ListEdit = RenameSample | MoveSample | DeleteSample

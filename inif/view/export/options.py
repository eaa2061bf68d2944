"""What an export is asked to hold, and how it is to look."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from inif.base.collected import Unit
from inif.view.wire import Payload


class Lesson(TypedDict, total=False):
    """What a page holds beside its document. `save_html` describes each."""

    notes: Mapping[Any, str] | None
    columns: Iterable[str] | None
    store: Any
    graph: Any
    charts: Mapping[str, Any] | None
    agreement: Any
    collect: bool
    unit: Unit | None
    within: str | None


@dataclass(frozen=True)
class Look:
    compact: bool
    title: str | None
    tokenizer: Any
    color_by: str | None
    lesson: Lesson = field(default_factory=Lesson)
    file_name: str = ""
    """It tells apart the work on two pages that are otherwise alike."""
    opening: Payload | None = None
    """The fields of the view that the page starts with, where they are not the usual ones."""

    def __post_init__(self) -> None:
        if unknown := self.lesson.keys() - Lesson.__optional_keys__:
            raise TypeError(f"an export has no argument {min(unknown)!r}")

    @property
    def collects(self) -> bool:
        return bool(self.lesson.get("collect"))

    @property
    def is_lesson(self) -> bool:
        return any(given is not None and given is not False for given in self.lesson.values())

"""What every change can do."""

from typing import Self

import msgspec

from inif import Sample
from inif.base.ranges import Range


class BaseChange(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag=True):
    """The name of each subclass and those of its fields are part of the journal's format."""

    def covered(self) -> list[Range]:
        """The tokens that it touches."""
        return []

    def apply(self, sample: Sample, samples: list[Sample]) -> Self | None:
        """Change `sample`, one of the document's `samples`. Returns just what it did, or None for nothing."""
        raise NotImplementedError

    def inverted(self) -> "BaseChange":
        """The change that takes back one that `apply` has returned."""
        raise NotImplementedError

    def finds_its_object(self, sample: Sample) -> bool:
        """Whether what it removes or replaces is there. If not, replaying it would silently do less."""
        return True

    def code(self, sample: str) -> list[str]:
        """The lines of a script that repeat it on the expression `sample`."""
        raise NotImplementedError

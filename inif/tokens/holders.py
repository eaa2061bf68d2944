"""What a live token remembers of the lists that hold it.

Slices hand tokens from one list to another. A ref must then keep its meaning, and a write by position
in one list must not show in the other. The memory sits in the slot that pydantic keeps for private
attributes, and one dict serves all the tokens that a list hands out.
"""

import weakref
from collections.abc import Iterable
from typing import Any, cast

from inif.base.model import InifModel, set_private


class Holders(dict[str, Any]):
    """Weak references to `lists`, and the `scope` in which a ref was first looked up.

    Until a copy of a token enters a list, it also has its `original`, whose tags it can then take over.
    """

    __slots__ = ()

    @classmethod
    def of(cls, lists: Iterable[object], scope: object) -> "Holders":
        return cls(lists=tuple({id(it): weakref.ref(it) for it in lists}.values()), scope=scope)

    def living(self) -> list[Any]:
        return [held for reference in self["lists"] if (held := reference()) is not None]


def holders_of(token: InifModel) -> Holders | None:
    return cast("Holders | None", token.__pydantic_private__)


def original_of(token: InifModel) -> InifModel:
    original: InifModel = (token.__pydantic_private__ or {}).get("original", token)
    return original


def add_holder(tokens: Iterable[InifModel], new: Holders) -> None:
    """Note that a list holds these tokens. Only those that it alone holds, once, keep `new` itself."""
    joint: dict[int, tuple[Holders, Holders]] = {}
    for token in tokens:
        if (old := holders_of(token)) is None or not (old["lists"] or token.__dict__["id"] is None):
            set_private(token, new)
            continue
        if id(old) not in joint:
            # The old one is kept, so that no other dict can take its id.
            joint[id(old)] = old, Holders.of(old.living() + new.living(), old["scope"] or new["scope"])
        set_private(token, joint[id(old)][1])

"""What a live token remembers of the lists that hold it.

Slices hand tokens from one list to another. A ref must then keep its meaning, and a write by position
in one list must not show in the other. The memory sits in the slot that pydantic keeps for private
attributes, and one dict serves all the tokens that a list hands out.
"""

import weakref
from typing import Any, TypedDict, cast

from inif.base.model import set_private
from inif.tokens.sequence_lookup import Scope
from inif.tokens.token import TokenOrSeqRef


class Home(TypedDict):
    holders: tuple[weakref.ref[Any], ...]
    scope: Scope[Any] | None


def new_home(holder: object, scope: Scope[Any] | None) -> Home:
    return Home(holders=(weakref.ref(holder),), scope=scope)


def home_of(token: TokenOrSeqRef) -> Home | None:
    return cast("Home | None", token.__pydantic_private__)


def move_in(tokens: list[TokenOrSeqRef], home: Home) -> None:
    """Note that a list holds these tokens. Only those that it alone holds, once, keep `home` itself."""
    joint: dict[int, tuple[Home, Home]] = {}
    for token in tokens:
        if (old := home_of(token)) is None:
            set_private(token, home)
            continue
        if id(old) not in joint:
            holders = {
                id(held): ref for ref in old["holders"] + home["holders"] if (held := ref()) is not None
            }
            # The old one is kept, so that no other dict can take its id.
            joint[id(old)] = old, Home(holders=tuple(holders.values()), scope=old["scope"] or home["scope"])
        set_private(token, joint[id(old)][1])

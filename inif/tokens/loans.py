"""Token objects that are handed out for a moment, and forgotten again if they were only read."""

from itertools import chain
from operator import attrgetter, is_
from typing import Any

import numpy as np

from inif.base.ranges import Ints, Mask
from inif.base.references import other_references, parts_are_held
from inif.tokens.extra_column import Unparsed
from inif.tokens.token import TokenOrSeqRef

_extras_of = attrgetter("_extras")


class Loan:
    """New objects for the tokens at `positions`, made from `rows` of a list that had seen `edits` edits."""

    def __init__(self, tokens: list[TokenOrSeqRef], positions: Ints, rows: Ints, edits: int) -> None:
        self.tokens = tokens
        self.positions = positions
        self.rows = rows
        self.edits = edits
        self._extras = list(map(dict.copy, map(_extras_of, tokens)))

    def still_needed(self) -> Mask:
        """Which tokens were changed, or are held by anybody. The list must have let go of them."""
        extras = list(map(_extras_of, self.tokens))
        needed: Mask = (other_references(self.tokens) > 0) | (other_references(extras) > 1)
        if not _identical(extras, self._extras):
            needed |= np.fromiter(map(_is_in_use, extras, self._extras), np.bool_, len(extras))
        return needed


def are_in_use(tokens: list[TokenOrSeqRef]) -> bool:
    """Whether any code has one of these tokens, or a list or dict of one, other than through this list."""
    extras = list(map(_extras_of, tokens))
    is_held = other_references(tokens).any() or (other_references(extras) > 1).any()
    return bool(is_held) or parts_are_held(extras, ignoring=[Unparsed])


def _identical(left: list[dict[str, Any]], right: list[dict[str, Any]]) -> bool:
    values = (chain.from_iterable(map(dict.values, side)) for side in (left, right))
    return all(map(is_, *values)) and left == right


def _is_in_use(extras: dict[str, Any], before: dict[str, Any]) -> bool:
    if extras.keys() != before.keys():
        return True
    for key, old in before.items():
        if extras[key] is not old and not (type(old) is Unparsed and old.is_still(extras[key])):
            return True
    return parts_are_held([extras], ignoring=[Unparsed])

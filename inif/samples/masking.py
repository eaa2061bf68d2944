"""Keeping what was deleted or masked in the tokens out of their ids and out of a model's predictions."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from inif.base.ranges import Ints, Mask
from inif.base.values import loads
from inif.lens import lens
from inif.tokens import diff
from inif.tokens.columns import Columns
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.table import TABLE, UNKNOWN_ID, Codes

PREDICTIONS = ("logprob", "top_logprobs", lens.KEY)
REMOVED = "[removed]"

_BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")
_MARKER = re.compile(r"<.+>|\[.+\]")


def is_mask(old: str, new: str) -> bool:
    """Whether a new string hides the old one, and does not just spell it otherwise, as ` the` does `Ġthe`."""
    if old.isspace() or _BYTE_PIECE.fullmatch(old) or "�" in new:
        return False
    old, new = _word(old), _word(new)
    if len(old) > 1 and old in new:
        return False
    # Raw pieces write bytes as the letters from ¡ to Ń.
    letters = {it for it in old if it.isalnum() and not "¡" <= it <= "ń"}
    return not letters <= set(new) or any("!" <= it <= "~" for it in set(new) - set(old))


class Removal:
    """What has gone from a sample's expanded tokens between two moments."""

    def __init__(self, old: Codes, new: Codes) -> None:
        self._old, self._new = old, new
        self._partners = partners = _partners(old, new)
        self._is_kept: Mask = partners >= 0
        self.masked: list[int] = []
        """The tokens whose string is hidden, and whose id still spells it."""
        paired = self._is_kept.nonzero()[0]
        for at in paired[old[partners[paired]] != new[paired]].tolist():
            pair = np.array([old[partners[at]], new[at]])
            (before, now), (old_id, new_id) = TABLE.strings(pair), TABLE.ids(pair).tolist()
            if old_id != new_id:
                self._is_kept[at] = before == now
            elif is_mask(before, now):
                self._mask(at)

    def _mask(self, first: int) -> None:
        """A character that is split over tokens has its other bytes in the empty ones that follow."""
        end = first + 1
        while end < len(self._new) and self._is_kept[end] and not TABLE.string(self._new[end]):
            end += 1
        self._is_kept[first:end] = False
        self.masked += range(first, end)

    def revised(self, before: Columns, now: Columns) -> dict[str, tuple[Ints, Column]]:
        """For each extra of `before`, the positions whose values must change, and what is left of those.

        Only values that have come through the edit are touched, and not those that new tokens brought.
        """
        hider = _Hider(self._lost_words() if before.extras else set())
        has_target = self._has_target() if before.extras else self._is_kept
        changes = {}
        for key, old_values in before.extras.items():
            values = now.extras.get(key, NO_VALUES)
            values = values.without(values.differences(old_values.take(self._partners)))
            is_kept = self._is_kept[values.positions]
            if not is_kept.all():
                # A token that has moved here may happen to have the value of the one that it replaces.
                moved = values.where(~is_kept)
                alike = np.isin(self._old[old_values.positions], self._new[moved.positions])
                own = set(_pairs(self._old, old_values.where(alike)))
                is_kept[~is_kept] = [it in own for it in _pairs(self._new, moved)]
            suspects = values.where(is_kept & (bool(hider.words) | ~has_target[values.positions]))
            edited = {}
            for at, packed in zip(
                suspects.positions.tolist(), suspects.as_json().values.tolist(), strict=True
            ):
                if type(packed) is bytes:
                    value = loads(packed)
                    if (left := hider.without(value, has_target=has_target[at])) != value:
                        edited[at] = left
            column = Column.pack(np.array(list(edited), np.int32), list(edited.values()), parsed=True)
            if len(positions := np.union1d(values.positions[~is_kept], column.positions)):
                changes[key] = positions, column
        return changes

    def _has_target(self) -> Mask:
        """Whether each token is still followed by the one that its lens was measured against."""
        partners = self._partners
        has_target: Mask = partners == len(self._old) - 1
        is_same = self._old.take(partners[:-1] + 1, mode="clip") == self._new[1:]
        has_target[:-1] |= self._is_kept[1:] & (is_same | (np.diff(partners) == 1))
        return has_target

    def _lost_words(self) -> set[str]:
        # No prediction that is left has read an end that was cut off, and its guesses are why people cut.
        if np.array_equal(self._old[: len(self._new)], self._new):
            return set()
        gone = np.delete(self._old, self._partners[self._is_kept])
        return _words(TABLE.strings(np.unique(gone))) - _words(TABLE.strings(np.unique(self._new)))


def _partners(old: Codes, new: Codes) -> Ints:
    """For each new token, the old one that it equals, or else shares its id with, or stands in for."""
    partners = diff.partners(old, new)
    for start, end, new_start, new_end in list(diff.gaps(diff.runs_of(partners), len(old), len(new))):
        if count := min(end - start, new_end - new_start):
            by_id = diff.partners(TABLE.ids(old[start:end]), TABLE.ids(new[new_start:new_end]))
            partners[new_start : new_start + count] = np.arange(start, start + count)
            partners[new_start:new_end][by_id >= 0] = by_id[by_id >= 0] + start
    return partners


def _pairs(codes: Codes, column: Column) -> Iterator[tuple[int, Any]]:
    return zip(codes[column.positions].tolist(), column.as_json().values.tolist(), strict=True)


def _word(string: str) -> str:
    return string.strip().casefold()


def _words(strings: Iterable[str]) -> set[str]:
    """Punctuation and markers such as `<|im_end|>` are no secrets, and people often strip them."""
    return {
        word for word in map(_word, strings) if any(map(str.isalnum, word)) and not _MARKER.fullmatch(word)
    }


class _Hider:
    """Takes words out of lists of candidates. Their probabilities stay, under ids that are made up."""

    def __init__(self, words: set[str]) -> None:
        self.words = words
        self._ids: dict[str, int] = {}

    def without(self, value: Any, *, has_target: bool) -> Any:
        value = self._unnamed(value) if self.words else value
        if not isinstance(value, dict):
            return value
        dropped = () if has_target else ("target_rank", "target_prob")
        return {name: self._layer(layer, dropped) for name, layer in value.items()}

    def _layer(self, layer: Any, dropped: tuple[str, ...]) -> Any:
        if not isinstance(layer, dict):
            return layer
        left = {key: value for key, value in layer.items() if key not in dropped}
        if isinstance(tracked := left.get("tracked"), dict):
            left["tracked"] = {str(self._ids.get(key, key)): prob for key, prob in tracked.items()}
        if isinstance(tracked := left.get("tracked_tokens"), dict):
            left["tracked_tokens"] = {it: prob for it, prob in tracked.items() if _word(it) not in self.words}
        return left

    def _unnamed(self, value: Any) -> Any:
        match value:
            case str() if _word(value) in self.words:
                return REMOVED
            case {"token": str(token), "id": int(real)} if _word(token) in self.words:
                made_up = self._ids.setdefault(str(real), UNKNOWN_ID - 1 - len(self._ids))
                return value | {"token": REMOVED, "id": made_up}
            case dict():
                return {key: self._unnamed(part) for key, part in value.items()}
            case list():
                return list(map(self._unnamed, value))
        return value

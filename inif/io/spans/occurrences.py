"""Every place where each of many strings stands in a text."""

from collections.abc import Collection, Iterator

import numpy as np

from inif.base.ranges import offsets_of
from inif.io.spans.folding import code_points
from inif.tokens.windows import window_hashes

# With more strings than this, hashing the text costs less than reading it once for each.
_MANY = 300
_WIDTHS = (1, 4, 16)
_TABLE_BITS = 22


def occurrences(text: str, needles: Collection[str]) -> dict[str, list[int]]:
    """The ascending offsets of each needle, none of which is empty."""
    if len(needles) < _MANY:
        return {needle: _scanned(text, needle) for needle in needles}
    by_width: dict[int, list[str]] = {}
    for needle in needles:
        by_width.setdefault(max(it for it in _WIDTHS if it <= len(needle)), []).append(needle)
    return {
        needle: offsets for width, own in by_width.items() for needle, offsets in _hashed(text, own, width)
    }


def _scanned(text: str, needle: str) -> list[int]:
    offsets = []
    offset = text.find(needle)
    while offset >= 0:
        offsets.append(offset)
        offset = text.find(needle, offset + 1)
    return offsets


def _hashed(text: str, needles: list[str], width: int) -> Iterator[tuple[str, list[int]]]:
    """A needle is tried only where the text has the rarest of its first, middle and last window."""
    hashes = window_hashes(code_points("".join([text, *needles])), width)
    edges = offsets_of(map(len, needles))
    spare = np.diff(edges) - width
    steps = np.stack([0 * spare, spare // 2, spare])
    keys = hashes[len(text) + edges[:-1] + steps]
    slots = np.uint64((1 << _TABLE_BITS) - 1)
    is_wanted = np.zeros(1 << _TABLE_BITS, np.bool_)
    is_wanted[keys & slots] = True
    places = is_wanted[hashes[: len(text)] & slots].nonzero()[0]
    places = places[hashes[places].argsort()]
    ordered = hashes[places]
    firsts, lasts = ordered.searchsorted(keys), ordered.searchsorted(keys, "right")
    rarest = (lasts - firsts).argmin(0), np.arange(len(needles))
    chosen = (it[rarest].tolist() for it in (firsts, lasts, steps))
    for needle, first, last, step in zip(needles, *chosen, strict=True):
        tried = places[first:last].tolist()
        yield needle, sorted(at - step for at in tried if at >= step and text.startswith(needle, at - step))

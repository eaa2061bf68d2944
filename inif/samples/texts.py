"""Keeping a text's value true to its tokens, so that what was deleted or masked there is not saved here."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from inif.base.ranges import Ints, offsets_of
from inif.base.records import Text, walk_texts
from inif.base.values import loads
from inif.tokens import diff
from inif.tokens.positions import PositionMap
from inif.tokens.table import TABLE, Codes

Spellings = dict[tuple[str, int], Codes]
"""The tokens of each text, by its name and by how many texts of that name come before it."""

Cut = tuple[int, int, str]
"""Characters from a start to an end, and what takes their place."""


def spellings(texts: list[Text], codes: Codes, positions: PositionMap) -> Spellings:
    """A text without a range may stand anywhere, so it is given all the expanded `codes`."""
    seen: Counter[str] = Counter()
    found = {}
    for text in walk_texts(texts):
        seen[text.name] += 1
        found[text.name, seen[text.name]] = _tokens_of(text, codes, positions)
    return found


def respelled(texts: list[Text], before: Spellings, codes: Codes, positions: PositionMap) -> list[Text]:
    """The texts with the edits that their tokens have had. One that needs none is the same object."""
    seen: Counter[str] = Counter()

    def visit(text: Text) -> Text:
        seen[text.name] += 1
        old, value = before.get((text.name, seen[text.name])), text.value
        if value and old is not None and not np.array_equal(old, new := _tokens_of(text, codes, positions)):
            value = _edited(value, old, new, only_verbatim=text.start is None)
        children = list(map(visit, text.children))
        if value == text.value:
            return text if children == text.children else text.replaced(children=children)
        return text.replaced(value=value, children=children, metadata=_with_value(text.metadata, value))

    return list(map(visit, texts))


def _tokens_of(text: Text, codes: Codes, positions: PositionMap) -> Codes:
    if text.start is None or text.end is None:
        return codes
    return codes[positions.expand(text.start) : positions.expand(text.end)]


def _edited(value: str, old: Codes, new: Codes, *, only_verbatim: bool) -> str:
    """Tokens may spell more than the value, such as a template's markers, or spell it otherwise."""
    strings = TABLE.strings(old)
    spelled = "".join(strings)
    if spelled == value:
        return "".join(TABLE.strings(new))
    if (offset := spelled.rfind(value)) >= 0:
        in_spelled, in_value = np.arange(offset, offset + len(value)), np.arange(len(value))
    elif only_verbatim:
        return value
    else:
        found = diff.partners(_folded(spelled), _folded(value))
        in_spelled, in_value = found[found >= 0], (found >= 0).nonzero()[0]
    pieces: list[str] = []
    done = 0
    for start, end, added in _cuts(strings, old, new):
        # All goes that lies between the nearest characters on either side which the tokens still spell.
        before, after = in_spelled.searchsorted([start, end]).tolist()
        first = int(in_value[before - 1]) + 1 if before else 0
        last = int(in_value[after]) if after < len(in_value) else len(value)
        if start == end:
            last = first
        if first < last or 0 < first < len(value):
            pieces += value[done:first], added
            done = last
    return "".join([*pieces, value[done:]])


def _cuts(strings: list[str], old: Codes, new: Codes) -> Iterator[Cut]:
    edges = offsets_of(map(len, strings)).tolist()
    for start, end, new_start, new_end in diff.gaps(diff.equal_runs(old, new), len(old), len(new)):
        if (added := "".join(TABLE.strings(new[new_start:new_end]))) != "".join(strings[start:end]):
            yield edges[start], edges[end], added


def _folded(text: str) -> Ints:
    """A number for each character, whatever its case, since some tokenizers write in lower case."""
    return np.fromiter((ord(character.lower()[0]) for character in text), np.int32, len(text))


def _with_value(metadata: dict[str, Any], value: str) -> dict[str, Any]:
    """The text of a tool call has its arguments once more in its metadata."""
    function = metadata.get("function")
    if not isinstance(function, dict) or "arguments" not in function:
        return metadata
    arguments: Any = value
    if not isinstance(function["arguments"], str):
        with suppress(ValueError):
            arguments = loads(value.encode())
    return metadata | {"function": function | {"arguments": arguments}}

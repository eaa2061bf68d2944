"""From the JSON of each token's lens to its layers, which stay unparsed."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Raw

from inif.base.values import loads
from inif.lens.compressed import CompressedLens
from inif.lens.parsed import Layers, ParsedLens
from inif.tokens.extra_column import Column

_LAYER_NAME = re.compile(r"layer_(0|[1-9][0-9]{0,5})")
_split = msgspec.json.Decoder(dict[str, Raw]).decode


class _Keys(NamedTuple):
    names: tuple[str, ...]
    """As they were written. Every lens with these keys shares this one tuple."""
    leads: tuple[int, ...]
    """In compact JSON, the bytes before each value."""
    layers: tuple[int, ...]
    ascending: tuple[str, ...]


@lru_cache(maxsize=256)
def _keys(names: tuple[str, ...]) -> _Keys | None:
    """None if some name is no layer's."""
    if not all(map(_LAYER_NAME.fullmatch, names)):
        return None
    by_layer = dict(sorted((int(name.removeprefix("layer_")), name) for name in names))
    leads = tuple(len(f',"{name}":') for name in names)
    return _Keys(names, leads, tuple(by_layer), tuple(by_layer.values()))


def parsed_lenses(column: Column) -> Iterator[ParsedLens]:
    """A lens for each set of layers. Lists, and dicts of anything but layers, are in none."""
    texts = cache(lambda: column.as_json().values)
    groups: dict[Any, tuple[list[int], list[Layers]]] = defaultdict(lambda: ([], []))
    for place, (position, value) in enumerate(zip(column.positions.tolist(), column.values, strict=True)):
        if type(value) is CompressedLens and value.outline:
            keys, layers = _keys(value.outline[0]), partial(_cut, texts, place, *value.outline)
        else:
            keys, layers = _found(texts()[place], value)
        if keys:
            positions, values = groups[keys.layers, keys.ascending]
            positions.append(position)
            values.append(layers)
    for (numbers, names), (positions, values) in groups.items():
        yield ParsedLens(np.array(positions), numbers, names, values)


def _found(text: bytes, value: Any) -> tuple[_Keys | None, Any]:
    if not text.startswith(b"{"):
        return None, None
    try:
        by_name = _split(text)
    except ValueError:
        by_name = loads(text)  # It holds NaN.
        return _keys(tuple(by_name)), by_name.__getitem__
    if (keys := _keys(tuple(by_name))) and type(value) is CompressedLens:
        ends = array("I", accumulate(map(add, keys.leads, map(len, by_name.values()))))
        # The sizes add up only if no space, escape or repeated key lies between the values.
        if ends[-1] + 1 == len(text):
            value.outline = keys.names, ends
    return keys, by_name.__getitem__


def _cut(texts: Callable[[], Any], place: int, names: tuple[str, ...], ends: Any, name: str) -> Raw:
    index = names.index(name)
    start = (ends[index - 1] if index else 0) + len(name) + len(',"":')
    return Raw(texts()[place][start : ends[index]])

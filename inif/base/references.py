"""Whether any code still holds a part of an object, and so could change it in place without notice.

Records and extras are plain lists and dicts, which cannot report a change. Python's reference counts show
when nobody else can reach them. A count that is too high only costs time, since the part is then compared.
"""

import gc
import sys
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import not_

import numpy as np

from inif.base.model import InifModel
from inif.base.ranges import Ints

# Besides immutable values, these are a model's class and its set of given fields, which hold no data.
_NO_PARTS = frozenset({str, int, float, bool, type(None), tuple, bytes, set, type(InifModel)})


def other_references(objects: Sequence[object]) -> Ints:
    """For each object, how many references it has besides its place in `objects`."""
    [own] = map(sys.getrefcount, [object()])
    return np.fromiter(map(sys.getrefcount, objects), np.int64, len(objects)) - own


def parts_are_held(owners: Sequence[object], ignoring: Iterable[type] = ()) -> bool:
    """Whether a mutable object at any depth inside `owners` can be reached by another way too."""
    skipped = _NO_PARTS.union(ignoring)
    [own] = map(sys.getrefcount, [object()])
    level = owners
    while level:
        level = gc.get_referents(*level)
        level = list(compress(level, map(not_, map(skipped.__contains__, map(type, level)))))
        if max(map(sys.getrefcount, level), default=0) > own + 1:
            return True
    return False

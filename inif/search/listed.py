"""An extra that holds a number for each layer, as patching writes it. `patch(5)` is the one at layer 5."""

import numpy as np

from inif.search.errors import QueryError
from inif.search.operands import Operand
from inif.search.setting import Setting
from inif.tokens.extra_column import NO_VALUES, Column


def listed_value(setting: Setting, key: str, layer: int | None) -> Operand:
    """With no layer, it is the last or each in turn. A negative one counts back from the last."""
    setting.reads.ask("extra", key)
    column = setting.corpus.columns.extras.get(key, NO_VALUES)
    lists = setting.memo.once(("lists", key), column.to_list)
    if not all(isinstance(own, list) for own in lists):
        raise QueryError(f"{key} has no layers, so write it without brackets")
    count = max(map(len, lists), default=0)
    at = -1 if layer is None else layer
    if layer is None and setting.open_layers is not None:
        setting.open_layers.update(dict.fromkeys(range(count)))
        at = setting.layer if isinstance(setting.layer, int) else count
    elif lists and not -count <= at < count:
        raise QueryError(f"there is no layer {at}; {key} has the layers 0 to {count - 1}")
    known = [number for number, own in enumerate(lists) if -len(own) <= at < len(own) and own[at] is not None]
    found = Column.pack(column.positions[np.array(known, np.int64)], [lists[number][at] for number in known])
    return Operand.of_column(found, len(setting.corpus))

"""Every token's lens as arrays, whichever shape it was written in.

The grid and the heat maps are cut from the cells, which go token by token and then layer by layer.
"""

from inif import lens
from inif.ranges import Ints
from inif.tokens.column import Column
from inif.tokens.columns import Columns
from inif.view.wire import Payload


def lenses_payload(columns: Columns, offsets: Ints) -> tuple[Payload | None, Column]:
    return None, columns.extras[lens.KEY]

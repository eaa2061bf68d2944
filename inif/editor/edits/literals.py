"""Values as Python source. Users' text enters a script only through `literal`."""

import math
from collections.abc import Mapping
from typing import Any

from inif.base.ranges import Range


def literal(value: Any) -> str:
    if isinstance(value, str):
        if value.isprintable() and '"' not in value and not value.endswith("\\"):
            return f'r"{value}"' if "\\" in value else f'"{value}"'
        return repr(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return repr(value)


def keywords(options: Mapping[str, Any]) -> str:
    """Further arguments of a call, without those that are off."""
    return "".join(
        f", {name}={literal(value)}" for name, value in options.items() if value or value in ([], "")
    )


def positions_code(ranges: list[Range]) -> str:
    if len(ranges) == 1 and ranges[0][1] - ranges[0][0] > 1:
        return f"range{ranges[0]}"
    pieces = (str(start) if end - start == 1 else f"*range{start, end}" for start, end in ranges)
    return f"[{', '.join(pieces)}]"

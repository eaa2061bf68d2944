"""From what was typed into a box to the value that it means."""

import json
from typing import Any

from inif.base.values import plain
from inif.editor.protocol.requests import ValueType
from inif.view.inspector import shortened

_QUOTED_CHARS = 40


def parse_value(kind: ValueType, text: str) -> Any:
    if kind == "text":
        return plain(text)
    quoted = repr(shortened(text, _QUOTED_CHARS))
    if kind == "boolean":
        if (word := text.strip().lower()) not in ("true", "false"):
            raise ValueError(f"{quoted} is not a boolean; write true or false")
        return word == "true"
    if kind == "number":
        for number in (int, float):
            try:
                return plain(number(text))
            except ValueError:
                continue
        raise ValueError(f"{quoted} is not a number")
    try:
        return plain(json.loads(text))
    except json.JSONDecodeError as error:
        raise ValueError(f"{quoted} is not JSON: {error.msg} at character {error.pos + 1}") from None
    except RecursionError:
        raise ValueError("the JSON nests too deeply") from None

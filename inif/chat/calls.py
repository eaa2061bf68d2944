"""How far a tool call reaches, whether a template writes it as JSON, XML or code.

Arguments cannot carry markers: numbers would become strings, and sorted keys would move. So the call is
rendered with probe arguments, whose brackets are known to balance, and measured there.
"""

import re

_PROBE_VALUE = "inifprobevalue"
PROBE_ARGUMENTS = {"key": _PROBE_VALUE}

_AROUND_NAME = re.compile(r"(\{[^{}]{0,200}|<[^<>]{0,200})\Z")
_BRACKET = re.compile(r"(?P<opens>[{(\[])|[})\]]|</[^<>]+>|<(?P<tag>[^\s<>=]+)[^<>]*>")


def surroundings(before: str, after: str) -> tuple[str, str] | None:
    """From the text on both sides of a probed call's name: the start of the call, and what follows it.

    A call is the JSON object or the element that holds its name, or else runs from there to the end of
    its arguments. None if no arguments follow this mention of the name.
    """
    if _PROBE_VALUE not in after:
        return None
    head = found[0] if (found := _AROUND_NAME.search(before)) else ""
    text = head + after
    value_end = text.index(_PROBE_VALUE) + len(_PROBE_VALUE)
    depth = 0
    for bracket in _BRACKET.finditer(text):
        if bracket.start() >= value_end and depth <= 0:
            break
        if bracket["tag"]:
            # A tag that is never closed is a control token.
            depth += f"</{bracket['tag']}" in text
        else:
            depth += 1 if bracket["opens"] else -1
        if bracket.start() >= value_end and depth <= 0:
            return head, text[bracket.end() :]
    return head, text[value_end:]

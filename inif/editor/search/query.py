"""The ways to write a search: in the find box, and as the explorer's `query` trait."""

import ast
import re
from collections.abc import Container

from inif.editor.protocol.fields import Mode, Query
from inif.search.functions import NAMES

_PREFIXES: dict[str, Mode] = {
    "where ": "where",
    "token:": "token_regex",
    "predicate:": "predicate",
    "text:": "text",
}
_OPERATOR = re.compile(r"[<>=(\[]")


def parse_query(text: str) -> tuple[Mode, str]:
    """Read the `query` trait."""
    if len(text) > 2 and text[0] == text[-1] == "/":
        return "regex", text[1:-1]
    for prefix, mode in _PREFIXES.items():
        if text.startswith(prefix):
            return mode, text.removeprefix(prefix)
    return "text", text


def format_query(query: Query) -> str:
    """Write a resolved query as the `query` trait has it."""
    if not query.text or parse_query(query.text) == (query.mode, query.text):
        return query.text
    if query.mode == "regex":
        return f"/{query.text}/"
    return next(prefix for prefix, mode in _PREFIXES.items() if mode == query.mode) + query.text


def resolved(query: Query, value_names: Container[str]) -> Query:
    """The search that text in the box's default mode stands for."""
    if query.mode != "auto":
        return query
    mode, text = parse_query(query.text)
    if not (mode == "regex" or (mode == "where" and _is_condition(text, value_names))):
        mode, text = "text", query.text
    return query.model_copy(update={"mode": mode, "text": text})


def _is_condition(text: str, value_names: Container[str]) -> bool:
    """Tells `where "ow" in token` from prose such as "where he is at", which Python would also parse."""
    if _OPERATOR.search(text):
        return True
    try:
        nodes = list(ast.walk(ast.parse(text.strip(), mode="eval")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    has_quotes = any(isinstance(node, ast.Constant) and isinstance(node.value, str) for node in nodes)
    return bool(names) and (has_quotes or all(name in NAMES or name in value_names for name in names))

"""A value that is given by itself, as to `color_by`. Any name will do there, without `extra("...")`."""

import ast
import json
import re
from keyword import iskeyword

from inif.search.errors import QueryError
from inif.search.expression import Expression
from inif.search.functions import FUNCTIONS, NAMES
from inif.search.lens_calls import LENS_VALUES
from inif.search.names import Names
from inif.search.stored import PREFIX, Store, StoredColumn
from inif.search.syntax import Syntax

_NAME_LIKE = re.compile(r"\w+(?:[ ./:-]\w+)*")


def value_expression(text: str, names: Names, store: Store | None = None) -> Expression:
    """The extra of exactly this name, or the stored column, or else the expression that the text spells."""
    if not isinstance(text, str):
        raise ValueError(f"a value is a name or an expression as text, not a {type(text).__name__}")
    if not names.in_document("extra", text):
        if store is not None and (spelled := _with_odd_column(text, store)):
            return Expression(spelled, names, store)
        columns = [*store.schema, *store.lenses] if store is not None else []
        if not _is_absent_name(text, names, columns):
            return Expression(text, names, store)
        names.check("extra", text, also=[*columns, *NAMES, *(name for name in FUNCTIONS if "." in name)])
    return Expression(f"extra({json.dumps(text, ensure_ascii=False)})", names, store)


def _with_odd_column(text: str, store: Store) -> str | None:
    """Quotes the name of a column that an expression would not take bare, as in `prev(store.is odd)`."""
    for name in store.schema:
        if not name.isidentifier() or iskeyword(name) or name in NAMES or name in FUNCTIONS:
            shape = rf"(prev\()?(?:{re.escape(PREFIX)})?{re.escape(name)}(\(.*\))?(?(1)\))"
            if found := re.fullmatch(shape, text):
                written = StoredColumn(store, name).reference + (found[2] or "")
                return f"prev({written})" if found[1] else written
    return None


def _is_absent_name(text: str, names: Names, columns: list[str]) -> bool:
    """Whether the text reads as the name of an extra that the samples do not have yet."""
    if not _NAME_LIKE.fullmatch(text):
        return False
    try:
        tree = Syntax(text).tree
    except QueryError:
        return True
    if isinstance(tree, ast.Attribute) and tree.attr in LENS_VALUES and isinstance(tree.value, ast.Name):
        return False
    words = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    known = {*NAMES, "target", *columns, *["lens", "store", "tag"] * ("." in text)}
    is_known = (word in known or names.in_document("extra", word) for word in words)
    return " " not in text and bool(words) and not any(is_known)

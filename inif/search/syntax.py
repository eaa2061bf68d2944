"""The text of an expression. Python's parser reads it, and nothing is ever executed."""

import ast
import difflib
import warnings
from collections.abc import Mapping
from typing import Any

from inif.base.limits import MAX_EXPRESSION_CHARS
from inif.search.errors import QueryError

TOO_DEEP = "the expression nests too deeply"
_LISTED_CHOICES = 12


class Syntax:
    """A parsed text, which can point at any of its nodes in an error."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_EXPRESSION_CHARS:
            raise QueryError(f"an expression may be at most {MAX_EXPRESSION_CHARS:,} characters long")
        self.source = source.replace("\r", " ").replace("\n", " ")
        self._text = self.source.lstrip()
        self._indent = len(self.source) - len(self._text)
        self.tree = self._parse()

    def _parse(self) -> ast.expr:
        if not self._text:
            raise QueryError("the expression is empty; try logprob < -5")
        try:
            with warnings.catch_warnings(action="ignore"):  # An unknown escape such as "\d" is kept as it is.
                return ast.parse(self._text, mode="eval").body
        except SyntaxError as error:
            offset = self._indent + (error.offset or len(self._text) + 1) - 1
            advice = "; compare with ==" if self.source[offset : offset + 1] == "=" else ""
            raise QueryError(f"{error.msg}{advice}", self.source, offset) from None
        except (RecursionError, MemoryError):
            raise QueryError(TOO_DEEP, self.source) from None
        except ValueError as error:
            raise QueryError(str(error), self.source) from None

    def error(self, message: str, node: ast.expr) -> QueryError:
        encoded = self._text.encode()
        start, end = (
            self._indent + len(encoded[:at].decode()) for at in (node.col_offset, node.end_col_offset)
        )
        return QueryError(message, self.source, start, end)

    def placed(self, error: QueryError, node: ast.expr) -> QueryError:
        """The error at this node, unless it points into the text already."""
        return error if error.source == self.source else self.error(error.message, node)

    def unknown(self, kind: str, name: str, spellings: Mapping[str, str], node: ast.expr) -> QueryError:
        """`spellings` says how each name that could have been meant is written."""
        lowered = {choice.lower(): written for choice, written in spellings.items()}
        if close := difflib.get_close_matches(name.lower(), lowered, n=1):
            return self.error(f"unknown {kind} {name!r}; did you mean {lowered[close[0]]}?", node)
        listed = ", ".join(list(spellings.values())[:_LISTED_CHOICES])
        return self.error(f"unknown {kind} {name!r}; try one of {listed}", node)

    def literal(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if value is None or isinstance(value, str | int | float):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return list(map(self.literal, items))
        raise self.error("expected a number, a quoted string or a list of those", node)

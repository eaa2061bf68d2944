"""The `where` language. Python's parser reads it, and this module walks the tree: nothing is executed."""

import ast
import difflib
import operator
import warnings
from collections.abc import Callable, Collection
from functools import cache, reduce
from typing import Any

import numpy as np

from inif.base.limits import MAX_EXPRESSION_CHARS
from inif.base.ranges import Ints, Mask
from inif.base.records import TokenExtras
from inif.search.corpus import Corpus
from inif.search.operands import Operand, as_floats, combine
from inif.search.patterns import Deadline, QueryError
from inif.search.stored import Store, StoredColumn
from inif.search.vocabulary import FUNCTIONS, NAMES, TEXT_METHODS, Setting, extra, stored

_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_ADVICE: dict[type, str] = {ast.BitAnd: "and", ast.BitOr: "or", ast.Invert: "not", ast.BitXor: "**"}
_TOO_DEEP = "the expression nests too deeply"


class Expression:
    """A parsed expression. `extra_keys` is asked only about a name that the tokens at hand do not have."""

    def __init__(
        self, source: str, extra_keys: Callable[[], Collection[str]], store: Store | None = None
    ) -> None:
        if not isinstance(source, str):
            raise ValueError("where takes an expression as text; pass a function as predicate=")
        if len(source) > MAX_EXPRESSION_CHARS:
            raise QueryError(f"an expression may be at most {MAX_EXPRESSION_CHARS:,} characters long")
        self._source = source.replace("\r", " ").replace("\n", " ")
        self._text = self._source.lstrip()
        self._extra_keys = cache(extra_keys)
        self._store = store
        self._columns = [] if store is None else list(filter(str.isidentifier, store.schema))
        self._tree = self._parse()

    def mask(self, corpus: Corpus, deadline: Deadline) -> Mask:
        """Where it is true. Anything computed from a missing value is neither true nor false."""
        true, _ = self._evaluated(corpus, deadline).truth()
        return true & ~corpus.is_ref

    def values(self, corpus: Corpus, places: Ints) -> list[Any]:
        """Its value at these places of the corpus, or None where that is unknown."""
        found = self._evaluated(corpus, Deadline(None)).at(places).per_token()
        pairs = zip(found.labels.tolist(), found.known.tolist(), strict=True)
        return [value if is_known else None for value, is_known in pairs]

    def _evaluated(self, corpus: Corpus, deadline: Deadline) -> Operand:
        try:
            return self._value(self._tree, Setting(corpus, deadline, self._store))
        except RecursionError:
            raise QueryError(_TOO_DEEP, self._source) from None

    def _parse(self) -> ast.expr:
        if not self._text:
            raise QueryError("the expression is empty; try logprob < -5")
        try:
            with warnings.catch_warnings(action="ignore"):  # "\d" means what its writer hopes.
                return ast.parse(self._text, mode="eval").body
        except SyntaxError as error:
            offset = len(self._source) - len(self._text) + (error.offset or len(self._text) + 1) - 1
            advice = "; compare with ==" if self._source[offset : offset + 1] == "=" else ""
            raise QueryError(f"{error.msg}{advice}", self._source, offset) from None
        except (RecursionError, MemoryError):
            raise QueryError(_TOO_DEEP, self._source) from None
        except ValueError as error:
            raise QueryError(str(error), self._source) from None

    def _error(self, message: str, node: ast.expr) -> QueryError:
        indent, encoded = len(self._source) - len(self._text), self._text.encode()
        start, end = (indent + len(encoded[:at].decode()) for at in (node.col_offset, node.end_col_offset))
        return QueryError(message, self._source, start, end)

    def _unknown(self, kind: str, name: str, choices: Collection[str], node: ast.expr) -> QueryError:
        written = [
            choice if choice.isidentifier() or choice in NAMES | FUNCTIONS else f"extra({choice!r})"
            for choice in choices
        ]
        by_spelling = dict(zip(map(str.lower, choices), written, strict=True))
        close = difflib.get_close_matches(name.lower(), by_spelling, n=1)
        advice = (
            f"did you mean {by_spelling[close[0]]}?" if close else f"try one of {', '.join(written[:12])}"
        )
        return self._error(f"unknown {kind} {name!r}; {advice}", node)

    def _value(self, node: ast.expr, setting: Setting) -> Operand:
        try:
            return self._compute(node, setting)
        except TypeError as error:
            raise self._error(str(error), node) from None

    def _compute(self, node: ast.expr, setting: Setting) -> Operand:
        def of(child: ast.expr) -> Operand:
            return self._value(child, setting)

        if column := self._stored_column(node.func if isinstance(node, ast.Call) else node):
            return self._stored(column, node, setting)
        match node:
            case ast.Constant() | ast.List() | ast.Tuple() | ast.Set():
                return Operand.constant(self._literal(node))
            case ast.Name(name):
                return self._name(name, node, setting)
            case ast.Attribute(ast.Name("lens"), name):
                return self._name(f"lens.{name}", node, setting)
            case ast.Call(ast.Attribute(ast.Name("lens"), name), _, []):
                return self._call(f"lens.{name}", node, setting)
            case ast.BoolOp(kind, children):
                return _logical(isinstance(kind, ast.And), list(map(of, children)))
            case ast.UnaryOp(ast.Not(), child):
                true, false = of(child).truth()
                return Operand(false, true | false)
            case ast.UnaryOp(kind, child) if type(kind) in _ARITHMETIC:
                return _arithmetic(type(kind), [of(child)])
            case ast.BinOp(left, kind, right) if type(kind) in _ARITHMETIC:
                return _arithmetic(type(kind), [of(left), of(right)])
            case ast.UnaryOp(op=kind) | ast.BinOp(op=kind) if type(kind) in _ADVICE:
                raise self._error(f"write {_ADVICE[type(kind)]} in place of this operator", node)
            case ast.Compare(first, kinds, rest):
                sides = [of(first), *map(of, rest)]
                return _logical(True, list(map(_compare, kinds, sides, sides[1:])))
            case ast.Subscript(container, key):
                return combine(operator.getitem, [of(container), Operand.constant(self._literal(key))])
            case ast.Call(ast.Attribute(text, method), arguments, []):
                if method not in TEXT_METHODS:
                    raise self._unknown("method", method, TEXT_METHODS, node)
                literals = [
                    tuple(item) if type(item) is list else item for item in map(self._literal, arguments)
                ]
                return combine(lambda value: getattr(str, method)(value, *literals), [of(text)])
            case ast.Call(ast.Name(name), _, []):
                return self._call(name, node, setting)
        raise self._error("this is not part of the where language", node)

    def _stored_column(self, node: ast.expr) -> StoredColumn | None:
        """A bare name is the store's only if it means nothing else."""
        store = self._store
        match node:
            case ast.Name(name) if store is not None and name in store.schema:
                is_taken = name in NAMES or name in FUNCTIONS or name in self._extra_keys()
                return None if is_taken else StoredColumn(store, name)
            case ast.Attribute(ast.Name("store"), name) | ast.Subscript(
                ast.Name("store"), ast.Constant(str(name))
            ):
                if store is not None and name in store.schema:
                    return StoredColumn(store, name)
                if "store" in self._extra_keys():
                    return None
                if store is None:
                    raise self._error("there is no store; pass one as store=", node)
                raise self._unknown("column", name, store.schema, node)
        return None

    def _stored(self, column: StoredColumn, node: ast.expr, setting: Setting) -> Operand:
        picks = list(map(self._literal, node.args)) if isinstance(node, ast.Call) else []
        if getattr(node, "keywords", None) or not {int, str}.issuperset(map(type, picks)):
            raise self._error("give each axis a whole number or a quoted string, in order", node)
        try:
            picks = column.checked(picks)
        except ValueError as error:
            raise self._error(str(error), node) from None
        return stored(setting, column, picks)

    def _literal(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if value is None or isinstance(value, str | int | float):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return list(map(self._literal, items))
        raise self._error("expected a number, a quoted string or a list of those", node)

    def _name(self, name: str, node: ast.expr, setting: Setting) -> Operand:
        if name in NAMES:
            return NAMES[name](setting)
        if (
            name in TokenExtras.model_fields
            or name in setting.corpus.columns.extras
            or name in self._extra_keys()
        ):
            return extra(setting, name)
        if name in FUNCTIONS:
            raise self._error(f"write {FUNCTIONS[name].usage}", node)
        keys = [*self._extra_keys(), *self._columns]
        raise self._unknown(
            "name", name, dict.fromkeys([*NAMES, *keys, "logprob", "True", "False", "None", *FUNCTIONS]), node
        )

    def _call(self, name: str, node: ast.Call, setting: Setting) -> Operand:
        if name in NAMES:
            raise self._error(f"write {name} without brackets", node)
        if name not in FUNCTIONS:
            raise self._unknown("function", name, [*FUNCTIONS, *self._columns], node.func)
        function = FUNCTIONS[name]
        if not 0 <= len(function.parameters) - len(node.args) <= function.optional:
            raise self._error(f"write {function.usage}", node)
        arguments = []
        for kind, child in zip(function.parameters, node.args, strict=False):
            if kind is Operand:
                arguments.append(self._value(child, setting))
            elif isinstance(child, ast.Constant | ast.UnaryOp) and type(self._literal(child)) is kind:
                arguments.append(self._literal(child))
            else:
                raise self._error(f"write {function.usage}", child)
        try:
            return function.call(setting, *arguments)
        except QueryError as error:
            raise self._error(error.message, node) from None


def _logical(is_and: bool, operands: list[Operand]) -> Operand:
    trues, falses = zip(*(operand.truth() for operand in operands), strict=True)
    true = reduce(operator.and_ if is_and else operator.or_, trues)
    false = reduce(operator.or_ if is_and else operator.and_, falses)
    return Operand(true, true | false)


def _arithmetic(kind: type, operands: list[Operand]) -> Operand:
    return combine(_ARITHMETIC[kind], list(map(as_floats, operands)), _ARITHMETIC[kind])


def _compare(kind: ast.cmpop, left: Operand, right: Operand) -> Operand:
    if not isinstance(kind, ast.In | ast.NotIn):
        return combine(_COMPARISONS[type(kind)], [left, right], _COMPARISONS[type(kind)])
    wanted = isinstance(kind, ast.In)
    choices = right.labels[0] if right.is_constant else None
    if type(choices) is list and all(Operand.constant(choice).is_numeric for choice in choices):
        return combine(
            lambda item: (item in choices) is wanted, [left], lambda items: np.isin(items, choices) == wanted
        )
    return combine(lambda item, container: (item in container) is wanted, [left, right])

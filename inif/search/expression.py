"""Walking the tree of an expression, in the language of `where`, `color_by`, `compare` and `tabulate`."""

import ast
import operator
from functools import partial
from typing import Any

from inif.base.ranges import Mask
from inif.base.records import TokenExtras
from inif.search import operators
from inif.search.corpus import Corpus
from inif.search.errors import QueryError
from inif.search.functions import FUNCTIONS, NAMES, TEXT_METHODS, extra, target
from inif.search.layered import stored_value
from inif.search.lens_calls import LENS_VALUES, LensCall, lens_call
from inif.search.lens_values import lens_value
from inif.search.listed import listed_value
from inif.search.names import Names, listed
from inif.search.operands import Operand, combine
from inif.search.patterns import Deadline
from inif.search.setting import Reads, Setting
from inif.search.stored import Pick, Store, StoredColumn
from inif.search.syntax import TOO_DEEP, Syntax


class Expression:
    """A parsed expression about the samples of `names`. Evaluate it batch by batch, and then `finish`."""

    def __init__(self, source: str, names: Names, store: Store | None = None) -> None:
        self.syntax = Syntax(source)
        self.reads = Reads(names, store)
        self._fits: dict[ast.expr, operators.LiteralFit] = {}
        self._keys: dict[tuple[ast.expr, str], dict[str, None]] = {}
        """For each `x["key"]`, the keys that `x` was seen to have, up to the first value with that one."""

    def setting(
        self, corpus: Corpus, wanted: Mask | None = None, deadline: Deadline | None = None
    ) -> Setting:
        return Setting(corpus, self.reads, deadline or Deadline(None), wanted)

    def evaluate(self, setting: Setting) -> Operand:
        try:
            return self._value(self.syntax.tree, setting)
        except RecursionError:
            raise QueryError(TOO_DEEP, self.syntax.source) from None

    def check(self) -> Operand:
        """Evaluate it on no tokens, which finds the mistaken names and fills in `reads`."""
        return self.evaluate(self.setting(Corpus([], [], 0)))

    @property
    def is_undecided(self) -> bool:
        """Whether `finish` needs more values, to tell if one of its comparisons can ever hold."""
        return not all(fit.is_settled for fit in self._fits.values())

    def mask(self, corpus: Corpus, deadline: Deadline, wanted: Mask | None = None) -> Mask:
        """Where it is true. Anything computed from a missing value is neither true nor false."""
        true, _ = self.evaluate(self.setting(corpus, wanted, deadline)).truth()
        return true & ~corpus.is_ref

    def finish(self) -> None:
        """Raise QueryError for a comparison that no value could ever meet, such as `logprob < "-5"`."""
        for node, fit in self._fits.items():
            if fit.problem and fit.is_mistake:
                raise self.syntax.error(f"this {fit.problem}", node)
            if fit.problem:
                self.reads.names.note(f"The comparison with {ast.unparse(node)} {fit.problem}.")
        for (_, key), seen in self._keys.items():
            if seen and key not in seen:
                self.reads.names.note(
                    f"No value that was read has the key {key!r}; they have {listed(seen)}."
                )

    def stored_slice(self, node: ast.expr) -> tuple[StoredColumn, list[Pick] | None] | None:
        """The column that a node names, if any, and the picks in its brackets."""
        if (column := self._stored_column(node.func if isinstance(node, ast.Call) else node)) is None:
            return None
        if not isinstance(node, ast.Call):
            return column, None
        picks = list(map(self.syntax.literal, node.args))
        if node.keywords or not {int, str}.issuperset(map(type, picks)):
            raise self.syntax.error("give each axis a whole number or a quoted string, in order", node)
        return column, picks

    def lens_call(self, node: ast.expr) -> LensCall | None:
        return lens_call(node, self.syntax, self.reads)

    def _value(self, node: ast.expr, setting: Setting) -> Operand:
        try:
            return self._compute(node, setting)
        except TypeError as error:
            raise self.syntax.error(str(error), node) from None
        except QueryError as error:
            raise self.syntax.placed(error, node) from None

    def _compute(self, node: ast.expr, setting: Setting) -> Operand:
        def of(child: ast.expr) -> Operand:
            return self._value(child, setting)

        if stored := self.stored_slice(node):
            return stored_value(setting, *stored)
        if measured := self.lens_call(node):
            return lens_value(setting, measured)
        match node:
            case ast.Constant() | ast.List() | ast.Tuple() | ast.Set():
                return Operand.constant(self.syntax.literal(node))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return Operand.constant(self.syntax.literal(node))
            case ast.Name(name):
                return self._name(name, node, setting)
            case ast.Attribute(ast.Name("lens" | "tag" as prefix), name):
                return self._name(f"{prefix}.{name}", node, setting)
            case ast.Attribute(ast.Name(holder), name) if (
                self._is_extra(holder) or holder in self.reads.stored_lenses
            ):
                raise self._unknown("lens value", name, [*LENS_VALUES], node)
            case ast.BoolOp(kind, children):
                return operators.logical(isinstance(kind, ast.And), list(map(of, children)))
            case ast.UnaryOp(ast.Not(), child):
                return operators.negation(of(child))
            case ast.UnaryOp(kind, child) if type(kind) in operators.ARITHMETIC:
                return operators.arithmetic(type(kind), [of(child)])
            case ast.BinOp(left, kind, right) if type(kind) in operators.ARITHMETIC:
                return operators.arithmetic(type(kind), [of(left), of(right)])
            case ast.UnaryOp(op=kind) | ast.BinOp(op=kind) if type(kind) in operators.MEANT:
                raise QueryError(f"write {operators.MEANT[type(kind)]} in place of this operator")
            case ast.Compare(first, kinds, rest):
                sides = [(side, of(side)) for side in (first, *rest)]
                return operators.logical(True, list(map(self._compare, kinds, sides, sides[1:])))
            case ast.Subscript(container, key):
                return self._part(node, of(container), self.syntax.literal(key))
            case ast.Call(ast.Attribute(ast.Name("lens" | "tag" as prefix), name)) if (
                name not in TEXT_METHODS
            ):
                return self._call(f"{prefix}.{name}", node, setting)
            case ast.Call(ast.Attribute(text, method), arguments, []):
                if method not in TEXT_METHODS:
                    raise self._unknown("method", method, [*TEXT_METHODS, *LENS_VALUES], node)
                literals = [
                    tuple(it) if type(it) is list else it for it in map(self.syntax.literal, arguments)
                ]
                return combine(lambda value: getattr(str, method)(value, *literals), [of(text)])
            case ast.Call(ast.Name(name)):
                return self._call(name, node, setting)
        raise QueryError("this is not part of the value language")

    def _part(self, node: ast.expr, whole: Operand, key: object) -> Operand:
        if isinstance(key, str):
            seen = self._keys.setdefault((node, key), {})
            for value in whole.labels[whole.known]:
                if key in seen:
                    break
                if isinstance(value, dict):
                    seen.update(dict.fromkeys(value))
        return combine(operator.getitem, [whole, Operand.constant(key)])

    def _compare(
        self, kind: ast.cmpop, left: tuple[ast.expr, Operand], right: tuple[ast.expr, Operand]
    ) -> Operand:
        result = operators.comparison(kind, left[1], right[1])
        is_membership = isinstance(kind, ast.In | ast.NotIn)
        for (node, _), (_, other) in [(right, left), (left, right)]:
            match node:
                case ast.List() | ast.Tuple() | ast.Set() if is_membership and node is right[0]:
                    literals = self.syntax.literal(node)
                case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())) if (
                    not is_membership
                ):
                    literals = [self.syntax.literal(node)]
                case _:
                    continue
            self._fits.setdefault(node, operators.LiteralFit(kind, literals)).see(other)
            try:
                for role in filter(lambda literal: other.is_role and type(literal) is str, literals):
                    self.reads.ask("role", role)
            except QueryError as error:
                raise self.syntax.placed(error, node) from None
        return result

    def _is_extra(self, name: str) -> bool:
        return self.reads.names.in_document("extra", name)

    def _stored_column(self, node: ast.expr) -> StoredColumn | None:
        """A bare name is the store's only if it means nothing else."""
        store = self.reads.store
        match node:
            case ast.Name(name) if store is not None and name in store.schema:
                is_taken = name in NAMES or name in FUNCTIONS or self._is_extra(name)
                return None if is_taken else StoredColumn(store, name)
            case ast.Attribute(ast.Name("store"), name) | ast.Subscript(
                ast.Name("store"), ast.Constant(str(name))
            ):
                if store is not None and name in store.schema:
                    return StoredColumn(store, name)
                if self._is_extra("store"):
                    return None
                if store is None:
                    raise self.syntax.error("there is no store; pass one as store=", node)
                spellings = {it: it if it.isidentifier() else f"store[{it!r}]" for it in store.schema}
                raise self.syntax.unknown("column", name, spellings, node)
        return None

    def _name(self, name: str, node: ast.expr, setting: Setting) -> Operand:
        if name in NAMES:
            return NAMES[name](setting)
        if name in TokenExtras.model_fields or self._is_extra(name):
            return extra(setting, name)
        if name == "target":  # Extras and stored columns often have this name, and come first.
            return target(setting)
        if name in FUNCTIONS:
            raise QueryError(f"write {FUNCTIONS[name].usage}")
        if name in self.reads.stored_lenses:
            raise QueryError(f"name a value of the lens, as in {name}.entropy")
        keys = [*self.reads.names.known("extra"), *self._columns()]
        raise self._unknown(
            "name", name, [*NAMES, *keys, "logprob", "True", "False", "None", *FUNCTIONS], node
        )

    def _call(self, name: str, node: ast.Call, setting: Setting) -> Operand:
        if name in NAMES:
            raise QueryError(f"write {name} without brackets")
        if name not in FUNCTIONS and self._is_extra(name):
            layers = list(map(self.syntax.literal, node.args))
            if node.keywords or list(map(type, layers)) not in ([], [int]):
                raise QueryError(f"write {name}(layer)")
            return listed_value(setting, name, layers[0] if layers else None)
        if name not in FUNCTIONS:
            raise self._unknown("function", name, [*FUNCTIONS, *self._columns()], node.func)
        function = FUNCTIONS[name]
        keywords = {keyword.arg or "": self.syntax.literal(keyword.value) for keyword in node.keywords}
        is_known = set(keywords).issubset(function.keywords)
        if not is_known or not 0 <= len(function.parameters) - len(node.args) <= function.optional:
            raise QueryError(f"write {function.usage}")
        arguments: list[Any] = []
        for kind, child in zip(function.parameters, node.args, strict=False):
            if kind is Operand:
                arguments.append(partial(self._value, child))
            elif isinstance(child, ast.Constant | ast.UnaryOp) and type(self.syntax.literal(child)) is kind:
                arguments.append(self.syntax.literal(child))
            else:
                raise self.syntax.error(f"write {function.usage}", child)
        return function.call(setting, *arguments, **keywords)

    def _columns(self) -> list[str]:
        return [] if self.reads.store is None else list(filter(str.isidentifier, self.reads.store.schema))

    def _unknown(self, kind: str, name: str, choices: list[str], node: ast.expr) -> QueryError:
        spellings = {
            it: it if it.isidentifier() or it in NAMES or it in FUNCTIONS else f"extra({it!r})"
            for it in choices
        }
        return self.syntax.unknown(kind, name, spellings, node)

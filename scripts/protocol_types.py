"""Writes the front end's types from those in inif/editor/protocol: `python -m scripts.protocol_types`."""

import ast
import inspect
import json
import textwrap
import types
import typing
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, Union

from pydantic import BaseModel

from inif.editor.protocol import grids, messages, parts, questions, replies, requests, sockets
from inif.editor.protocol.arrays import InTypeScript
from inif.editor.protocol.fields import Mode
from inif.view.sample_list import Verdict

TARGET = Path(__file__).parent.parent / "js" / "src" / "state" / "protocol.ts"

_HEADER = "/** Generated from inif/editor/protocol by `python -m scripts.protocol_types`. Do not edit. */"
_ROOTS = (parts.SnapshotPayload, replies.AnswersPayload)
_ALIASES: dict[str, Any] = {
    "Mode": Mode,
    "ValueType": requests.ValueType,
    "Measure": grids.Measure,
    "Target": requests.Target,
    "Edit": requests.AnyEdit,
    "Navigation": requests.Navigation,
    "Command": requests.Command,
    "Question": questions.Question,
    "Envelope": requests.Envelope,
    "Incoming": messages.Outgoing,
    "SocketMessage": sockets.SocketMessage,
}
_PLAIN = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
    object: "unknown",
}


class TypeScriptWriter:
    def __init__(self) -> None:
        self._interfaces: dict[type, str] = {}

    def source(self) -> str:
        aliases = [f"export type {name} = {self._spelled(kind)};" for name, kind in _ALIASES.items()]
        for root in _ROOTS:
            self._type(root)
        names = json.dumps(list(parts.SnapshotPayload.__annotations__))
        verdicts = ", ".join(f"{it.name.lower()}: {it.value}" for it in Verdict)
        constants = [
            f"export const PART_NAMES = {names} as const;",
            f"export const Verdict = {{ {verdicts} }} as const;",
        ]
        return "\n\n".join([_HEADER, *constants, *aliases, *self._interfaces.values()]) + "\n"

    def _type(self, kind: Any) -> str:
        return next((name for name, alias in _ALIASES.items() if alias == kind), None) or self._spelled(kind)

    def _spelled(self, kind: Any) -> str:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (Annotated, NotRequired):
            names = [it.name for it in arguments[1:] if isinstance(it, InTypeScript)]
            return names[-1] if names else self._type(arguments[0])
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        if origin in (Union, types.UnionType):
            return " | ".join(dict.fromkeys(map(self._type, arguments)))
        if origin is list:
            item = self._type(arguments[0])
            return f"({item})[]" if " | " in item else f"{item}[]"
        if origin is tuple:
            return f"[{', '.join(map(self._type, arguments))}]"
        if origin is dict:
            return f"Record<{', '.join(map(self._type, arguments))}>"
        return _PLAIN.get(kind) or self._interface(kind)

    def _interface(self, kind: type) -> str:
        name = kind.__name__.removesuffix("Payload")
        if kind not in self._interfaces:
            self._interfaces[kind] = ""
            comments = _comments(kind)
            lines = [*comments.get("", []), f"export interface {name} {{"]
            for field, (annotation, is_optional) in _fields(kind).items():
                lines += [f"  {line}" for line in comments.get(field, [])]
                lines.append(f"  {field}{'?' * is_optional}: {self._type(annotation)};")
            self._interfaces[kind] = "\n".join([*lines, "}"])
        return name


def _fields(kind: type) -> dict[str, tuple[Any, bool]]:
    """Each field's type, and whether it may be left out."""
    if issubclass(kind, BaseModel):
        # A model without a kind is also published, and then has all its fields.
        is_request = "kind" in kind.model_fields
        return {
            name: (it.annotation, is_request and not it.is_required())
            for name, it in kind.model_fields.items()
        }
    hints = typing.get_type_hints(kind, include_extras=True)
    return {name: (hint, typing.get_origin(hint) is NotRequired) for name, hint in hints.items()}


def _comments(kind: type) -> dict[str, list[str]]:
    """The docstring of each field, and under "" that of the class."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    assert isinstance(definition, ast.ClassDef)
    texts = {"": ast.get_docstring(definition)}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                texts[name] = text
    return {
        name: [f"/** {' '.join(text.split()).replace('None', 'Null')} */"]
        for name, text in texts.items()
        if text
    }


if __name__ == "__main__":
    TARGET.write_text(TypeScriptWriter().source(), encoding="utf-8")

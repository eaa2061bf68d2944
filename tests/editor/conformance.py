"""Checks what is really sent against the protocol's types, from which the page's are generated."""

import json
import types
import typing
from functools import cache
from typing import Annotated, Literal, NotRequired, Union

from pydantic import BaseModel

_CHECKED_ITEMS = 4


def check(text, kind):
    value = json.loads(text, object_hook=lambda node: node["head"] if "$bulk" in node else node)
    if problem := mismatch(value, kind):
        raise AssertionError(f"inif/editor/protocol does not describe what is sent: {problem}")


@cache
def fields_of(kind):
    return typing.get_type_hints(kind, include_extras=True)


def mismatch(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    wrong = f"{value!r:.60} is no {kind}"
    if origin is Annotated and arguments[1].name.endswith("Array"):
        return (
            None
            if isinstance(value, dict) and f"{value.get('$array', '').title()}Array" == arguments[1].name
            else wrong
        )
    if origin in (Annotated, NotRequired):
        return mismatch(value, arguments[0])
    if origin is Literal:
        return None if value in arguments else wrong
    if origin in (Union, types.UnionType):
        problems = [mismatch(value, option) for option in arguments]
        return problems[0] if all(problems) else None
    if origin in (list, tuple):
        if not isinstance(value, list) or (origin is tuple and len(value) != len(arguments)):
            return wrong
        return first(map(mismatch, value, arguments * _CHECKED_ITEMS))
    if origin is dict:
        return first(mismatch(item, arguments[1]) for item in value.values())
    if typing.is_typeddict(kind):
        fields = fields_of(kind)
        if not isinstance(value, dict) or not kind.__required_keys__ <= value.keys() <= fields.keys():
            return (
                f"{list(value) if isinstance(value, dict) else value} are not the fields of {kind.__name__}"
            )
        return first(mismatch(item, fields[name]) for name, item in value.items())
    if issubclass(kind, BaseModel):
        return None if isinstance(value, dict) and value.keys() == kind.model_fields.keys() else wrong
    return None if type(value) is kind or (kind is float and type(value) is int) else wrong


def first(problems):
    return next(filter(None, problems), None)

"""How pydantic validates and dumps a list of tokens."""

import copy
from functools import partial
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from inif.tokens.columns import Columns
from inif.tokens.packed import PackedTokens
from inif.tokens.token import TokenOrSeqRef, unpack


class SetAside:
    """A serialisation context that keeps tokens out of the output, leaving `marker` in their place."""

    def __init__(self, marker: str) -> None:
        self.marker = marker
        self.columns: list[Columns] = []


def list_schema(kind: type[PackedTokens], handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
    as_list = core_schema.list_schema(handler.generate_schema(TokenOrSeqRef), fail_fast=True)
    serializer = core_schema.wrap_serializer_function_ser_schema(_serialized, schema=as_list, info_arg=True)
    return core_schema.no_info_wrap_validator_function(
        partial(_validated, kind), as_list, serialization=serializer
    )


def _validated(
    kind: type[PackedTokens], value: Any, as_list: core_schema.ValidatorFunctionWrapHandler
) -> PackedTokens:
    if isinstance(value, Columns):
        return kind(value)
    if isinstance(value, kind):
        return copy.copy(value)
    if type(value) is list:
        try:
            return kind(Columns.from_dicts(value))
        except (KeyError, TypeError, ValueError):
            pass  # Token objects, or a mistake whose place pydantic will name.
    return kind(as_list(value))


def _serialized(
    tokens: PackedTokens,
    as_list: core_schema.SerializerFunctionWrapHandler,
    info: core_schema.SerializationInfo,
) -> Any:
    if isinstance(info.context, SetAside):
        info.context.columns.append(tokens.columns())
        return info.context.marker
    return as_list(unpack(tokens.columns()))

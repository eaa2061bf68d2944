"""One token as a Python object, and the passage between such objects and packed columns."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, Protocol, Self

import numpy as np
from pydantic import BeforeValidator

from inif.base.model import (
    UNKNOWN_SLOT,
    InifModel,
    collection_paused,
    set_fields,
    set_given,
    set_private,
    set_unknown,
)
from inif.base.ranges import Ints
from inif.base.values import loads, plain, same
from inif.tokens.columns import RESERVED, Columns, check_key, pack_extras
from inif.tokens.extra_column import Column, Unparsed
from inif.tokens.holders import Holders, holders_of
from inif.tokens.table import TABLE, Codes, check_pair

_ALL_GIVEN = set(RESERVED)
_free_keys: set[str] = set()


class _HasColumns(Protocol):
    def columns(self, *, extras: bool = True) -> Columns: ...


class NamedRun(Protocol):
    """What a ref needs of a `Sequence`."""

    @property
    def id(self) -> str: ...

    @property
    def tokens(self) -> _HasColumns: ...

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self: ...


class MissingSequenceError(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(name)

    def __str__(self) -> str:
        return f"a ref names sequence {self.args[0]!r}, which is not among the sequences"


class TokenOrSeqRef(InifModel):
    """A token of the vocabulary or, without an id, a ref to a shared `Sequence`.

    Any other field is an extra. Set and read extras with the methods, or as attributes.

    Args:
        token: The token's string, or the id of the sequence that a ref stands for.
        id: The id in the vocabulary, or None for a ref.

    Example:
        >>> token = inif.TokenOrSeqRef(token=" Paris", id=6342, logprob=-0.5)
        >>> token.logprob
        -0.5
    """

    token: str
    id: Annotated[int | None, BeforeValidator(plain)] = None

    if TYPE_CHECKING:

        @property
        def _extras(self) -> dict[str, Any]:
            """The extras as they are kept, where a list or dict may still be `Unparsed`."""

    def model_post_init(self, context: Any, /) -> None:
        check_pair(self.token, self.id)

    @property
    def is_sequence_ref(self) -> bool:
        """Whether this stands for a shared sequence, and is no token itself."""
        return self.id is None

    @property
    def sequence_id(self) -> str | None:
        """The sequence that this refers to, or None for a token of the vocabulary."""
        return self.token if self.id is None else None

    @property
    def extras(self) -> dict[str, Any]:
        """The extras as they are now. Change them with `set_extra` and `pop_extra`."""
        return _ExtrasSnapshot(self.__pydantic_extra__)

    def set_extra(self, key: str, value: Any) -> None:
        """Attach a value to this token.

        Args:
            key: The extra's name.
            value: A JSON value. Arrays, tensors and tuples become lists.

        Raises:
            ValueError: If the value cannot be saved, or the key is `token` or `id`.

        Example:
            >>> token = inif.TokenOrSeqRef(token=" Paris", id=6342)
            >>> token.set_extra("probe", (0.1, 0.9))
            >>> token.get_extra("probe")
            [0.1, 0.9]
        """
        if type(key) is not str or key not in _free_keys:
            key = check_key(key)
            _free_keys.add(key)
        self._extras[key] = value if type(value) is float else plain(value)

    def get_extra(self, key: str, default: Any = None) -> Any:
        """Read one extra.

        Args:
            key: The extra's name.
            default: What to return if the token has no such extra.

        Returns:
            The value, or `default`.
        """
        value = self._extras.get(key, default)
        if type(value) is Unparsed:
            value = self._extras[key] = loads(value.json)
        return value

    def has_extra(self, key: str) -> bool:
        """Tell whether this token has an extra.

        Args:
            key: The extra's name.

        Returns:
            True even if its value is None.
        """
        return key in self._extras

    def pop_extra(self, key: str, default: Any = None) -> Any:
        """Remove one extra.

        Args:
            key: The extra's name.
            default: What to return if the token has no such extra.

        Returns:
            The value that it had, or `default`.
        """
        value = self._extras.pop(key, default)
        return loads(value.json) if type(value) is Unparsed else value

    def expanded_tokens(self, sequences: Iterable[NamedRun]) -> list["TokenOrSeqRef"]:
        """List the tokens that this stands for.

        Args:
            sequences: The sequences of the document.

        Returns:
            This token alone or, for a ref, fresh copies of its sequence's tokens.

        Raises:
            ValueError: If a ref's sequence is not among `sequences`.
        """
        if self.id is not None:
            return [self]
        for sequence in sequences:
            if sequence.id == self.token:
                return unpack(pack([self]).expanded([0], [sequence.tokens.columns()]))
        raise MissingSequenceError(self.token)

    def __getattr__(self, name: str) -> Any:
        if name == "_extras" or name not in self._extras:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.get_extra(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in RESERVED:
            pair = TokenOrSeqRef(**(self.__dict__ | {name: value}))
            lists = holders.living() if (holders := holders_of(self)) else []
            for holder in lists:
                holder.before_edit()
            set_fields(self, pair.__dict__)
            set_given(self, _ALL_GIVEN)
            for holder in lists:
                holder.forget_codes()
        elif name in _ATTRIBUTES:
            raise AttributeError(f"{name!r} is an attribute of every token; use set_extra({name!r}, value)")
        else:
            self.set_extra(name, value)

    def __delattr__(self, name: str) -> None:
        if not self.has_extra(name):
            raise AttributeError(f"this token has no extra {name!r}")
        self.pop_extra(name)

    def __copy__(self) -> Self:
        twin = self.assemble(dict(self.__dict__), dict(self._extras), self.__pydantic_fields_set__)
        # A ref's copy goes on meaning the sequence that the ref means now.
        known = self.__pydantic_private__ or {}
        set_private(twin, Holders(lists=(), scope=known.get("scope"), original=known.get("original", self)))
        return twin

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        twin = self.__copy__()
        for key, value in self._extras.items():
            if type(value) is not Unparsed:
                twin._extras[key] = copy.deepcopy(value, memo)
        return twin

    def __getstate__(self) -> dict[Any, Any]:
        return super().__getstate__() | {"__pydantic_private__": None}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TokenOrSeqRef):
            return NotImplemented
        if self is other:
            return True
        return self.__dict__ == other.__dict__ and same(self.__pydantic_extra__, other.__pydantic_extra__)


def _parsed_extras(token: TokenOrSeqRef) -> dict[str, Any]:
    extras = token._extras
    if Unparsed in map(type, extras.values()):
        for key in extras:
            token.get_extra(key)
    return extras


# pydantic reads a token's extras under its own name, and must find them parsed.
type.__setattr__(TokenOrSeqRef, "_extras", UNKNOWN_SLOT)
type.__setattr__(TokenOrSeqRef, "__pydantic_extra__", property(_parsed_extras, set_unknown))

_ATTRIBUTES = frozenset(type.__dir__(TokenOrSeqRef))


class SharedToken(TokenOrSeqRef):
    """A token read from inside a ref. It is in no sample, so a write to it would be lost."""

    def _refuse(self) -> NoReturn:
        raise ValueError(
            "this token is inside a shared sequence, so it cannot be changed here; "
            "call sample.materialize_position(position) and change the token that it returns"
        )

    def set_extra(self, key: str, value: Any) -> NoReturn:
        self._refuse()

    def pop_extra(self, key: str, default: Any = None) -> NoReturn:
        self._refuse()

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        self._refuse()

    def __copy__(self) -> Any:
        return self.__deepcopy__()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Any:
        return unpack(pack([self]))[0]

    def __repr_name__(self) -> str:
        return TokenOrSeqRef.__name__


class _ExtrasSnapshot(dict[str, Any]):
    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("token.extras is a snapshot; use token.set_extra or token.pop_extra")

    __setitem__ = __delitem__ = __ior__ = pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def unpack(
    columns: Columns, kind: type[TokenOrSeqRef] = TokenOrSeqRef, holders: object = None
) -> list[TokenOrSeqRef]:
    """Make a new object for each token."""
    with collection_paused():
        tokens: list[TokenOrSeqRef] = list(map(object.__new__, repeat(kind, len(columns))))
        _run(map(set_fields, tokens, columns.pairs_by_token()))
        _run(map(set_unknown, tokens, columns.extras_by_token()))
        _run(map(set_given, tokens, repeat(_ALL_GIVEN)))
        _run(map(set_private, tokens, repeat(holders)))
    return tokens


def pack(tokens: Sequence[TokenOrSeqRef]) -> Columns:
    return Columns(codes_of(tokens), extras_of(tokens, np.arange(len(tokens))))


def codes_of(tokens: Sequence[TokenOrSeqRef]) -> Codes:
    return TABLE.encode([token.token for token in tokens], [token.id for token in tokens])


def extras_of(tokens: Sequence[TokenOrSeqRef], positions: Ints) -> dict[str, Column]:
    """The columns of tokens that stand at these positions."""
    rows = [token._extras for token in tokens]
    if not all(rows):
        positions, rows = positions[np.fromiter(map(bool, rows), np.bool_)], list(filter(None, rows))
    return pack_extras(positions, rows)


def _run(calls: Iterator[None]) -> None:
    deque(calls, maxlen=0)

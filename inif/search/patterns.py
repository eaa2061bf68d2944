"""Regular expressions over single tokens and over the text that tokens spell."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, pairwise
from time import monotonic
from typing import Any

import numpy as np
import regex

from inif.base.limits import MAX_PATTERN_REPEATS
from inif.base.ranges import Ints, Mask
from inif.search.corpus import Corpus
from inif.search.errors import QueryError
from inif.tokens.characters import Characters
from inif.tokens.table import TABLE, PerEntry

Compiled = re.Pattern[str] | regex.Pattern[str]
Pattern = str | Compiled

RUNAWAY_SECONDS = 2.0
# Several times what a pattern needs that matches at every character.
_SECONDS_PER_CHAR = 2e-6


class TextTagMode(StrEnum):
    """Which tokens of each match a text regex tags."""

    ALL = "all"
    FIRST = "first"
    LAST = "last"


class Deadline:
    """One time limit for all the pattern matching of a search."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._end = monotonic() + (seconds or 0)

    def bind(self, pattern: Compiled, method: str) -> Any:
        """A method of the pattern that raises TimeoutError when time is up. `re` offers no such thing."""
        call = getattr(pattern, method)
        if self.seconds is None or isinstance(pattern, re.Pattern):
            return call
        return lambda text: call(text, timeout=self._remaining())

    @contextmanager
    def matching(self, chars: int) -> Iterator[None]:
        """Surrounds the matching of this many characters."""
        try:
            yield
        except TimeoutError:
            raise QueryError(
                f"the pattern was stopped after {self.seconds:g} seconds; try a simpler one"
            ) from None

    def _remaining(self) -> float:
        left = self._end - monotonic()
        if left <= 0:
            raise TimeoutError
        return left


class RunawayGuard(Deadline):
    """Stops only a pattern that makes no headway. Each batch gets its own time, which grows with its text."""

    def __init__(self) -> None:
        super().__init__(RUNAWAY_SECONDS)

    @contextmanager
    def matching(self, chars: int) -> Iterator[None]:
        self._end = monotonic() + RUNAWAY_SECONDS + chars * _SECONDS_PER_CHAR
        with super().matching(chars):
            yield


def compiled(pattern: Pattern) -> Compiled:
    if isinstance(pattern, re.Pattern | regex.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str):
        raise ValueError(f"a pattern is a string or a compiled regex, not a {type(pattern).__name__}")
    return _compile(pattern)


@functools.lru_cache(maxsize=64)
def _compile(pattern: str) -> Compiled:
    if "{" in pattern and _written_out_size(pattern) > MAX_PATTERN_REPEATS:
        raise QueryError(f"invalid pattern: its repeats add up to over {MAX_PATTERN_REPEATS:,}", pattern)
    try:
        return regex.compile(pattern)
    except regex.error as error:
        details = vars(error)  # Its stubs lack these attributes.
        raise QueryError(f"invalid pattern: {details['msg']}", pattern, details["pos"] or 0) from None
    except RecursionError:
        raise QueryError("invalid pattern: it nests too deeply", pattern) from None
    except (ValueError, KeyError, OverflowError) as error:
        raise QueryError(f"invalid pattern: {error}", pattern) from None


_PATTERN_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d{1,10})[\d,\s]*\}|.", re.DOTALL)


def _written_out_size(pattern: str) -> int:
    """`regex` unrolls counted repeats when it compiles, so nested ones can exhaust memory."""
    groups = [0]
    last = 0
    for piece in _PATTERN_PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append(0)
        elif piece[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif piece[1]:
            groups[-1] += last * max(int(piece[1]) - 1, 0)
        elif not piece[0].isspace():
            last = 1
            groups[-1] += 1
    return sum(groups)


def literal(text: str) -> Compiled:
    return regex.compile(regex.escape(text), regex.IGNORECASE)


@functools.lru_cache(maxsize=32)
def _verdicts(pattern: Compiled) -> PerEntry:
    return PerEntry(np.bool_)


def token_matches(codes: Ints, pattern: Compiled, deadline: Deadline) -> Mask:
    """Which tokens have the pattern somewhere in their string."""

    def work_out(entries: Ints) -> Mask:
        is_token = ~TABLE.is_ref(entries)
        found = np.zeros(len(entries), np.bool_)
        strings = TABLE.strings(entries[is_token])
        with deadline.matching(int(TABLE.lengths(entries).sum())):
            found[is_token] = np.fromiter(map(deadline.bind(pattern, "search"), strings), np.bool_)
        return found

    return _verdicts(pattern).of(codes, work_out)


def text_matches(corpus: Corpus, pattern: Compiled, deadline: Deadline) -> tuple[Ints, Ints]:
    """The tokens that share a character with each match, and the empty ones that complete its last."""
    strings = TABLE.strings(corpus.codes)
    characters = Characters(corpus.codes)
    refs = corpus.is_ref.nonzero()[0]
    bounds = np.unique(np.concatenate([corpus.offsets, refs, refs + 1]))
    hidden = set(refs.tolist())
    finditer = deadline.bind(pattern, "finditer")
    with deadline.matching(int(characters.offsets[-1])):
        spans = [
            () if start in hidden else [match.span() for match in finditer("".join(strings[start:end]))]
            for start, end in pairwise(bounds.tolist())
        ]
    stretch = np.arange(len(spans)).repeat(list(map(len, spans)))
    chars = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64).reshape(-1, 2)
    chars += characters.offsets[bounds[stretch], None]
    # A reversed pattern, `(?r)`, finds its matches last first.
    kept = (chars[:, 0] < chars[:, 1]).nonzero()[0]
    kept = kept[chars[kept, 0].argsort(kind="stable")]
    starts, ends = characters.to_tokens(chars[kept, 0], chars[kept, 1])
    return starts, np.minimum(ends, bounds[stretch[kept] + 1])

"""Checking the names in a query against the document, so that a mistyped one never gives an answer."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal

from inif.base.records import PADDING, ROLES, TokenExtras
from inif.search.corpus import Searchable
from inif.search.errors import QueryError

Kind = Literal["tag", "role", "extra", "scorer", "metadata key"]


def _extras_in(sample: Searchable) -> Iterator[str]:
    stored = sample.tokens.columns()
    yield from stored.extras
    if stored.ref_slots:
        yield from sample.expanded_columns().extras


_NAMES_IN: dict[Kind, Callable[[Searchable], Iterable[str]]] = {
    "tag": lambda sample: [tag.name for tag in sample.annotations],
    "role": lambda sample: [tag.name for tag in sample.annotations if tag.is_role or tag.name in ROLES],
    "extra": _extras_in,
    "scorer": lambda sample: [score.scorer for score in sample.scores],
    "metadata key": lambda sample: getattr(sample, "metadata", ()),
}
# The library itself writes these names, so a program may ask any document for them.
_STANDARD: dict[Kind, Collection[str]] = {
    "tag": (*ROLES, "generated", "reasoning", "tool_call", "special", PADDING),
    "role": ROLES,
    "extra": tuple(TokenExtras.model_fields),
}
_WORD = re.compile(r"\d+|[^\W\d_]+|[^\w\s-]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MIN_SLIP_LETTERS = 4
# Reading all of a document for each sample that is searched alone would make such a loop quadratic.
_CONSULTED_SAMPLES = 50
_LISTED_NAMES = 8


def is_slip(name: str, meant: str) -> bool:
    """Whether they differ only in case and separators, or by one letter in a word of four or more.

    Numbers, signs and short words tell names apart on purpose, as in `step2`, `answer?` and `option_b`.
    """
    from rapidfuzz.distance import OSA  # It takes 20 ms to load, and only an absent name needs it.

    words, others = (_WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold()) for text in (name, meant))
    if [word for word in words if not word.isalpha()] != [word for word in others if not word.isalpha()]:
        return False
    if (distance := OSA.distance("".join(words), "".join(others))) != 1:
        return distance == 0
    differing = set(words) ^ set(others)
    return any(len(word) >= _MIN_SLIP_LETTERS for word in differing)


def document_samples(samples: Iterable[Searchable]) -> Iterator[Searchable]:
    """All samples of the documents that these belong to."""
    scopes = dict.fromkeys(sample.tokens.scope for sample in samples)
    return (member for scope in scopes if scope for member in scope.members() or ())


class Names:
    """The names that one query asks of some samples, with a note for each that none of them has."""

    def __init__(self, samples: Sequence[Searchable]) -> None:
        self.samples = samples
        self._notes: dict[str, None] = {}
        self._present: dict[tuple[Kind, str], bool] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes)

    def note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def in_document(self, kind: Kind, name: str) -> bool:
        """Whether any sample has it, whether that sample is searched or not."""
        if (kind, name) not in self._present:
            self._present[kind, name] = any(name in _NAMES_IN[kind](sample) for sample in self.everywhere())
        return self._present[kind, name]

    def in_samples(self, kind: Kind, name: str) -> bool:
        return any(name in _NAMES_IN[kind](sample) for sample in self.samples)

    def everywhere(self) -> Iterator[Searchable]:
        yield from self.samples
        own = set(map(id, self.samples))
        yield from (sample for sample in document_samples(self.samples) if id(sample) not in own)

    def known(self, kind: Kind) -> list[str]:
        """The names of the searched samples, and of the first others in their document."""
        consulted = islice(self.everywhere(), len(self.samples) + _CONSULTED_SAMPLES)
        return list(dict.fromkeys(chain.from_iterable(map(_NAMES_IN[kind], consulted))))

    def check(self, kind: Kind, name: str, *, exact: bool = False, also: Iterable[str] = ()) -> None:
        """Raise QueryError if the name is a slip for one of the document's, or for one of `also`."""
        if not isinstance(name, str):
            raise ValueError(f"the name of a {kind} is text, not {name!r}")
        if self.in_samples(kind, name):
            return
        known = self.known(kind)
        if not exact and name not in known and name not in _STANDARD.get(kind, ()):
            candidates = chain(known, also, ROLES if kind == "role" else ())
            meant = next((other for other in candidates if is_slip(name, other)), None)
            if meant is not None and not self.in_document(kind, name):
                raise QueryError(f"there is no {kind} {name!r}; did you mean {meant!r}?")
        if name in known or not known:
            self.note(f"No sample that was read has the {kind} {name!r}.")
        else:
            listed = ", ".join(map(repr, known[:_LISTED_NAMES])) + ", ..." * (len(known) > _LISTED_NAMES)
            self.note(f"No sample that was read has the {kind} {name!r}; the document has {listed}.")

    def check_within(self, within: object) -> None:
        if isinstance(within, str):
            self.check("tag", within)
        elif within is not None:
            raise ValueError("within takes the name of one tag; for several, use tagged(...) in where")

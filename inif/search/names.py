"""Checking the names in a query against the document, so that a mistyped one never gives an answer."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter
from typing import Literal

from inif.base.errors import warn
from inif.base.records import PADDING, ROLES, TokenExtras
from inif.base.span_details import Authors, author_of, finishers
from inif.search.corpus import Searchable
from inif.search.errors import QueryError
from inif.search.spans import LABELLED, Label, SpanFilter

Kind = Literal["tag", "span", "tag or span", "author", "role", "extra", "scorer", "metadata key"]


_NAME = attrgetter("name")


def _extras_in(sample: Searchable) -> Iterator[str]:
    stored = sample.tokens.columns()
    yield from stored.extras
    if stored.ref_slots:
        yield from sample.expanded_columns().extras


def authors_in(sample: Searchable) -> Iterator[str]:
    """Who has labelled or finished a sample, with repeats."""
    yield from filter(None, map(author_of, sample.spans))
    yield from finishers(getattr(sample, "metadata", {}))


_NAMES_IN: dict[Kind, Callable[[Searchable], Iterable[str]]] = {
    "tag": lambda sample: [tag.name for tag in sample.annotations],
    "span": lambda sample: map(_NAME, sample.spans),
    "tag or span": lambda sample: map(_NAME, chain(sample.annotations, sample.spans)),
    "author": authors_in,
    "role": lambda sample: [tag.name for tag in sample.annotations if tag.is_role or tag.name in ROLES],
    "extra": _extras_in,
    "scorer": lambda sample: [score.scorer for score in sample.scores],
    "metadata key": lambda sample: getattr(sample, "metadata", ()),
}
# The library itself writes these names, so a program may ask any document for them.
_STANDARD_TAGS = (*ROLES, "generated", "reasoning", "tool_call", "special", PADDING)
_STANDARD: dict[Kind, Collection[str]] = {
    "tag": _STANDARD_TAGS,
    "tag or span": _STANDARD_TAGS,
    "role": ROLES,
    "extra": tuple(TokenExtras.model_fields),
}
_WORD = re.compile(r"\d+|[^\W\d_]+|[^\w\s-]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MIN_SLIP_LETTERS = 4
# Reading all of a document for each sample that is searched alone would make such a loop quadratic.
_CONSULTED_SAMPLES = 50
_LISTED_NAMES = 8


@lru_cache(maxsize=1024)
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


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED_NAMES:,} more" * (len(names) > _LISTED_NAMES)
    return ", ".join(map(repr, islice(names, _LISTED_NAMES))) + more


def document_samples(samples: Iterable[Searchable]) -> Iterator[Searchable]:
    """All samples of the documents that these belong to."""
    scopes = dict.fromkeys(sample.tokens.scope for sample in samples)
    return (member for scope in scopes if scope for member in scope.members() or ())


def check_own_name(sample: Searchable, kind: Kind, name: str) -> None:
    """Refuse a slip for one of this sample's own names. For any other, finding nothing here is right."""
    if name not in (own := list(_NAMES_IN[kind](sample))) and isinstance(name, str):
        Names([sample]).refuse_slip(kind, name, dict.fromkeys(own))


class Names:
    """The names that one query asks of some samples, with a note for each that none of them has.

    `by` and `status` narrow every name in the query that spans have.
    """

    def __init__(self, samples: Sequence[Searchable], by: Authors = None, status: str = "labelled") -> None:
        self.samples = samples
        self.which = SpanFilter.of(by, status)
        self._labels: dict[tuple[str, bool, SpanFilter | None], Label] = {}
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

    def noun(self, kind: Kind) -> str:
        """Messages about samples without spans speak of tags alone."""
        return "tag" if kind == "tag or span" and not any(sample.spans for sample in self.samples) else kind

    def check(self, kind: Kind, name: str, *, exact: bool = False, also: Iterable[str] = ()) -> None:
        """Raise QueryError if the name is a slip for one of the document's, or for one of `also`."""
        if not isinstance(name, str):
            raise ValueError(f"the name of a {self.noun(kind)} is text, not {name!r}")
        if self.in_samples(kind, name):
            return
        known, noun = self.known(kind), self.noun(kind)
        if not exact:
            self.refuse_slip(kind, name, [*known, *also, *(ROLES if kind == "role" else ())])
        if name in known or not known:
            self.note(f"No sample that was read has the {noun} {name!r}.")
        else:
            self.note(f"No sample that was read has the {noun} {name!r}; the document has {listed(known)}.")

    def _meant(self, kind: Kind, name: str, known: Collection[str]) -> str | None:
        """The known name that this one is a slip for, unless the document has this one too."""
        if name in known or name in _STANDARD.get(kind, ()):
            return None
        meant = next((other for other in known if is_slip(name, other)), None)
        return None if meant is None or self.in_document(kind, name) else meant

    def refuse_slip(self, kind: Kind, name: str, known: Collection[str]) -> None:
        if (meant := self._meant(kind, name, known)) is None:
            return
        # Of a file that is read a sample at a time, another sample may well have the name.
        is_part = any((scope := it.tokens.scope) and not scope.members() for it in self.samples)
        if not is_part or meant in _STANDARD.get(kind, ()):
            raise QueryError(f"there is no {self.noun(kind)} {name!r}; did you mean {meant!r}?")
        warn(f"a sample has no {self.noun(kind)} {name!r}; did you mean {meant!r}?")

    def warn_of_slip(self, kind: Kind, name: str) -> None:
        """For verbs that remove a name. They raise nothing, so that their cell can be run again."""
        if not self.in_samples(kind, name) and (meant := self._meant(kind, name, self.known(kind))):
            warn(f"there is no {kind} {name!r} to remove; did you mean {meant!r}?")

    def label(self, name: str, *, exact: bool = False, which: SpanFilter | None = None) -> Label:
        """Check the name of a tag or of spans. `which` narrows this name in place of the query's own."""
        if not isinstance(name, str) or (name, exact, which) not in self._labels:
            self.check("tag or span", name, exact=exact)
            label = Label(name, which or self.which)
            if (
                label.which != LABELLED
                and not self.in_document("span", name)
                and self.in_document("tag", name)
            ):
                if which is not None:
                    raise QueryError(f"by= and status= choose among spans, and {name!r} is a tag")
                label = Label(name)
            self.check_spans(*label)
            self._labels[name, exact, which] = label
        return self._labels[name, exact, which]

    def check_spans(self, name: str | None, which: SpanFilter) -> None:
        """Check the authors, and note it if there are spans of this name of which none counts."""
        for author in which.authors or ():
            self.check("author", author)
        named = (span for sample in self.samples for span in sample.spans if name in (None, span.name))
        if (first := next(named, None)) and not any(which.among([span]) for span in chain([first], named)):
            by = "" if which.authors is None else f" by {' or '.join(map(repr, which.authors))}"
            state = "made" if which.status == "any" else which.status
            self.note(f"No span{'' if name is None else f' named {name!r}'} that was read is {state}{by}.")

    def check_within(self, within: object) -> Label | None:
        if not isinstance(within, str | None):
            raise ValueError("within takes the name of one tag; for several, use tagged(...) in where")
        return None if within is None else self.label(within)

    def check_narrowing(self) -> None:
        """Once all names are checked, refuse a `by` or a `status` that narrowed none of them."""
        if self.which != LABELLED and all(label.which != self.which for label in self._labels.values()):
            raise QueryError("by= and status= choose among spans, and no name here is that of a span")

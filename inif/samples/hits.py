"""What selecting and searching return."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np

from inif.base.completion import Tidy, internal, offered
from inif.base.model import brief, collection_paused
from inif.base.ranges import Ints, Range, checked, from_arrays, fuse_arrays, spread, to_arrays
from inif.base.records import TokenAnnotation
from inif.base.span_details import Status, checked_name, span_metadata, tags_for
from inif.base.values import plain
from inif.samples import concordance
from inif.samples.searched import Searched
from inif.samples.span_records import add_like, new_span
from inif.samples.trace import Sequences, Trace
from inif.search.names import Names
from inif.tokens.columns import check_key
from inif.tokens.extra_column import Column
from inif.tokens.table import TABLE
from inif.tokens.token import TokenOrSeqRef

S = TypeVar("S", bound=Trace)

# Room for any position below a sample's number, so that one integer orders both.
POSITION_BITS = 32


@dataclass
class TokenSelection:
    """Some tokens of one sample, as its `select_by_` methods return them.

    Attributes:
        sample_id: The id of the sample.
        tokens: The tokens. They are live, so an extra that is set on one is set in the sample.
        positions: The position of each token: a stored one, or an expanded one if that was asked for.

    Example:
        >>> inif.example().samples[0].select_by_position([7, 6], expanded=True).positions
        [7, 6]
    """

    sample_id: str
    tokens: list[TokenOrSeqRef]
    positions: list[int]

    def __repr__(self) -> str:
        strings = [token.token for token in self.tokens[: brief.maxlist + 1]]
        return (
            f"TokenSelection(sample_id={self.sample_id!r}, "
            f"tokens={brief.repr(strings)}, positions={brief.repr(self.positions)})"
        )


class Hits(Generic[S], metaclass=Tidy):
    """What `find` returns: places in samples, which show as a concordance and can be tagged.

    Hits have a length, and iterate as `(sample, start, end)` in expanded positions. A slice, a list of
    indices or a mask narrows them. They stay right when refs fold or expand, and one whose tokens have
    moved is a `ValueError`.

    Args:
        samples: The samples that were searched.
        numbers: For each hit, the index of its sample in `samples`.
        starts: For each hit, its first position.
        ends: For each hit, the position after its last.
        notes: Sentences that say why a name in the search found nothing. They are shown with the hits.

    Example:
        >>> hits = inif.example().find("eiffel tower", within="user")
        >>> hits.texts
        [' Eiffel Tower']
        >>> hits.tag("landmark")
    """

    def __init__(
        self, samples: Sequence[S], numbers: Ints, starts: Ints, ends: Ints, notes: tuple[str, ...] = ()
    ) -> None:
        self.notes = notes
        self.samples = samples
        self.numbers = numbers
        self.starts = starts
        self.ends = ends
        self._searched = Searched(samples)

    @classmethod
    def of_ranges(cls, sample: S, ranges: Sequence[Range]) -> Self:
        """Make hits from ranges of one sample.

        Args:
            sample: The sample.
            ranges: Half-open ranges of expanded positions. Those that touch become one hit.

        Returns:
            The hits, in order.
        """
        starts, ends = to_arrays(checked(ranges, sample.position_map().expanded_length))
        return cls([sample], np.zeros(len(starts), np.int64), starts, ends)

    def __dir__(self) -> list[str]:
        return offered(super().__dir__(), type(self))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[S, int, int]]:
        return map(self._hit, self.numbers.tolist(), self.starts.tolist(), self.ends.tolist())

    def _hit(self, number: int, start: int, end: int) -> tuple[S, int, int]:
        self._searched.check_place(number, start, end)
        return self.samples[number], start, end

    @overload
    def __getitem__(self, which: int) -> tuple[S, int, int]: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray[Any, Any]) -> Self: ...
    def __getitem__(self, which: Any) -> tuple[S, int, int] | Self:
        """One hit, or those picked by a slice, a list of indices or a mask."""
        if not isinstance(which, np.ndarray) and hasattr(which, "tolist"):
            which = which.tolist()
        if isinstance(which, int):
            return self._hit(int(self.numbers[which]), int(self.starts[which]), int(self.ends[which]))
        return self._at(self.numbers[which], self.starts[which], self.ends[which])

    def _at(self, numbers: Ints, starts: Ints, ends: Ints) -> Self:
        """Other places that come from the same search."""
        hits = copy.copy(self)
        hits.numbers, hits.starts, hits.ends = numbers, starts, ends
        return hits

    def without(self, indices: Sequence[int]) -> Self:
        """Leave some hits out.

        Args:
            indices: The indices of the hits to leave out.

        Returns:
            The other hits.
        """
        return self[np.delete(np.arange(len(self)), list(indices))]

    def joined(self) -> Self:
        """Join the hits that touch or overlap.

        Returns:
            One hit for each stretch, in order.

        Example:
            >>> len(inif.example().samples[0].find(within="generated").joined())
            1
        """
        return self._at(*_joined(self.numbers, self.starts, self.ends)) if len(self) else self

    def first(self) -> Self:
        """Narrow each hit to its first token.

        Returns:
            As many hits, in the same order.

        Example:
            >>> inif.example().sentences(within="system").first().texts[0]
            'You'
        """
        return self._at(self.numbers, self.starts, self.starts + 1)

    def last(self) -> Self:
        """Narrow each hit to its last token, at which a model has read all of it.

        Returns:
            As many hits, in the same order.

        Example:
            >>> inif.example().sentences(within="system").last().texts[0]
            '.'
        """
        return self._at(self.numbers, self.ends - 1, self.ends)

    @property
    def texts(self) -> list[str]:
        """The text of each hit's tokens."""
        return [text for _, text, _ in self.contexts(0)]

    def contexts(self, width: int = 8) -> list[tuple[str, str, str]]:
        """Give each hit's text with the text around it.

        Args:
            width: How many tokens to take on each side.

        Returns:
            For each hit, the text before it, its own, and the text after it.
        """
        rows = []
        current = codes = None
        for number, start, end in np.column_stack([self.numbers, self.starts, self.ends]).tolist():
            if number != current or codes is None:
                current, codes = number, self._searched.codes(number)
            first = max(0, start - width)
            strings = TABLE.strings(codes[first : end + width])
            start, end = start - first, end - first
            rows.append(("".join(strings[:start]), "".join(strings[start:end]), "".join(strings[end:])))
        return rows

    def by_sample(self) -> Iterator[tuple[S, list[Range]]]:
        """Group the hits by sample.

        Returns:
            Each sample that has hits, with their fused ranges of expanded positions.
        """
        return grouped_by_sample(self.samples, self.numbers, self.starts, self.ends)

    def tag(self, name: str, metadata: dict[str, Any] | None = None) -> None:
        """Tag the tokens of every hit.

        Args:
            name: The tag. A sample that lacks it gets it.
            metadata: The metadata of the tag, in the samples where it is new.

        Raises:
            ValueError: A sample's tokens have moved since the search.

        Example:
            >>> doc = inif.example()
            >>> doc.find("eiffel tower", within="user").tag("asked")
            >>> doc.find(within="asked").joined().texts
            [' Eiffel Tower']
        """
        template = TokenAnnotation(name=name, metadata=metadata or {})
        add_tag(self.checked_by_sample(), template)

    def add_spans(
        self,
        name: str,
        *,
        by: str | None = None,
        note: str | None = None,
        confidence: float | None = None,
        status: Status = "labelled",
        metadata: dict[str, Any] | None = None,
    ) -> int:
        """Make a span of each hit, stamped with the time. Unlike a tag's ranges, neighbours stay apart.

        Doing it twice adds nothing. Where the author has a span of this name on just these tokens, it takes
        the details given here, but a suggestion never replaces a decision.

        Args:
            name: The spans' name.
            by: Their author. Without it they have none.
            note: A remark to keep with each.
            confidence: How sure the author is.
            status: `"labelled"`, or `"suggested"` or `"rejected"`, which count only where they are asked for.
            metadata: Anything else about each, as JSON values.

        Returns:
            How many spans are new.

        Raises:
            ValueError: A sample's tokens have moved since the search.

        Example:
            >>> doc = inif.example()
            >>> doc.sentences(within="system")[:2].add_spans("instruction", by="reviewer", note="the persona")
            2
        """
        details = span_metadata(by, note, confidence, metadata)
        template = new_span(checked_name(name), [], tags_for(status), details)
        self.checked_by_sample()
        by_number = defaultdict(list)
        for number, start, end in np.column_stack([self.numbers, self.starts, self.ends]).tolist():
            by_number[number].append((start, end))
        with collection_paused():
            return sum(add_like(self.samples[number], template, it) for number, it in by_number.items())

    def untag(self, name: str) -> None:
        """Take a tag off the tokens of every hit.

        Args:
            name: The tag.

        Raises:
            ValueError: A sample's tokens have moved since the search.
        """
        Names(self.samples).warn_of_slip("tag", name)
        for sample, ranges in self.checked_by_sample():
            sample.unannotate(name, ranges, expanded=True)

    def set_extra(self, key: str, value: Any) -> None:
        """Give every token of every hit the same extra.

        Args:
            key: The name of the extra.
            value: Its value, which may be anything that JSON can hold.

        Raises:
            ValueError: A sample's tokens have moved since the search.
        """
        key, packed = check_key(key), Column.pack(np.zeros(1, np.int32), [value]).values
        for sample, ranges in self.checked_by_sample():
            positions = spread(*to_arrays(ranges))
            sample.replace_extra(key, positions, Column(positions, packed.repeat(len(positions))))

    def remove_extra(self, key: str) -> None:
        """Remove an extra from every token of every hit.

        Args:
            key: The name of the extra.

        Raises:
            ValueError: A sample's tokens have moved since the search.
        """
        Names(self.samples).warn_of_slip("extra", key)
        for sample, ranges in self.checked_by_sample():
            sample.remove_extras(key, spread(*to_arrays(ranges)))

    @internal
    def checked_by_sample(self) -> list[tuple[S, list[Range]]]:
        """`by_sample`, for whatever writes to these tokens or computes from them.

        Returns:
            Each sample that has hits, with their fused ranges.

        Raises:
            ValueError: A sample's tokens have moved since the search.
        """
        groups = list(self.by_sample())
        for number, (sample, ranges) in zip(np.unique(self.numbers).tolist(), groups, strict=True):
            if self._searched.has_moved(number):
                raise ValueError(
                    f"sample {sample.id!r} has moved, gained or lost tokens since these hits were found"
                )
            # The stored length is nearly always enough to tell, and needs no look at the refs.
            if (end := ranges[-1][1]) > len(sample.tokens) and end > sample.position_map().expanded_length:
                raise ValueError(f"sample {sample.id!r} has lost tokens since these hits were found")
        return groups

    def __repr__(self) -> str:
        return concordance.as_text(self)

    def _repr_html_(self) -> str:
        return concordance.as_html(self)


def _joined(numbers: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
    bases = numbers.astype(np.int64) << POSITION_BITS
    order = (bases + starts).argsort(kind="stable")
    starts, ends = fuse_arrays((bases + starts)[order], (bases + ends)[order])
    numbers = starts >> POSITION_BITS
    bases = numbers << POSITION_BITS
    return numbers, starts - bases, ends - bases


def grouped_by_sample(
    samples: Sequence[S], numbers: Ints, starts: Ints, ends: Ints
) -> Iterator[tuple[S, list[Range]]]:
    """`Hits.by_sample` for hits that are used at once, so that no sample's tokens need remembering."""
    numbers, starts, ends = _joined(numbers, starts, ends)
    ranges = from_arrays(starts, ends)
    firsts = np.diff(numbers, prepend=-1).nonzero()[0]
    bounds = pairwise([*firsts.tolist(), len(ranges)])
    for number, (first, last) in zip(numbers[firsts].tolist(), bounds, strict=True):
        yield samples[number], ranges[first:last]


def add_tag(
    groups: Sequence[tuple[S, list[Range]]], template: TokenAnnotation, sequences: Sequences = None
) -> None:
    """Tag fused expanded ranges that are known to fit their samples."""
    name, metadata = template.name, template.metadata
    for sample, ranges in groups:
        sample.add_expanded_ranges(name, ranges, plain(metadata) if metadata else {}, sequences)

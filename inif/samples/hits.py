"""What selecting and searching return."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np

from inif.base.model import brief, collection_paused, counted, exclusive
from inif.base.ranges import Ints, Range, checked, from_arrays, fuse_arrays, spread, to_arrays
from inif.base.records import TokenAnnotation
from inif.base.values import plain
from inif.samples.trace import Sequences, Trace
from inif.tokens.columns import check_key
from inif.tokens.extra_column import Column
from inif.tokens.list import TokenList
from inif.tokens.table import TABLE
from inif.tokens.token import TokenOrSeqRef

S = TypeVar("S", bound=Trace)

_SHOWN_HITS = 20
_SHOWN_CHARS = 120
# Room for any position below a sample's number, so that one integer orders both.
_POSITION_BITS = 32


@dataclass
class TokenSelection:
    """Tokens of one sample, with their positions."""

    sample_id: str
    tokens: list[TokenOrSeqRef]
    positions: list[int]

    def __repr__(self) -> str:
        strings = [token.token for token in self.tokens[: brief.maxlist + 1]]
        return (
            f"TokenSelection(sample_id={self.sample_id!r}, "
            f"tokens={brief.repr(strings)}, positions={brief.repr(self.positions)})"
        )


class Hits(Generic[S]):
    """Places in samples, as `(sample, start, end)` in expanded positions.

    Hit i is `[starts[i], ends[i])` of `samples[numbers[i]]`. Hits stay right when refs fold or expand.
    """

    def __init__(self, samples: Sequence[S], numbers: Ints, starts: Ints, ends: Ints) -> None:
        self.samples = samples
        self.numbers = numbers
        self.starts = starts
        self.ends = ends
        self._shifts = TokenList.shifts

    @classmethod
    def of_ranges(cls, sample: S, ranges: Sequence[Range]) -> Self:
        """Hits for expanded ranges of one sample."""
        starts, ends = to_arrays(checked(ranges, sample.position_map().expanded_length))
        return cls([sample], np.zeros(len(starts), np.int64), starts, ends)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[S, int, int]]:
        samples = map(self.samples.__getitem__, self.numbers.tolist())
        return zip(samples, self.starts.tolist(), self.ends.tolist(), strict=True)

    @overload
    def __getitem__(self, which: int) -> tuple[S, int, int]: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray[Any, Any]) -> Self: ...
    def __getitem__(self, which: Any) -> tuple[S, int, int] | Self:
        """One hit, or those picked by a slice, a list of indices or a mask."""
        if not isinstance(which, np.ndarray) and hasattr(which, "tolist"):
            which = which.tolist()
        if isinstance(which, int):
            return self.samples[self.numbers[which]], int(self.starts[which]), int(self.ends[which])
        picked = type(self)(self.samples, self.numbers[which], self.starts[which], self.ends[which])
        picked._shifts = self._shifts
        return picked

    def without(self, indices: Sequence[int]) -> Self:
        """All hits but those at these indices."""
        return self[np.delete(np.arange(len(self)), list(indices))]

    def joined(self) -> Self:
        """One hit for each stretch of hits that touch or overlap, in order."""
        if not len(self):
            return self
        bases = self.numbers.astype(np.int64) << _POSITION_BITS
        order = (bases + self.starts).argsort(kind="stable")
        starts, ends = fuse_arrays((bases + self.starts)[order], (bases + self.ends)[order])
        numbers = starts >> _POSITION_BITS
        bases = numbers << _POSITION_BITS
        return type(self)(self.samples, numbers, starts - bases, ends - bases)

    @property
    def texts(self) -> list[str]:
        """The text of each hit's tokens."""
        return [text for _, text, _ in self.contexts(0)]

    def contexts(self, width: int = 8) -> list[tuple[str, str, str]]:
        """Each hit's text, between that of the `width` tokens before it and after it."""
        rows = []
        current = codes = None
        for sample, start, end in self:
            if sample is not current or codes is None:
                current, codes = sample, sample.expanded_columns(extras=False).codes
            first = max(0, start - width)
            strings = TABLE.strings(codes[first : end + width])
            start, end = start - first, end - first
            rows.append(("".join(strings[:start]), "".join(strings[start:end]), "".join(strings[end:])))
        return rows

    def by_sample(self) -> Iterator[tuple[S, list[Range]]]:
        """Each sample that has hits, with their fused ranges."""
        joined = self.joined()
        numbers, ranges = joined.numbers, from_arrays(joined.starts, joined.ends)
        firsts = np.diff(numbers, prepend=-1).nonzero()[0]
        bounds = pairwise([*firsts.tolist(), len(ranges)])
        for number, (first, last) in zip(numbers[firsts].tolist(), bounds, strict=True):
            yield self.samples[number], ranges[first:last]

    def tag(self, name: str, metadata: dict[str, Any] | None = None) -> None:
        """Add every hit to the tag `name`."""
        template = TokenAnnotation(name=name, metadata=metadata or {})
        with collection_paused():
            add_tag(self._still_inside(), template)

    def untag(self, name: str) -> None:
        """Take the tag `name` off every hit."""
        for sample, ranges in self._still_inside():
            sample.unannotate(name, ranges, expanded=True)

    def set_extra(self, key: str, value: Any) -> None:
        """Give every token of every hit this extra."""
        key, packed = check_key(key), Column.pack(np.zeros(1, np.int32), [value]).values
        for sample, ranges in self._still_inside():
            positions = spread(*to_arrays(ranges))
            sample.write_extra(key, positions, Column(positions, packed.repeat(len(positions))))

    def remove_extra(self, key: str) -> None:
        """Remove this extra from every token of every hit."""
        for sample, ranges in self._still_inside():
            sample.remove_extras(key, spread(*to_arrays(ranges)))

    def _still_inside(self) -> list[tuple[S, list[Range]]]:
        groups = list(self.by_sample())
        for sample, ranges in groups:
            if sample.tokens.last_shift > self._shifts:
                raise ValueError(
                    f"sample {sample.id!r} has gained or lost tokens since these hits were found"
                )
            # The stored length is nearly always enough to tell, and needs no look at the refs.
            if (end := ranges[-1][1]) > len(sample.tokens) and end > sample.position_map().expanded_length:
                raise ValueError(f"sample {sample.id!r} has lost tokens since these hits were found")
        return groups

    def _summary(self) -> str:
        return f"{counted(len(self), 'hit')} in {counted(len(np.unique(self.numbers)), 'sample')}"

    def _rows(self) -> Iterator[tuple[str, ...]]:
        shown = self[:_SHOWN_HITS]
        for (sample, start, end), context in zip(shown, shown.contexts(), strict=True):
            yield sample.id, f"{start}:{end}", *(text[:_SHOWN_CHARS].replace("\n", "↵") for text in context)

    def __repr__(self) -> str:
        lines = [
            f"  {name} {place}  {before}[{hit}]{after}" for name, place, before, hit, after in self._rows()
        ]
        return "\n".join([f"<{self._summary()}>", *lines, *["  ..."] * (len(self) > _SHOWN_HITS)])

    def _repr_html_(self) -> str:
        rows = "".join(_HTML_ROW.format(*map(html.escape, row)) for row in self._rows())
        more = f", the first {_SHOWN_HITS} shown" if len(self) > _SHOWN_HITS else ""
        # The classes keep MathJax from reading dollar signs in the text as formulas.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            '<caption style="text-align:left;white-space:nowrap">'
            f"{self._summary()}{more}</caption>{rows}</table>"
        )


_TEXT_CELL = "white-space:pre;font-family:monospace"
_HTML_ROW = (
    '<tr><td style="text-align:left"><bdi>{}</bdi></td><td>{}</td>'
    f'<td style="{_TEXT_CELL};text-align:right;padding-right:0"><bdi>{{}}</bdi></td>'
    f'<td style="{_TEXT_CELL};text-align:left;padding-left:0">'
    "<mark><bdi>{}</bdi></mark><bdi>{}</bdi></td></tr>"
)


@exclusive
def add_tag(
    groups: Sequence[tuple[S, list[Range]]], template: TokenAnnotation, sequences: Sequences = None
) -> None:
    """Tag fused expanded ranges that are known to fit their samples."""
    name, metadata = template.name, template.metadata
    for sample, ranges in groups:
        sample.add_ranges(name, sample.expand_touched(ranges, sequences), plain(metadata) if metadata else {})

"""From rows to tokens, for a batch of samples that are laid end to end."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from inif.base.ranges import Mask, Range, from_arrays
from inif.io.spans.folding import FoldedText, fold
from inif.io.spans.occurrences import occurrences
from inif.io.spans.ordering import Excludes, Mention, settle
from inif.io.spans.report import Entry, entry_for, shortened
from inif.io.spans.rows import Extent, SpanRow
from inif.search.corpus import Corpus
from inif.tokens.characters import Characters

NOT_FOUND = "it is not in the sample's text"
_LISTED_PLACES = 20
_HINTS, _HINT_PERCENT, _MAX_HINT_WORK = 200, 75, 10_000_000
# A judge that is asked for short quotes cuts them anywhere. Shorter ones turn up inside words by chance.
_LENGTH_THAT_MAY_CUT_WORDS = 20


@dataclass
class Outcome:
    """The rows that got no tokens."""

    bad: dict[int, str] = field(default_factory=dict)
    unmatched: list[Entry] = field(default_factory=list)
    ambiguous: list[Entry] = field(default_factory=list)


Placed = tuple[SpanRow, list[Range]]
"""A row, and the expanded positions of its span."""


class Placer:
    """With `within`, spans must lie in the tokens of `inside`. Otherwise a quote must only touch them."""

    def __init__(
        self, corpus: Corpus, inside: Mask, within: str | None, excludes: Excludes, outcome: Outcome
    ) -> None:
        self._inside, self._within, self._excludes, self._outcome = inside, within, excludes, outcome
        self._characters = Characters(corpus.codes)
        self._token_edges: list[int] = corpus.offsets.tolist()
        self._edges = self._characters.offsets[corpus.offsets]
        # Parts of a chat can touch, as a prompt and its continuation do.
        turns = np.flatnonzero(np.diff(inside))
        self._folded = FoldedText(
            self._characters.text, np.append(self._edges, self._characters.offsets[turns + 1])
        )
        self._folded_edges: list[int] = self._folded.folded_offsets(self._edges).tolist()
        self._between_words = self._folded.between_words.tobytes()
        is_inside = inside.repeat(np.diff(self._characters.offsets)).take(self._folded.sources)
        self._inside_before = np.append(0, is_inside.cumsum()).data

    def place(self, rows: list[list[SpanRow]]) -> list[list[Placed]]:
        """For each sample's rows, those that have a place, in their order."""
        found = [list(self._place_sample(number, own)) for number, own in enumerate(rows)]
        quoted = [mention for own in found for mention, ranges in own if ranges is None]
        starts = np.array([mention.starts[0] for mention in quoted], np.int64)
        ends = starts + np.array([mention.length for mention in quoted], np.int64)
        tokens = iter(from_arrays(*self._characters.to_tokens(*self._folded.original_ranges(starts, ends))))
        placed: list[list[Placed]] = []
        for own, shift, limit in zip(found, self._token_edges, self._token_edges[1:], strict=False):
            placed.append([])
            for mention, ranges in own:
                pairs = [next(tokens)] if ranges is None else ranges
                placed[-1].append((mention.row, [(a - shift, min(b, limit) - shift) for a, b in pairs]))
        return placed

    def _place_sample(self, number: int, rows: list[SpanRow]) -> Iterator[tuple[Mention, list[Range] | None]]:
        """Rows with offsets come with their tokens. Those of the quotes are worked out all at once."""
        first, last = self._folded_edges[number : number + 2]
        everywhere = occurrences(
            self._folded.text[first:last], {it.quote for it in rows if it.extents is None}
        )
        allowed = {quote: self._allowed(starts, len(quote), first) for quote, starts in everywhere.items()}
        mentions, ranges = [], {}
        for row in rows:
            if row.extents is not None:
                if (own := self._by_offsets(number, row, row.extents)) is not None:
                    ranges[row.number] = own
                    mentions.append(self._mention_of(row, own, first))
            elif starts := allowed[row.quote]:
                mentions.append(Mention(row, starts, len(row.quote)))
            else:
                self._report_unmatched(number, row, [first + start for start in everywhere[row.quote]])
        if any(len(starts) > 1 for starts in allowed.values()):
            settle(mentions, self._excludes)
        for mention in mentions:
            if len(mention.starts) == 1:
                yield mention, ranges.get(mention.row.number)
            else:
                reason = f"it could be in {len(mention.starts):,} places"
                places = self._places(number, mention.starts, mention.length)
                self._outcome.ambiguous.append(entry_for(mention.row, reason, places))

    def _allowed(self, starts: list[int], length: int, shift: int) -> list[int]:
        whole, before = self._between_words, self._inside_before
        needed = length if self._within else 1
        inside = [at for start in starts if before[(at := start + shift) + length] - before[at] >= needed]
        words = [at for at in inside if whole[at] and whole[at + length]]
        if words or length < _LENGTH_THAT_MAY_CUT_WORDS:
            return words
        whole_characters = self._folded.between_characters
        return [at for at in inside if whole_characters[at] and whole_characters[at + length]]

    def _report_unmatched(self, number: int, row: SpanRow, starts: list[int]) -> None:
        length = len(row.quote)
        if not starts:
            reason = NOT_FOUND
            if nearest := self._nearest(number, row.quote):
                starts, length = [nearest[0]], nearest[1] - nearest[0]
                [(first, last)] = self._places(number, starts, length)
                text = self._characters.text[self._edges[number] + first : self._edges[number] + last]
                reason += f"; the nearest is {shortened(text)!r}"
        elif not any(self._between_words[at] and self._between_words[at + length] for at in starts):
            reason = "it is only part of a longer word or number"
        elif self._within:
            reason = f"it is not within {self._within!r}"
        else:
            reason = "it is only in the chat template or the padding"
        self._outcome.unmatched.append(entry_for(row, reason, self._places(number, starts, length)))

    def _nearest(self, number: int, quote: str) -> Range | None:
        """The folded text that a misquote may stand for. It is slow to find, and is only ever shown."""
        from rapidfuzz.fuzz import partial_ratio_alignment

        first, last = self._folded_edges[number : number + 2]
        if len(self._outcome.unmatched) >= _HINTS or (last - first) * len(quote) > _MAX_HINT_WORK:
            return None
        found = partial_ratio_alignment(quote, self._folded.text[first:last], score_cutoff=_HINT_PERCENT)
        return (first + found.dest_start, first + found.dest_end) if found else None

    def _places(self, number: int, starts: list[int], length: int) -> list[Range]:
        """In the characters of the sample's own text."""
        listed = np.array(starts[:_LISTED_PLACES], np.int64)
        firsts, lasts = self._folded.original_ranges(listed, listed + length)
        return from_arrays(firsts - self._edges[number], lasts - self._edges[number])

    def _mention_of(self, row: SpanRow, ranges: list[Range], fallback: int) -> Mention:
        """A row with offsets also helps to settle the quotes around it."""
        before = self._folded_before
        start, end = (before[ranges[0][0]], before[ranges[0][1]]) if ranges else (fallback, fallback)
        return Mention(row, [start], end - start)

    @cached_property
    def _folded_before(self) -> memoryview:
        """For each token, its offset in the folded text."""
        return self._folded.folded_offsets(self._characters.offsets).data

    def _by_offsets(self, number: int, row: SpanRow, extents: list[Extent]) -> list[Range] | None:
        try:
            pairs = [self._checked(number, extent) for extent in extents]
        except ValueError as error:
            self._outcome.bad[row.number] = str(error)
            return None
        shift = int(self._edges[number])
        text = " ".join(self._characters.text[start:end] for (start, end), _ in pairs)
        if row.quote and fold(text) != row.quote:
            self._outcome.bad[row.number] = (
                f"at its offsets, the sample {row.sample_id!r} has other text: {shortened(text)!r}; "
                "to go by the quote alone, leave the offsets out"
            )
        elif self._within and not all(self._inside[start:end].all() for _, (start, end) in pairs):
            places = [(start - shift, end - shift) for (start, end), _ in pairs]
            self._outcome.unmatched.append(entry_for(row, f"it is not within {self._within!r}", places))
        else:
            return [tokens for _, tokens in pairs]
        return None

    def _checked(self, number: int, extent: Extent) -> tuple[Range, Range]:
        """Its characters and tokens in the batch. Tokens that miss the characters are another model's."""
        first, last = self._token_edges[number : number + 2]
        shift, limit = self._edges[number : number + 2].tolist()
        start, end, token_start, token_end = extent
        if token_start is not None and token_end is not None and 0 <= token_start < token_end <= last - first:
            tokens = first + token_start, first + token_end
            begins, ends = map(int, self._characters.to_characters(*tokens))
            if start is None or (max(0, begins - shift), ends - shift) == (start, end):
                return (max(begins, shift), ends), tokens
        if start is None or end is None:
            raise ValueError(f"the tokens {token_start} to {token_end} are no part of the sample")
        if not 0 <= start < end <= limit - shift:
            raise ValueError(f"{start} to {end} is no part of the sample's {limit - shift:,} characters")
        begins, ends = map(int, self._characters.to_tokens(shift + start, shift + end))
        return (shift + start, shift + end), (begins, min(ends, last))

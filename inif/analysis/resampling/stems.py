"""The start of a sample, and the new samples that grow from it."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from inif.analysis.model.interventions.new_tokens import Growth
from inif.analysis.model.padding import padding_mask
from inif.base.ranges import Range, from_positions, intersect, to_arrays, to_mask
from inif.base.records import ROLE_SOURCE, Text
from inif.base.values import plain
from inif.chat.messages import REASONING
from inif.chat.raw_output import END_THINK, THINK
from inif.converters.assembly import GENERATED
from inif.samples import roles
from inif.samples.links import ORIGIN
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import decode

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

_TEMPLATE = "template"
# A token's string can depend on those before it, but not on many.
_DECODED_CONTEXT = 8


class Stem:
    """The tokens of a sample before an expanded position."""

    def __init__(self, origin: Sample, position: int, model: "LanguageModel", stops: Collection[int]) -> None:
        self.origin, self.position, self.stops = origin, position, stops
        self.name = f"{origin.id}@{position}"
        self._model = model
        self._whole = whole = origin.expanded()
        self._columns = whole.tokens.columns().take(np.arange(position))
        real = ~padding_mask(whole)[:position]
        self._ids: list[int] = TABLE.ids(self._columns.codes[real]).tolist()
        self.length = len(self._ids)
        """Without padding."""
        template = to_mask(*to_arrays(whole.annotation_ranges(_TEMPLATE)), len(whole.tokens))[:position]
        self._is_text = real & ~template
        self.role = self._role()
        self._is_reasoning = self._starts_in_reasoning()
        tags = frozenset(filter(None, (GENERATED, self.role)))
        draft = partial(self.grown, sample_id=origin.id, made_by=None)
        self.growth = Growth(origin, draft, tags, frozenset([REASONING] if self.role else ()))

    def _has(self, name: str, position: int) -> bool:
        return bool(intersect(self._whole.annotation_ranges(name), [(position, position + 1)]))

    def _role(self) -> str | None:
        """Whose turn the new tokens are in."""
        names = [tag.name for tag in self._whole.annotations if tag.is_role and tag.name != _TEMPLATE]
        for position in (self.position, self.position - 1):
            if own := [name for name in names if self._has(name, position)]:
                return own[0]
        # A chat that ends with a header is waiting for the model's reply.
        is_waiting = self.position == len(self._whole.tokens) and not set(self._ids[-2:]) & set(self.stops)
        return "assistant" if names and is_waiting else None

    def _starts_in_reasoning(self) -> bool:
        tail = "".join(TABLE.strings(self._columns.codes[-_DECODED_CONTEXT:])).rstrip()
        is_tagged = self._has(REASONING, self.position) or self._has(REASONING, self.position - 1)
        return tail.endswith(THINK) or (is_tagged and not tail.endswith(END_THINK))

    def grown(self, new: list[int], sample_id: str, made_by: dict[str, Any] | None) -> Sample:
        """The sample that goes on with these ids. Only a draft, which has no `made_by`, keeps the extras."""
        whole, start = self._whole, self.position
        before = self._ids[-_DECODED_CONTEXT:]
        strings = decode(before + new, self._model.tokenizer)[len(before) :]
        length = start + len(new)
        end = length - (self.role is not None and new[-1] in self.stops)
        kept = self._columns if made_by is None else Columns(self._columns.codes)
        tags = ((tag, intersect(tag.ranges, [(0, start)])) for tag in whole.annotations)
        spans = ((span, [at for at in span.positions if at < start]) for span in whole.spans)
        sample = Sample(
            id=sample_id,
            tokens=Columns.join([kept, Columns.from_pairs(strings, new)]),
            texts=self._texts("".join(strings[: end - start]), length),
            annotations=[tag.model_copy(update={"ranges": own}, deep=True) for tag, own in tags if own],
            spans=[span.model_copy(update={"positions": own}, deep=True) for span, own in spans if own],
            **whole.model_dump(include={"target", "references", "choices"}, exclude_defaults=True),
        )
        if made_by is not None:
            earlier = {ORIGIN: plain(whole.metadata[ORIGIN])} if ORIGIN in whole.metadata else {}
            stopped = "end" if new[-1] in self.stops else "length"
            sample.metadata = {
                ORIGIN: {"sample": whole.id, "position": start, **made_by, "stopped": stopped, **earlier}
            }
        content = [(start, end)] * (start < end)
        if self.role is None:
            sample.annotate(GENERATED, content)
            return sample
        roles.add_part_tag(sample, GENERATED, content)
        roles.add_part_tag(sample, REASONING, self._reasoning(new[: end - start], strings))
        sample.annotate(self.role, content, {"source": ROLE_SOURCE})
        sample.annotate(_TEMPLATE, [(end, length)] * (end < length), {"source": ROLE_SOURCE})
        return sample

    def _reasoning(self, new: list[int], strings: list[str]) -> list[Range]:
        """Reasoning lasts until its closing tag, or until another marker, with which other formats end it."""
        markers, inside, text, positions = (
            self._model.tokenizer.added_tokens_decoder,
            self._is_reasoning,
            "",
            [],
        )
        for position, (token_id, string) in enumerate(zip(new, strings, strict=False), self.position):
            text = text[1 - len(END_THINK) :] + string
            if (
                THINK in text
                or END_THINK in text
                or (token_id in markers and string.strip().startswith(("<", "[")))
            ):
                inside, text = THINK in text, ""
            elif inside:
                positions.append(position)
        return from_positions(positions)

    def _texts(self, added: str, length: int) -> list[Text]:
        """The texts that begin before the cut. The last of them goes on with the new tokens."""
        *done, last = list(self._begun()) or [Text(name="text_0", start=0, end=self.position)]
        start = last.start or 0
        if self.role and last.end == self.position and not self._has(self.role, self.position - 1):
            done, start = [*done, last], self.position
            last = Text(name=f"{self.role}_{sum(text.name.startswith(f'{self.role}_') for text in done)}")
        value = "".join(TABLE.strings(self._columns.codes[start:][self._is_text[start:]])) + added
        return [
            *(text.model_copy(deep=True) for text in done),
            Text(name=last.name, value=value, start=start, end=length),
        ]

    def _begun(self) -> Iterator[Text]:
        return (text for text in self._whole.texts if text.start is not None and text.start < self.position)

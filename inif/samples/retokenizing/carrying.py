"""A sample's tags, spans and texts, moved onto other tokens."""

import copy
from collections.abc import Iterator
from typing import Any

from inif.base.ranges import Range, from_positions, fuse, intersect, subtract, to_positions
from inif.base.records import ROLE_SOURCE, Span, Text, TokenAnnotation
from inif.base.span_details import BY, author_of
from inif.chat.messages import CALL, REASONING, Part
from inif.chat.structure import Structure
from inif.samples.retokenizing.character_map import CharacterMap, same_words, tokens_for
from inif.samples.retokenizing.old_chat import OldChat
from inif.samples.roles import PART_SOURCE
from inif.samples.sample import Sample
from inif.tokens.characters import Characters

_TEMPLATE, _GENERATED = "template", "generated"
_PART_TAGS = (REASONING, CALL, _GENERATED)


class Carrier:
    """For a sample without refs, whose text stays as it is."""

    def __init__(self, sample: Sample, old: Characters, new: Characters, moves: CharacterMap) -> None:
        self.sample, self._old, self._new, self._moves = sample, old, new, moves
        self._length = len(new.offsets) - 1
        self.lost: list[dict[str, Any]] = []
        """The tags and spans of which nothing is left."""
        self.changed: list[dict[str, Any]] = []
        """Those that have other text than before, or less of it."""

    def spans(self) -> Iterator[Span]:
        for span in self.sample.spans:
            record = {"span": span.name, BY: author_of(span)}
            ranges = self._followed(from_positions(span.positions), record)
            if ranges or not span.positions:
                yield copy.deepcopy(span.replaced(positions=[])).replaced(positions=to_positions(ranges))

    def tags(self) -> list[TokenAnnotation]:
        framed = self._frame_tags()
        tags = []
        for tag in self.sample.annotations:
            if tag.name in framed or tag.is_role:
                ranges = framed.pop(tag.name, [])
            else:
                ranges = [] if tag.is_padding else self._followed(fuse(tag.ranges), {"tag": tag.name})
            if ranges or not tag.ranges:
                tags.append(copy.deepcopy(tag.replaced(ranges=[])).replaced(ranges=ranges))
        for name, ranges in framed.items():
            source = PART_SOURCE if name in _PART_TAGS else ROLE_SOURCE
            tags += [TokenAnnotation(name=name, ranges=ranges, metadata={"source": source})] if ranges else []
        return tags

    def texts(self) -> list[Text]:
        return [self._text(text, (0, self._length)) for text in self.sample.texts]

    def _text(self, text: Text, bounds: Range) -> Text:
        """Texts that touch go on touching, so a token that two share goes to the later."""
        if text.start is None or text.end is None:
            return self._placed(text, None, bounds)
        last = len(self.sample.tokens)
        start = self._edge(text.start) if text.start else 0
        return self._placed(text, (start, self._length if text.end == last else self._edge(text.end)), bounds)

    def _placed(self, text: Text, pair: Range | None, bounds: Range) -> Text:
        """A copy at `pair`, as far as that lies inside its parent's `bounds`."""
        start, end = (min(max(edge, bounds[0]), bounds[1]) for edge in pair) if pair else (None, None)
        inner = bounds if start is None or end is None else (start, end)
        children = [self._text(child, inner) for child in text.children]
        return copy.deepcopy(text.replaced(children=[])).replaced(start=start, end=end, children=children)

    def _edge(self, position: int) -> int:
        offset = self._moves.edge(int(self._old.offsets[position]))
        return int(self._new.offsets.searchsorted(offset, "right")) - 1

    def _frame_tags(self) -> dict[str, list[Range]]:
        """The new ranges of the tags that say what each token is. Each token keeps one role."""
        own = [tag for tag in self.sample.annotations if tag.is_role or tag.name in _PART_TAGS]
        tags = {tag.name: fuse((self._edge(a), self._edge(b)) for a, b in tag.ranges) for tag in own}
        if roles := [tag.name for tag in own if tag.is_role]:
            spoken = fuse(pair for role in roles if role != _TEMPLATE for pair in tags[role])
            tags[_TEMPLATE] = subtract([(0, self._length)], spoken)
        return tags

    def _followed(self, ranges: list[Range], record: dict[str, Any] | None = None) -> list[Range]:
        """Old tokens as new ones. What is lost or changed on the way is noted under `record`."""
        followed = []
        for start, end in ranges:
            first, last = map(int, self._old.to_characters(start, end))
            carried = self._moves.carried(first, last)
            followed += [tokens_for(self._new, *pair) for pair in carried]
            text = "".join(self._new.text[slice(*pair)] for pair in carried)
            if record and not (carried and same_words(self._old.text[first:last], text)):
                # Without the text, which would stay here if its tokens were masked later.
                noted = record | {"token_start": start, "token_end": end}
                (self.changed if carried else self.lost).append(noted)
        return fuse(followed)


class ChatCarrier(Carrier):
    """For a chat that is rendered afresh, whose roles and messages are where the new template has them."""

    def __init__(
        self,
        sample: Sample,
        old: Characters,
        new: Characters,
        moves: CharacterMap,
        chat: OldChat,
        to: Structure,
    ) -> None:
        super().__init__(sample, old, new, moves)
        self._chat, self._structure = chat, to

    def texts(self) -> list[Text]:
        fresh = dict(zip(map(id, self._chat.texts), self._structure.texts(), strict=True))
        whole = 0, self._length
        return [self._like(text, fresh.get(id(text)), whole) for text in self.sample.texts]

    def _like(self, text: Text, fresh: Text | None, bounds: Range) -> Text:
        """The old text, with its value and metadata, at the place of its twin in the new render."""
        if fresh is None:
            return self._text(text, bounds)
        inner = bounds if fresh.start is None or fresh.end is None else (fresh.start, fresh.end)
        twins = list(fresh.children)
        children = []
        for child in text.children:
            at = next((at for at, twin in enumerate(twins) if twin.name == child.name), None)
            children.append(self._like(child, None if at is None else twins.pop(at), inner))
        twin = copy.deepcopy(text.replaced(children=[]))
        return twin.replaced(start=fresh.start, end=fresh.end, children=children)

    def _text(self, text: Text, bounds: Range) -> Text:
        ranges = self._followed([(text.start or 0, text.end)]) if text.end and text.end != text.start else []
        return self._placed(text, (ranges[0][0], ranges[-1][1]) if ranges else None, bounds)

    def _frame_tags(self) -> dict[str, list[Range]]:
        has_roles = any(tag.is_role for tag in self.sample.annotations)
        tags = self._structure.roles() if has_roles else {}
        for name in _PART_TAGS:
            if self.sample.get_annotation(name) or (has_roles and name != _GENERATED):
                tags[name] = self._part_tag(name)
        return tags

    def _part_tag(self, name: str) -> list[Range]:
        """The parts that the tag had whole, those that only the new template shows, and the rest of it."""
        tagged = self.sample.annotation_ranges(name)
        old = {part: self._old_tokens(pair) for part, pair in self._chat.places.items() if pair[0] < pair[1]}
        whole = {part for part, pair in old.items() if intersect(tagged, [pair]) == [pair]}
        messages = {part.message for part in whole}

        def belongs(part: Part) -> bool:
            is_alike = part.message in messages if name == _GENERATED else part.kind == name
            return part in whole or (part not in old and is_alike)

        rest = self._followed(subtract(tagged, fuse(old[part] for part in whole)))
        return fuse([*rest, *(pair for part, pair in self._structure.ranges.items() if belongs(part))])

    def _old_tokens(self, pair: Range) -> Range:
        return tokens_for(self._old, *pair)

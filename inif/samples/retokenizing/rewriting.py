"""Rendering and tokenizing each sample afresh, and telling what could not follow."""

import copy
import re
from collections import Counter
from functools import cached_property
from typing import Any

from inif.base.model import counted
from inif.base.ranges import Range, fuse, subtract
from inif.chat.layout import Rendering
from inif.chat.messages import Chat, Message
from inif.chat.rendering import Renderer
from inif.chat.structure import Ruler, Structure
from inif.chat.template import QUESTION
from inif.chat.turns import END_MARKER
from inif.samples.provenance import RECORD
from inif.samples.retokenizing.carrying import Carrier, ChatCarrier
from inif.samples.retokenizing.character_map import CharacterMap, Link
from inif.samples.retokenizing.old_chat import OldChat, old_chat
from inif.samples.sample import Sample
from inif.tokens.characters import Characters
from inif.tokens.columns import Columns
from inif.tokens.tokenizing import Tokens, encode, starts_with_bos

RETOKENIZED = "retokenized"
"""The key of the account, in a document's `metadata.extra` and in a sample's `metadata`."""

_BOS = re.compile(r"<s>|<bos>|\[CLS\]|<[|｜](?:begin|start|end).?of.?(?:text|sentence)[|｜]>")
_EOS = re.compile(rf"{END_MARKER.pattern}|\[SEP\]", re.IGNORECASE)
_SPECIALS = re.compile(r"(?:<[^<>]+>|\[[A-Z]+\])+")
_RAW_SPACE = re.compile("[Ġ▁]")
_GARBLED = "\ufffd"
_ABOUT_OLD_TOKENS = re.compile("token|template")


class Retokenizer:
    def __init__(self, tokenizer: Any, template_options: dict[str, Any] | None, origin: str) -> None:
        self._tokenizer, self._origin = tokenizer, origin
        options = template_options or {}
        self._renderers = {
            False: Renderer(tokenizer, options),
            True: Renderer(tokenizer, {"add_generation_prompt": True} | options),
        }
        self.extras: Counter[str] = Counter()
        """For each extra that was left behind, the number of its values."""
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    @property
    def sentences(self) -> list[str]:
        extras = f"extras describe the old tokens, and were left behind: {', '.join(self.extras)}"
        return [extras] * bool(self.extras) + [
            f"{problem.format(counted(number, noun))} (first: {self._examples[problem, noun]})"
            for (problem, noun), number in self._counts.items()
        ]

    def _count(self, problem: str, example: str, noun: str = "sample") -> None:
        self._counts[problem, noun] += 1
        self._examples.setdefault((problem, noun), example)

    def sample(self, original: Sample) -> Sample:
        sample = original.expanded()
        columns = sample.expanded_columns()
        if columns.ref_slots:
            raise ValueError(f"sample {sample.id!r} has a ref to a sequence that the document lacks")
        self.extras.update({key: len(column) for key, column in columns.extras.items() if len(column)})
        old = Characters(columns.codes)
        chat = old_chat(sample, old)
        start, end = self._body(sample, old, chat)
        account: dict[str, Any] = {}
        if chat and chat.has_frame(start):
            carrier, tokens = self._rendered(sample, old, chat, account)
        else:
            carrier, tokens = self._as_it_is(sample, old, start, end)
        fields: dict[str, Any] = {
            "tokens": tokens,
            "texts": carrier.texts(),
            "annotations": carrier.tags(),
            "spans": list(carrier.spans()),
        }
        others = {key: value for key, value in sample if key not in fields}
        others["metadata"] = self._metadata(sample, carrier, account)
        return Sample(**copy.deepcopy(others), **fields)

    def _body(self, sample: Sample, old: Characters, chat: OldChat | None) -> Range:
        """The characters without padding, and without the specials that the old tokenizer put around them."""
        padding = fuse(pair for tag in sample.annotations if tag.is_padding for pair in tag.ranges)
        real = subtract([(0, len(sample.tokens))], padding) or [(0, 0)]
        first, last = real[0][0], real[-1][1]
        start, end = old.offsets[[first, last]].tolist()
        source = _source_of(sample)
        before, found, after = old.text[start:end].rpartition(source) if source else ("", "", "")
        if found and (before or after) and _SPECIALS.fullmatch(before + after):
            return start + len(before), end - len(after)
        said = max(last for _, last in chat.places.values()) if chat else end
        if _EOS.fullmatch(closing := old.text[said:end]) and closing != self._tokenizer.eos_token:
            end = said
        opening = old.text[start : old.offsets[first + 1]] if first < last else ""
        is_foreign = _BOS.fullmatch(opening) and opening != self._tokenizer.bos_token
        return start + len(opening) * bool(is_foreign), end

    def _as_it_is(self, sample: Sample, old: Characters, start: int, end: int) -> tuple[Carrier, Columns]:
        text = old.text[start:end]
        if " " not in text and len(_RAW_SPACE.findall(text)) > 1:
            raise ValueError(
                f"the tokens of sample {sample.id!r} are raw pieces such as 'Ġthe', and spell no text"
            )
        # A program that decodes each token alone garbles the characters that several tokens share.
        if _GARBLED in text and (source := _source_of(sample)) and _GARBLED not in source:
            text = source
        if any(tag.is_role for tag in sample.annotations) and END_MARKER.search(text):
            self._count("{} kept the old template's markers, as no messages were saved", sample.id)
        adds = bool(len(sample.tokens)) and not starts_with_bos(text, self._tokenizer)
        _, columns, new, shift = self._encoded(text, adds)
        moves = CharacterMap(old.text, new.text, [Link((start, end), (shift, shift + len(text)))])
        return Carrier(sample, old, new, moves), columns

    def _rendered(
        self, sample: Sample, old: Characters, chat: OldChat, account: dict[str, Any]
    ) -> tuple[Carrier, Columns]:
        messages = chat.chat if self._writes_reasoning else chat.with_think_tags()
        rendering = self._renderers[chat.is_prompted].render(messages)
        adds = not rendering.templated and not starts_with_bos(rendering.text, self._tokenizer)
        tokens, columns, new, shift = self._encoded(rendering.text, adds)
        structure = Structure(messages, rendering, Ruler(tokens.strings, tokens.body))
        links = [
            Link(chat.places[part], (shift + start, shift + end))
            for part, (start, end) in rendering.places.ranges.items()
            if part in chat.places
        ]
        account |= self._account(sample.id, rendering, structure)
        moves = CharacterMap(old.text, new.text, links)
        return ChatCarrier(sample, old, new, moves, chat, structure), columns

    @cached_property
    def _writes_reasoning(self) -> bool:
        probe = Chat([QUESTION, Message("assistant", "Yes.", "Perhaps.")])
        rendering = self._renderers[False].render(probe)
        return rendering.templated and not rendering.is_improvised

    def _encoded(self, text: str, adds: bool) -> tuple[Tokens, Columns, Characters, int]:
        """The last is the offset at which `text` starts, after any specials."""
        [tokens] = encode([text], self._tokenizer, add_special_tokens=adds)
        columns = Columns.from_pairs(tokens.strings, tokens.ids)
        new = Characters(columns.codes)
        return tokens, columns, new, int(new.offsets[tokens.body.start])

    def _account(self, name: str, rendering: Rendering, structure: Structure) -> dict[str, Any]:
        """In the form that the converters write, and that the explorer shows."""
        account: dict[str, Any] = {}
        if reason := rendering.plain_because:
            account |= {"layout": "plain", "reason": reason}
            self._count("{} got a plain layout", f"{name}, as {reason}")
        if rendering.is_improvised:
            self._count("{} had reasoning or calls for which the template has no form", name)
        if dropped := structure.dropped():
            account["dropped"] = dropped
            self._count("the template left out some text of {}", f"{dropped[0]} of {name}")
        return account

    def _metadata(self, sample: Sample, carrier: Carrier, account: dict[str, Any]) -> dict[str, Any]:
        metadata = {key: value for key, value in sample.metadata.items() if key not in (RECORD, RETOKENIZED)}
        before = metadata.get("conversion", {})
        if isinstance(before, dict) and len(sample.tokens):
            doubts = [it for it in before.get("uncertain", ()) if not _ABOUT_OLD_TOKENS.search(str(it))]
            metadata["conversion"] = account | {
                "uncertain": [*doubts, f"the sample was retokenized from {self._origin}"]
            }
        outcomes = {"lost": carrier.lost, "changed": carrier.changed}
        for records, problem in zip(
            outcomes.values(), ("{} could not follow", "the text of {} changed"), strict=True
        ):
            for record in records:
                kind = "span" if "span" in record else "tag"
                self._count(
                    problem, f"{record[kind]} in {sample.id}", "span" if kind == "span" else "tag range"
                )
        if noted := {key: records for key, records in outcomes.items() if records}:
            metadata[RETOKENIZED] = noted
        return metadata


def _source_of(sample: Sample) -> str:
    """The plain text that a converter made the sample from, if there is one."""
    return sample.texts[0].value if [text.name for text in sample.texts] == ["text_0"] else ""

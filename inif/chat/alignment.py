"""Laying a chat over tokens that were made elsewhere."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from inif.chat.affixes import common_prefix
from inif.chat.layout import Rendering
from inif.chat.messages import Chat
from inif.chat.rendering import Manner, Renderer
from inif.chat.structure import Ruler, Structure
from inif.tokens.tokenizing import decode, encode

_SHOWN_CHARS = 30


class Aligner:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._specials = {*tokenizer.all_special_ids} | {
            token_id for token_id, token in tokenizer.added_tokens_decoder.items() if token.special
        }
        self._renderers = [
            Renderer(tokenizer, {"add_generation_prompt": prompted, "preserve_thinking": preserved}, manner)
            for manner in Manner
            for preserved in (True, False)
            for prompted in (False, True)
        ]

    def align(self, chat: Chat, strings: list[str], ids: list[int]) -> Structure:
        """Raise ValueError unless the tokens spell the chat's render.

        They may end in a generation prompt, stop after the last message's text, or have specials around them.
        """
        mismatches = []
        for renderer in self._renderers:
            rendering = renderer.render(chat)
            for spelling, first in self._spellings(rendering, strings, ids):
                spelled = "".join(spelling[first:])
                agreed = common_prefix(spelled, rendering.text)
                ruler = Ruler(spelling, slice(first, len(spelling)))
                rest = range(ruler.covering(agreed, len(spelled))[0], len(ids))
                if all(end <= agreed for _, end in rendering.places.ranges.values()) and (
                    agreed == len(spelled)
                    or all(ids[at] in self._specials or not spelling[at].strip() for at in rest)
                ):
                    return Structure(chat, rendering, ruler)
                shown = slice(agreed, agreed + _SHOWN_CHARS)
                mismatches.append((agreed, rest.start, spelled[shown], rendering.text[shown]))
        _, position, found, expected = max(mismatches, key=lambda mismatch: mismatch[0])
        raise ValueError(
            f"the tokens are not these messages in this chat template: at token {position} "
            f"they have {found!r} where the template has {expected!r}"
        )

    def _spellings(
        self, rendering: Rendering, strings: list[str], ids: list[int]
    ) -> Iterator[tuple[list[str], int]]:
        """Token strings, and where the render might start in them. Other programs' strings can be lossy."""
        leading = sum(1 for _ in takewhile(self._specials.__contains__, ids))
        [own] = encode([rendering.text], self._tokenizer, add_special_tokens=False)
        first = max(0, leading - sum(1 for _ in takewhile(self._specials.__contains__, own.ids)))
        same = common_prefix(ids[first:], own.ids)
        yield strings[:first] + own.strings[:same] + strings[first + same :], first
        yield strings, first
        if min(ids, default=0) >= 0:
            yield decode(ids, self._tokenizer), first

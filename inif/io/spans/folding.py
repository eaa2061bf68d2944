"""Text without the differences that do not matter in a quote, and the way back to its characters."""

import unicodedata
from functools import lru_cache

import numpy as np
import regex

from inif.base.ranges import Ints, Mask

# Judges write JSON, and so often swap double quotation marks for single ones.
_LOOK_ALIKES = {
    **dict.fromkeys('"‘’‚‛“”„‟ʼ«»', "'"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("\u00ad\u200b\u2060\ufe0e\ufe0f\ufeff", ""),
    "…": "...",
}
# These scripts put no space between words, or none before a particle.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_KINDS = regex.compile(rf"(\p{{Nd}})|([.,])|[{_UNSPACED}]|(\p{{L}})|(\p{{M}})")
_DIGIT, _POINT, _LETTER, _ACCENT = 1, 2, 3, 4


class _Spellings(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = "" if character.isspace() else unicodedata.normalize("NFD", character).casefold()
        self[code] = _LOOK_ALIKES.get(character, folded)
        return self[code]


_SPELLINGS = _Spellings()


def fold(text: str) -> str:
    """Without whitespace, in lower case, with plain quotation marks and dashes, and with accents apart."""
    return text.translate(_SPELLINGS)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


@lru_cache(1 << 16)
def _facts(code: int) -> tuple[int, int]:
    """The length of a character when it is folded, and its kind."""
    found = _KINDS.match(chr(code))
    return len(_SPELLINGS[code]), (found.lastindex or 0) if found else 0


class FoldedText:
    """A text in the form in which quotes are looked for. No word goes on across one of the `breaks`."""

    def __init__(self, original: str, breaks: Ints) -> None:
        codes = code_points(original)
        facts = np.zeros((2, codes.max(initial=0) + 1), np.int8)
        facts[0, codes] = 1
        for code in facts[0].nonzero()[0].tolist():
            facts[:, code] = _facts(code)
        lengths, kinds = facts[0].take(codes), facts[1].take(codes)
        self.text = fold(original)
        self.sources: Ints = np.arange(len(codes)).repeat(lengths)
        """For each folded character, the offset of the one that it stands for."""
        is_edge = ~_continues_word(kinds)
        is_edge[breaks] = True
        self.between_characters = np.diff(self.sources, prepend=-1, append=len(codes)) > 0
        """For each folded offset, whether a quote can begin or end there at all."""
        self.between_words = self.between_characters & np.append(is_edge.take(self.sources), True)

    def folded_offsets(self, offsets: Ints) -> Ints:
        return self.sources.searchsorted(offsets)

    def original_ranges(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        return self.sources[starts], self.sources[ends - 1] + 1


def _continues_word(kinds: Ints) -> Mask:
    """For each offset, whether it lies inside a word, or inside a number such as 3.14."""
    padded = np.pad(kinds, 1)
    is_digit, is_letter = padded == _DIGIT, padded >= _LETTER
    is_digit[1:-1] |= (kinds == _POINT) & is_digit[:-2] & is_digit[2:]
    inside: Mask = (is_digit[:-1] & is_digit[1:]) | (is_letter[:-1] & is_letter[1:]) | (padded[1:] == _ACCENT)
    return inside

"""Recovering the token ids that `inif` 0.0.1 did not store for shared runs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from inif.tokens.table import UNKNOWN_ID
from inif.tokens.tokenizing import decode_together, encode


class Vocabulary:
    """Those files spell a token as its id decodes alone, so the vocabulary is read back the same way."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._strings = [decode_together([token_id], tokenizer) for token_id in range(len(tokenizer))]
        self._ids: dict[str, list[int]] = defaultdict(list)
        for token_id, string in enumerate(self._strings):
            self._ids[string].append(token_id)

    def spells(self, token_id: int, string: str) -> bool:
        return token_id in self._ids.get(string, ())

    def ids_of(self, run: list[str], texts: list[str]) -> list[int]:
        """The id of each string, or UNKNOWN_ID. Where ids share a spelling, the sample's `texts` decide."""
        ids = [found[0] if len(found := self._ids.get(string, [])) == 1 else UNKNOWN_ID for string in run]
        sources = [tokens.ids for tokens in encode(texts, self._tokenizer)] if UNKNOWN_ID in ids else []
        whole = set(self._readings(run, sources))
        if len(whole) == 1:
            return list(whole.pop())
        end = 0
        for unknown, stretch in groupby([token_id == UNKNOWN_ID for token_id in ids]):
            start, end = end, end + len(list(stretch))
            # With a known token on each side, so that a part of another character cannot match.
            window = slice(max(0, start - 1), end + 1)
            if unknown and len(readings := set(self._readings(run[window], sources))) == 1:
                ids[window] = readings.pop()
        return ids

    def _readings(self, strings: list[str], sources: list[list[int]]) -> Iterator[tuple[int, ...]]:
        for ids in sources:
            spelled = [self._strings[token_id] for token_id in ids]
            for start, string in enumerate(spelled):
                if [string] == strings[:1] and spelled[start : start + len(strings)] == strings:
                    yield tuple(ids[start : start + len(strings)])

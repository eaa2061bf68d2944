"""The ticks among a search's hits. Python keeps them, so that they outlast a reload of the page."""

from collections import defaultdict

from inif.editor.protocol.requests import Ticks
from inif.editor.sample_index import SampleIndex
from inif.editor.seen_tokens import followed
from inif.tokens.table import Codes


class KeptTicks:
    def __init__(self, index: SampleIndex) -> None:
        self._index = index
        self.ticks: Ticks | None = None
        self._codes: dict[int, Codes] = {}
        """The tokens in which each listed sample's positions count."""
        self._version = 0

    def set(self, ticks: Ticks | None) -> None:
        keys = {key for key, _ in ticks.listed} if ticks else set()
        self.ticks, self._version = ticks, self._index.versions["tokens"]
        self._codes = {key: self._codes_of(key) for key in keys if self._index.has(key)}

    def follow(self) -> None:
        """Keep each tick on its token, for as long as that is there."""
        if self.ticks is None or self._version == self._index.versions["tokens"]:
            return
        tokens = defaultdict(list)
        for key, start in self.ticks.listed:
            if key in self._codes and self._index.has(key):
                tokens[key].append((start, start + 1))
        listed = [
            (key, moved[0])
            for key, ranges in tokens.items()
            for moved in followed(ranges, self._codes[key], self._codes_of(key))
            if moved
        ]
        self.set(self.ticks.model_copy(update={"listed": listed}))

    def _codes_of(self, key: int) -> Codes:
        return self._index.get(key).sample.expanded_columns(extras=False).codes

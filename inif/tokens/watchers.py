"""Notes that a sample leaves for whoever watches it. It never calls the watcher, nor holds it."""

from threading import get_ident


class Touches:
    """The `id()` of each sample that was changed, or that handed out something through which it can be."""

    __slots__ = ("readers", "records", "tokens")

    def __init__(self) -> None:
        self.tokens: set[int] = set()
        self.records: set[int] = set()
        self.readers: list[int] = []
        """The threads that have promised to only read for now."""

    def note(self, key: int, *, tokens: bool) -> None:
        if not self.readers or get_ident() not in self.readers:
            (self.tokens if tokens else self.records).add(key)

"""What a document's last archive holds of it, so that saving can copy the members that have not changed."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from inif.io.zips import Location, packed_at
from inif.samples.contents import Contents
from inif.samples.digests import Digest, digest_of
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.sequence import Sequence as TokenSequence

SEQUENCES = None
"""The key of the member that holds the sequences. That of a sample's is its id."""

_BUFFER_BYTES = 1 << 18


class State(NamedTuple):
    """All that the JSON of a member depends on."""

    runs: Sequence[Columns]
    rest: object

    @classmethod
    def of(cls, held: Sample | list[TokenSequence]) -> Self:
        if isinstance(held, Sample):
            digest = Digest.of(held)
            return cls([digest.columns], digest[1:])
        fields = [{name: value for name, value in sequence if name != "tokens"} for sequence in held]
        return cls([sequence.tokens.columns() for sequence in held], digest_of(fields))


class Original(NamedTuple):
    runs: "tuple[weakref.ref[Columns], ...]"
    """Weak, so that tokens which the document lets go of are freed."""
    rest: object
    location: Location

    @classmethod
    def of(cls, state: State, location: Location) -> Self:
        return cls(tuple(map(weakref.ref, state.runs)), state.rest, location)


class Originals(NamedTuple):
    path: Path
    compact: bool
    by_key: dict[str | None, Original]


def originals_of(contents: Contents) -> Originals | None:
    """Those of the archive that this very object was last loaded from or saved to."""
    found: Originals | None = getattr(contents, "_originals", None)
    return found


def keep_originals(contents: Contents, originals: Originals) -> None:
    object.__setattr__(contents, "_originals", originals)


class Copier:
    def __init__(self, by_key: dict[str | None, Original], file: BinaryIO | None) -> None:
        self._by_key, self._file = by_key, file

    def unchanged(self, key: str | None, held: Sample | list[TokenSequence], method: int) -> Original | None:
        if (original := self._by_key.get(key)) is None or original.location.method != method:
            return None
        runs, rest = State.of(held)
        return original if original.rest == rest and [run() for run in original.runs] == runs else None

    def packed(self, original: Original) -> bytes | None:
        """None if the file no longer has it."""
        try:
            return packed_at(self._file, original.location) if self._file else None
        except OSError:
            return None


NOTHING_TO_COPY = Copier({}, None)


@contextmanager
def copying(originals: Originals | None, *, compact: bool) -> Iterator[Copier]:
    with ExitStack() as stack:
        copier = NOTHING_TO_COPY
        if originals is not None and originals.compact == compact:
            with suppress(OSError):  # The file has gone, so everything is written anew.
                copier = Copier(
                    originals.by_key, stack.enter_context(originals.path.open("rb", _BUFFER_BYTES))
                )
        yield copier

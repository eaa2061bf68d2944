"""Reading `.inif` archives, complete or not, one member at a time."""

import copy
import os
from typing import Any, BinaryIO, Self

from pydantic import RootModel

from inif.base.errors import naming, warn
from inif.base.limits import check_inflated_size
from inif.base.model import counted
from inif.base.progress import Advance, unheard
from inif.base.records import Metadata
from inif.io import layout
from inif.io.decoding import parse, parse_samples, validated
from inif.io.legacy import GZIP_MAGIC, legacy_error
from inif.io.token_decoding import TokenDecoder
from inif.io.unchanged import SEQUENCES, Original, State
from inif.io.zips import Location, list_members, read_member
from inif.samples.contents import Contents
from inif.samples.sample import Sample
from inif.samples.sequences import check_refs, check_sequences
from inif.tokens.batches import batched
from inif.tokens.sequence import Sequence
from inif.tokens.sequence_lookup import Scope

_BATCH_BYTES = 1 << 18
_Sequences = RootModel[list[Sequence]]
_Object = RootModel[dict[str, Any]]


class ArchiveReader:
    def __init__(self, file: BinaryIO, source: str) -> None:
        self._file = file
        self._source = source
        self._decoder = TokenDecoder()
        self.locations: dict[str, Location] | None = None
        """Once it is a dict, it gets each member that is read and that is worth copying."""
        self._file_size = file.seek(0, os.SEEK_END)
        file.seek(0)
        opening = file.read(len(GZIP_MAGIC))
        if opening == GZIP_MAGIC:
            raise legacy_error(source)
        self._members = list_members(file)
        first = next((name for name in (layout.START, layout.MANIFEST) if name in self._members), None)
        if first is None:
            raise ValueError(f"{source}: not an INIF archive: {_what_else(opening)}")
        with naming(source):
            check_inflated_size(sum(member.size for member in self._members.values()), self._file_size)
        self._header = self._checked_header(self._json(first), first)
        self._manifest: dict[str, Any] | None = None
        self.paths = self._listed_paths() if layout.MANIFEST in self._members else self._recovered_paths()

    def reading(self, file: BinaryIO) -> Self:
        """A reader of the same bytes through another handle, which need not list them again."""
        twin = copy.copy(self)
        twin._file, twin._decoder = file, copy.copy(self._decoder)
        return twin

    def _checked_header(self, fields: Any, name: str) -> layout.Header:
        header = validated(layout.Header, fields, self._place(name))
        if header.format != layout.FORMAT:
            raise ValueError(f"{self._source}: not an INIF archive: its format is {header.format!r}")
        if header.version > layout.VERSION:
            raise ValueError(
                f"{self._source}: this archive has version {header.version}, and this release reads up to "
                f"version {layout.VERSION}; upgrade inif-widget"
            )
        return header

    def _listed_paths(self) -> list[str]:
        self._manifest = self._json(layout.MANIFEST)
        self._checked_header(self._manifest, layout.MANIFEST)
        manifest = validated(layout.Manifest, self._manifest, self._place(layout.MANIFEST))
        paths = [summary.path for summary in manifest.samples]
        if not manifest.total_samples == len(paths) == len(set(paths)):
            raise ValueError(
                f"{self._place(layout.MANIFEST)}: "
                f"it counts {manifest.total_samples} samples but lists {len(set(paths))}"
            )
        return paths

    def _recovered_paths(self) -> list[str]:
        # A crash can tear the last members even where their lengths look right.
        while self._members and not self._is_whole(next(reversed(self._members))):
            self._members.popitem()
        paths = sorted(
            name for name in self._members if name.startswith("samples/") and name.endswith(".json")
        )
        warn(
            f"{self._source}: the archive is incomplete, as it has no manifest: it is still being written, "
            f"was never closed, or was cut short; {counted(len(paths), 'sample')} recovered"
        )
        return paths

    def _is_whole(self, name: str) -> bool:
        try:
            self._bytes(name)
        except ValueError:
            return False
        return True

    def metadata(self) -> Metadata:
        name = self._header.metadata_path
        return validated(Metadata, self._json(name), self._place(name))

    def unknown_keys(self) -> dict[str, Any]:
        name = layout.UNKNOWN_KEYS
        return validated(_Object, self._json(name), self._place(name)).root if name in self._members else {}

    def scope(self) -> Scope[Sequence]:
        name = self._header.sequences_path
        sequences = validated(_Sequences, self._json(name), self._place(name)).root
        with naming(self._place(name)):
            check_sequences(sequences)
        return Scope(sequences)

    def unbound_samples(self, names: list[str], advance: Advance = unheard) -> list[Sample]:
        """Samples that do not know their sequences yet."""
        samples = []
        self._decoder.advance = advance
        for batch in batched(names, _BATCH_BYTES, self.size_of):
            members = {self._place(name): self._bytes(name) for name in batch}
            parsed = parse_samples(members, self._decoder)
            if self.locations is not None:
                # A member that spells out every default would not do for a compact archive.
                for name in (it for it, own in zip(batch, parsed, strict=True) if _is_spelled_out(own)):
                    self.locations.pop(name, None)
            samples += [
                validated(Sample, fields, place) for place, fields in zip(members, parsed, strict=True)
            ]
        return samples

    def size_of(self, name: str) -> int:
        return self._members[name].size if name in self._members else 0

    def originals(self, contents: Contents) -> dict[str | None, Original]:
        """What a compact archive can copy of the contents that were just read."""
        locations = self.locations or {}
        found: dict[str | None, Original] = {
            sample.id: Original.of(State.of(sample), locations[name])
            for name, sample in zip(self.paths, contents.samples, strict=True)
            if name in locations
        }
        if found and (location := locations.get(self._header.sequences_path)):
            found[SEQUENCES] = Original.of(State.of(contents.sequences), location)
        return found

    def sample(self, index: int, scope: Scope[Sequence]) -> Sample:
        [sample] = self.unbound_samples([self.paths[index]])
        sample.tokens.scope = scope
        with naming(self._place(self.paths[index])):
            check_refs(sample, scope.sequences)
        return sample

    def summaries(self) -> list[dict[str, Any]]:
        if self._manifest is not None:
            summaries: list[dict[str, Any]] = self._manifest["samples"]
            return summaries
        return [self._journalled_summary(index) for index in range(len(self.paths))]

    def ids(self) -> list[str]:
        return [str(summary["id"]) for summary in self.summaries()]

    def _journalled_summary(self, index: int) -> dict[str, Any]:
        name = layout.SUMMARY.format(index)
        if name in self._members:
            summary: dict[str, Any] = self._json(name)
            if validated(layout.Located, summary, self._place(name)).path == self.paths[index]:
                return summary
        [sample] = self.unbound_samples([self.paths[index]])
        return layout.located_summary(sample, index) | {"path": self.paths[index]}

    def _place(self, name: str) -> str:
        return f"{self._source}, member {name}"

    def _bytes(self, name: str) -> bytes:
        try:
            content, location = read_member(self._file, self._members[name], self._file_size)
        except KeyError:
            raise ValueError(f"{self._place(name)}: it is missing") from None
        except ValueError as error:
            raise ValueError(f"{self._place(name)}: {error}") from None
        if location and self.locations is not None:
            self.locations[name] = location
        return content

    def _json(self, name: str) -> Any:
        return parse(self._bytes(name), self._place(name))


def _is_spelled_out(fields: Any) -> bool:
    return isinstance(fields, dict) and fields.get("error", "") is None


def _what_else(opening: bytes) -> str:
    if not opening:
        return "the file is empty"
    if opening == b"PK":
        return f"this zip has no {layout.START}"
    return "it is not a zip; if it holds JSON, its name should end in .json"

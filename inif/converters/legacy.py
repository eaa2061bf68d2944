"""Documents from the files of `inif` 0.0.1, which claim our format's version but have another layout."""

import gzip
import zlib
from collections import defaultdict
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from inif.base.errors import naming
from inif.base.limits import check_inflated_size
from inif.base.ranges import from_positions
from inif.base.records import ROLE_SOURCE, Metadata, Span, Text, TokenAnnotation
from inif.converters import report
from inif.converters.building import finished, make_ids_unique, with_progress
from inif.converters.credentials import without_credentials
from inif.converters.drafts import MENDED, ODD_INPUT, Options, cause_of, savable
from inif.converters.legacy_ids import Vocabulary
from inif.converters.provenance import AUTO, choose, hub_names
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.io.legacy import GZIP_MAGIC
from inif.io.record_files import parse_json
from inif.samples.sample import Sample
from inif.samples.sequences import used_names
from inif.tokens.sequence import Sequence
from inif.tokens.table import UNKNOWN_ID

_APPROXIMATE = "{} on a shared run did not say which of its tokens matched, and became an approximate span"
_UNKNOWN = f"{{}} could not be recovered, and became {UNKNOWN_ID}"
_UNSURE = "{} may count each shared run as one position, since the file was expanded without moving spans"
_CURRENT = "it is in the current layout already, and loads with InifDocument.load"
_LAYOUT_KEYS = ("token", "id", "sequence_id", "tags", "role")
_CHECKED_TOKENS = 1000


def from_legacy_file(
    path: PathLike,
    tokenizer: Any = AUTO,
    *,
    revision: str | None = None,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """Convert a `.inif.json` or gzipped `.inif` file of `inif` 0.0.1.

    Args:
        path: The old file, which is left as it is.
        tokenizer: The one that made the file, which recovers the ids in shared runs. "auto" or None loads
            that of the file's model. Without such runs, none is loaded.
        revision: The tokenizer's branch, tag or commit.
        deduplicate: Store once the runs of tokens that all samples share.
        min_sequence_length: The shortest such run.

    Returns:
        The document in the current layout.

    Raises:
        ValueError: If the file has another layout, or the tokenizer is not the one that made it.
    """
    path = as_path(path)
    options = Options(deduplicate, min_sequence_length)
    fields = _read(path)
    if not (isinstance(fields, dict) and isinstance(fields.get("metadata"), dict)):
        raise ValueError(f"{path}: not a file of inif 0.0.1: it has no metadata")
    try:
        converter = _Converter(fields, tokenizer, revision)
        document = converter.document()
    except ODD_INPUT as error:
        raise ValueError(f"{path}: {cause_of(error)}") from error
    document = finished(document if deduplicate else document.expand_sequences(), options, converter.problems)
    # A damaged sample may have been the only one to use a sequence.
    used = used_names(document.samples)
    document.sequences[:] = [sequence for sequence in document.sequences if sequence.id in used]
    return document


def _read(path: Path) -> Any:
    encoded = path.read_bytes()
    with naming(str(path)):
        if encoded.startswith(b"PK"):
            raise ValueError(_CURRENT)
        if encoded.startswith(GZIP_MAGIC):
            inflated = bytearray()
            try:
                with gzip.open(path) as stream:
                    while piece := stream.read(1 << 24):
                        inflated += piece
                        check_inflated_size(len(inflated), len(encoded))
            except (OSError, EOFError, zlib.error) as error:
                raise ValueError(f"the gzip stream is damaged ({error})") from None
            encoded = bytes(inflated)
    return parse_json(encoded, path)


class _Converter:
    def __init__(self, fields: dict[str, Any], tokenizer: Any, revision: str | None) -> None:
        self.problems = report.Report()
        self._fields = fields
        self._tokenizer = tokenizer
        self._revision = revision
        self._samples: list[Any] = fields.get("samples") or []
        self._old_sequences = {old["id"]: old for old in fields.get("sequences") or ()}
        self._sequences: dict[str, Sequence] = {}
        self._runs: dict[tuple[str, ...], list[int]] = {}
        self._metadata = _metadata(without_credentials(fields["metadata"]))

    def document(self) -> InifDocument:
        lists = [old["tokens"] for old in self._old_sequences.values()]
        lists += [sample.get("texts") or [] for sample in self._samples]
        if any(isinstance(item, dict) for items in lists for item in items[:1]):
            raise ValueError(_CURRENT)
        if self._old_sequences or any(token.get("sequence_id") for token in self._tokens()):
            _ = self._vocabulary  # A wrong tokenizer is an error of the file, not of one sample.
        samples = list(map(self._sample_or_error, with_progress(self._samples, len(self._samples))))
        make_ids_unique(samples, [])
        own = {"metadata": self._metadata, "sequences": list(self._sequences.values()), "samples": samples}
        return InifDocument(**self._fields | own)

    def _tokens(self) -> Any:
        return (
            token for sample in self._samples for token in sample.get("tokens") or () if type(token) is dict
        )

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        model = self._metadata.model
        names = [model.huggingface_id] if model.huggingface_id else hub_names(model.name)
        choice = choose(self._tokenizer, self._revision, model.name, names)
        vocabulary = Vocabulary(choice.tokenizer)
        stored = (token for token in self._tokens() if not token.get("sequence_id"))
        agree = [
            vocabulary.spells(token.get("id"), token.get("token"))
            for token in islice(stored, _CHECKED_TOKENS)
        ]
        if 2 * sum(agree) < len(agree):
            name = choice.tokenizer.name_or_path
            raise ValueError(f"its token ids are not those of {name!r}; name the tokenizer that made it")
        self._metadata.extra |= choice.extra()
        return vocabulary

    def _sample_or_error(self, old: dict[str, Any]) -> Sample:
        name = str(old.get("id"))
        old, mended = savable(old)
        if mended:
            self.problems.count(MENDED, name)
        try:
            return self._sample(old, name)
        except ODD_INPUT as error:
            return self.problems.unreadable(name, cause_of(error), old)

    def _sample(self, old: dict[str, Any], name: str) -> Sample:
        entries, texts = old.get("tokens") or [], old.get("texts") or []
        tokens = self._new_tokens(entries, texts, name)
        spans = [self._span(Span(**span), entries, name) for span in old.get("spans") or ()]
        tagged: dict[str, list[int]] = defaultdict(list)
        roles = set()
        for position, entry in enumerate(entries):
            if role := entry.get("role"):
                roles.add(role)
                tagged[role].append(position)
            for tag in entry.get("tags") or ():
                if _is_ref(entry):
                    spans.append(
                        Span(name=tag, positions=[position], tags=[tag], metadata={"approximate": True})
                    )
                    self.problems.count(_APPROXIMATE, f"{tag!r} in {name}", noun="tag")
                else:
                    tagged[tag].append(position)
        annotations = [
            TokenAnnotation(
                name=tag, ranges=from_positions(at), metadata={"source": ROLE_SOURCE} if tag in roles else {}
            )
            for tag, at in tagged.items()
        ]
        named = [Text(name=f"text_{number}", value=text) for number, text in enumerate(texts)]
        if len(texts) == 1 and texts[0] == "".join(map(self._spelled, entries)):
            named = [named[0].replaced(start=0, end=len(tokens))]
        return Sample(**old | {"tokens": tokens, "texts": named, "annotations": annotations, "spans": spans})

    def _spelled(self, entry: dict[str, Any]) -> str:
        return "".join(
            self._old_sequences[entry["sequence_id"]]["tokens"] if _is_ref(entry) else entry["token"]
        )

    def _new_tokens(self, entries: list[Any], texts: list[str], name: str) -> list[dict[str, Any]]:
        tokens = []
        for (sequence, is_ref), group in groupby(
            entries, lambda entry: (entry.get("sequence_id"), _is_ref(entry))
        ):
            run = list(group)
            if is_ref:
                self._add_sequence(sequence, texts)
                pairs = [{"token": sequence}] * len(run)
            else:
                strings = [entry["token"] for entry in run]
                ids = self._recovered(strings, texts, name) if sequence else [entry["id"] for entry in run]
                pairs = [
                    {"token": string, "id": token_id} for string, token_id in zip(strings, ids, strict=True)
                ]
            tokens += [
                pair | {key: value for key, value in entry.items() if key not in _LAYOUT_KEYS}
                for pair, entry in zip(pairs, run, strict=True)
            ]
        return tokens

    def _add_sequence(self, name: str, texts: list[str]) -> None:
        if name not in self._old_sequences:
            raise ValueError(f"it refers to the sequence {name!r}, which is not in the file")
        if name not in self._sequences:
            old = self._old_sequences[name]
            pairs = zip(old["tokens"], self._recovered(old["tokens"], texts, name), strict=True)
            tokens = [{"token": string, "id": token_id} for string, token_id in pairs]
            self._sequences[name] = Sequence(**old | {"tokens": tokens})

    def _recovered(self, strings: list[str], texts: list[str], place: str) -> list[int]:
        if (key := tuple(strings)) not in self._runs:
            ids = self._runs[key] = self._vocabulary.ids_of(strings, texts)
            if lost := [
                string for string, token_id in zip(strings, ids, strict=True) if token_id == UNKNOWN_ID
            ]:
                self._metadata.extra.setdefault("unrecovered_ids", {}).setdefault(place, []).extend(lost)
                self.problems.count(_UNKNOWN, f"{lost[0]!r} in {place}", number=len(lost), noun="token id")
        return self._runs[key]

    def _span(self, span: Span, entries: list[Any], name: str) -> Span:
        """Expanding left spans as they were. A span's tags show which positions it means."""
        slots = [
            position
            for position, entry in enumerate(entries)
            if _is_ref(entry)
            or not entry.get("sequence_id")
            or not position
            or entries[position - 1].get("sequence_id") != entry["sequence_id"]
        ]
        if len(slots) == len(entries) or max(span.positions, default=len(slots)) >= len(slots):
            return span
        for reading in (span.positions, [slots[position] for position in span.positions]):
            if span.tags and all(set(span.tags) <= set(entries[at].get("tags") or ()) for at in reading):
                return span.replaced(positions=reading)
        self.problems.count(_UNSURE, f"{span.name!r} in {name}", noun="span")
        return span.replaced(metadata=span.metadata | {"approximate": True})


def _is_ref(entry: dict[str, Any]) -> bool:
    return entry.get("token") is None and bool(entry.get("sequence_id"))


def _metadata(old: dict[str, Any]) -> Metadata:
    """Without the two entries by which `load` tells an old file."""
    metadata = Metadata(**{key: value for key, value in old.items() if key != "total_samples"})
    metadata.extra["converted_from"] = f"inif {metadata.packages.pop('inif', '0.0.1')}"
    return metadata

"""From drafts to a document: the steps that all converters share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, TypeVar

from tqdm.auto import tqdm

from inif.base.model import collection_paused
from inif.base.ranges import subtract, to_positions
from inif.base.records import PADDING, PADDING_SOURCE, Metadata, Text
from inif.chat.messages import CALL, REASONING, Chat
from inif.chat.rendering import Renderer, Rendering
from inif.chat.structure import Ruler, Structure
from inif.converters import logprobs, report
from inif.converters.credentials import without_credentials
from inif.converters.drafts import ODD_INPUT, Draft, TokenRow, Unreadable, cause_of, filled, with_own_keys
from inif.document import InifDocument
from inif.samples import roles
from inif.samples import sequences as sharing
from inif.samples.sample import Sample
from inif.tokens.batches import batched
from inif.tokens.columns import Columns
from inif.tokens.tokenizing import Tokens, decode, encode

T = TypeVar("T")

VERSION = version("inif-widget")
GENERATED = "generated"
_BATCH_CHARS = 1 << 18
_QUIET_SECONDS = 2


@dataclass(frozen=True)
class Options:
    deduplicate: bool = True
    min_sequence_length: int = 5
    include_messages: bool = True
    tag_chat_roles: bool = True
    tag_generated: bool = True
    tag_reasoning: bool = True
    template_options: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.min_sequence_length < 1:
            raise ValueError(f"min_sequence_length must be at least 1, not {self.min_sequence_length}")


def with_progress(items: Iterable[T], total: int | None, verb: str = "Converting") -> Iterable[T]:
    """Show a bar once the work has lasted a moment."""
    return tqdm(items, verb, total, unit=" samples", delay=_QUIET_SECONDS, leave=False)


def new_metadata(**fields: Any) -> Metadata:
    """Every converter's settings pass through here, which is where their secrets are taken out."""
    import transformers

    packages = fields.pop("packages", {}) | {"inif-widget": VERSION, "transformers": transformers.__version__}
    metadata = Metadata(**{"created_at": datetime.now(UTC), **filled(fields)}, packages=packages)
    return Metadata(**without_credentials(metadata.model_dump(exclude_unset=True)))


def finished(document: InifDocument, options: Options, problems: report.Report) -> InifDocument:
    problems.check_some_read(len(document.samples))
    if options.deduplicate:
        with collection_paused():
            sharing.deduplicate(document.bound_samples(), options.min_sequence_length)
    problems.warn()
    return document


@dataclass(slots=True)
class _Job:
    """A draft and the text to tokenize for it."""

    draft: Draft
    text: str = ""
    rendering: Rendering | None = None

    def __len__(self) -> int:
        return len(self.text) + 1

    @property
    def adds_specials(self) -> bool:
        """A template writes its own, and a chat without messages has no tokens at all."""
        return not self.rendering or (bool(self.text) and not self.rendering.templated)


class Builder:
    def __init__(self, tokenizer: Any, options: Options) -> None:
        self.problems = report.Report()
        self._tokenizer = tokenizer
        self._options = options

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._tokenizer, self._options.template_options)

    @cached_property
    def _vocabulary_size(self) -> int:
        return len(self._tokenizer)

    def build(self, drafts: Iterable[Draft], total: int | None, metadata: Metadata) -> InifDocument:
        """Odd samples are kept, and counted in one warning."""
        samples, epochs = [], []
        with collection_paused():
            for job, tokens in self._tokenized(with_progress(drafts, total)):
                samples.append(self._sample(job, tokens))
                epochs.append(job.draft.epoch)
            make_ids_unique(samples, epochs)
            document = InifDocument(metadata=metadata, samples=samples)
        return finished(document, self._options, self.problems)

    def _tokenized(self, drafts: Iterable[Draft]) -> Iterator[tuple[_Job, Tokens]]:
        for jobs in batched(map(self._job, drafts), _BATCH_CHARS):
            encoded = {}
            for adds in (True, False):
                texts = [job.text for job in jobs if job.adds_specials is adds]
                encoded[adds] = iter(encode(texts, self._tokenizer, add_special_tokens=adds))
            yield from ((job, next(encoded[job.adds_specials])) for job in jobs)

    def _job(self, draft: Draft) -> _Job:
        if isinstance(draft.body, Chat):
            rendering = self._renderer.render(draft.body)
            return _Job(draft, rendering.text, rendering)
        return _Job(draft, draft.body) if isinstance(draft.body, str) else _Job(draft)

    def _sample(self, job: _Job, tokens: Tokens) -> Sample:
        draft, body = job.draft, job.draft.body
        if isinstance(body, Unreadable):
            return self.problems.unreadable(draft.id, body.cause, body.source)
        if draft.mended:
            self.problems.count(report.MENDED, draft.id)
        try:
            if isinstance(body, Chat) and job.rendering:
                structure = Structure(body, job.rendering, Ruler(tokens.strings, tokens.body))
                return self._chat_sample(draft, structure, tokens)
            if isinstance(body, TokenRow):
                return self._row_sample(draft, body)
            columns = Columns.from_pairs(tokens.strings, tokens.ids)
            texts = [_plain_text(0, job.text, 0, len(columns))]
            return Sample(id=draft.id, tokens=columns, texts=texts, **draft.fields)
        except ODD_INPUT as error:
            return self.problems.unreadable(
                draft.id, cause_of(error), {"text": job.text or body, **draft.fields}
            )

    def _row_sample(self, draft: Draft, row: TokenRow) -> Sample:
        length = len(row.ids)
        real = subtract([(0, length)], row.padding)
        strings = [""] * length
        # Apart, so that the first real token is decoded as a first token.
        for positions in map(to_positions, (real, row.padding)):
            decoded = decode([row.ids[position] for position in positions], self._tokenizer)
            for position, string in zip(positions, decoded, strict=True):
                strings[position] = string
        texts = [
            _plain_text(number, "".join(strings[start:end]), start, end)
            for number, (start, end) in enumerate(real or [(0, 0)])
        ]
        sample = Sample(id=draft.id, tokens=Columns.from_pairs(strings, row.ids), texts=texts, **draft.fields)
        if row.prompt_length is not None:
            sample.annotate(
                GENERATED,
                subtract(sample.checked_ranges([(row.prompt_length, length)], expanded=False), row.padding),
            )
        sample.annotate(PADDING, row.padding, {"source": PADDING_SOURCE})
        if lacking := [token_id for token_id in row.ids if token_id >= self._vocabulary_size]:
            self.problems.count(
                report.NO_STRING, f"{lacking[0]} in {draft.id}", number=len(lacking), noun="id"
            )
        return sample

    def _chat_sample(self, draft: Draft, structure: Structure, tokens: Tokens) -> Sample:
        options = self._options
        sample = Sample(
            id=draft.id,
            tokens=Columns.from_pairs(tokens.strings, tokens.ids),
            texts=structure.texts() if options.include_messages else [],
            **draft.fields,
        )
        if options.tag_chat_roles:
            for role, ranges in structure.roles().items():
                roles.add_role(sample, role, ranges)
            roles.add_part_tag(sample, CALL, structure.of_kind(CALL))
        if options.tag_reasoning:
            roles.add_part_tag(sample, REASONING, structure.of_kind(REASONING))
        if options.tag_generated and draft.generated is not None:
            roles.add_part_tag(sample, GENERATED, structure.of_message(draft.generated))
        unaligned = logprobs.attach(sample, draft.predictions, structure, tokens, self._tokenizer)
        own = {"tools": structure.chat.tools, "conversion": self._losses(draft.id, structure, unaligned)}
        if own := filled(own):
            sample.metadata = with_own_keys(sample.metadata, own)
        return sample

    def _losses(self, name: str, structure: Structure, unaligned: int) -> dict[str, Any]:
        losses: dict[str, Any] = {}
        if reason := structure.rendering.plain_because:
            losses |= {"layout": "plain", "reason": reason}
            self.problems.count(report.PLAIN, f"{name}, as {reason}")
        if dropped := structure.dropped():
            losses["dropped"] = dropped
            self.problems.count(report.DROPPED, f"{dropped[0]} of {name}")
        if unaligned:
            losses["unaligned_logprobs"] = unaligned
            self.problems.count(report.UNALIGNED, f"in {name}", number=unaligned, noun="logprob")
        return losses


def _plain_text(number: int, value: str, start: int, end: int) -> Text:
    fields = {"name": f"text_{number}", "value": value, "start": start, "end": end}
    return Text.assemble(fields | {"children": [], "metadata": {}})


def make_ids_unique(samples: list[Sample], epochs: list[Any]) -> None:
    """With several epochs, every id names its own. An id that still repeats is numbered."""
    if len(set(epochs) - {None}) > 1:
        for sample, epoch in zip(samples, epochs, strict=True):
            if epoch is not None:
                sample.id = f"{sample.id}_epoch{epoch}"
    taken = {sample.id for sample in samples}
    uses: Counter[str] = Counter()
    for sample in samples if len(taken) < len(samples) else ():
        name = sample.id
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            sample.id = f"{name}_{uses[name]}"
            taken.add(sample.id)
            sample.metadata.setdefault("original_id", name)

"""From drafts to a document: the steps that all converters share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, TypeVar

from inif.base.model import collection_paused
from inif.base.records import Metadata
from inif.chat.layout import Rendering, as_lines, laid_out
from inif.chat.messages import Chat
from inif.chat.rendering import Renderer
from inif.converters import listed_tokens, report
from inif.converters.assembly import Assembler
from inif.converters.credentials import without_credentials
from inif.converters.drafts import ODD_INPUT, PROMPT, Draft, Options, cause_of, filled
from inif.converters.provenance import Choice
from inif.document import InifDocument
from inif.io.tables import Unreadable
from inif.samples import sequences as sharing
from inif.samples.sample import Sample
from inif.tokens.batches import batched
from inif.tokens.tokenizing import Tokens, encode, starts_with_bos

T = TypeVar("T")

VERSION = version("inif-widget")
_BATCH_CHARS = 1 << 18
_QUIET_SECONDS = 2


def with_progress(items: Iterable[T], total: int | None, verb: str = "Converting") -> Iterable[T]:
    """Show a bar once the work has lasted a moment."""
    from tqdm.auto import tqdm  # Imported late, since it would slow the start of every command.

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
class _Pending:
    """A draft and the text to tokenize for it, unless it has its tokens already."""

    draft: Draft
    text: str = ""
    rendering: Rendering | None = None
    tokens: Tokens | None = None

    def __len__(self) -> int:
        return len(self.text) + 1


class Builder:
    def __init__(self, choice: Choice, options: Options, metadata: Metadata) -> None:
        self.problems = report.Report()
        self._choice = choice
        self._tokenizer = choice.tokenizer
        self._options = options
        self._metadata = metadata
        self._assembler = Assembler(choice, options, self.problems, metadata.model.name)
        if choice.remark:
            self.problems.remark(choice.remark)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._tokenizer, self._options.template_options)

    def build(self, drafts: Iterable[Draft], total: int | None) -> InifDocument:
        """Odd samples are kept, and counted in one warning."""
        samples, epochs = [], []
        with collection_paused():
            for pending, tokens in self._tokenized(with_progress(drafts, total)):
                samples.append(self._assembler.sample(pending.draft, pending.rendering, tokens))
                epochs.append(pending.draft.epoch)
            make_ids_unique(samples, epochs)
            document = InifDocument(metadata=self._metadata, samples=samples)
        return finished(document, self._options, self.problems)

    def _tokenized(self, drafts: Iterable[Draft]) -> Iterator[tuple[_Pending, Tokens]]:
        for batch in batched(map(self._pending, drafts), _BATCH_CHARS):
            waiting = [pending for pending in batch if pending.tokens is None]
            for adds in (True, False):
                chosen = [pending for pending in waiting if self._adds_specials(pending) is adds]
                encoded = encode(
                    [pending.text for pending in chosen], self._tokenizer, add_special_tokens=adds
                )
                for pending, tokens in zip(chosen, encoded, strict=True):
                    pending.tokens = tokens
            yield from ((pending, pending.tokens) for pending in batch if pending.tokens)

    def _adds_specials(self, pending: _Pending) -> bool:
        """A template writes its own, as it has in a text that starts with a BOS. An empty chat has none."""
        if starts_with_bos(pending.text, self._tokenizer):
            return False
        return not pending.rendering or (bool(pending.text) and not pending.rendering.templated)

    def _pending(self, draft: Draft) -> _Pending:
        try:
            if isinstance(draft.body, Chat):
                return self._pending_chat(draft, draft.body)
        except ODD_INPUT as error:
            draft = Draft(draft.id, Unreadable(cause_of(error), draft.fields), epoch=draft.epoch)
        if isinstance(draft.body, str):
            return _Pending(draft, draft.body)
        return _Pending(draft, tokens=Tokens([], [], slice(0, 0)))

    def _pending_chat(self, draft: Draft, chat: Chat) -> _Pending:
        if self._tokenizer is None:
            draft.body = listed_tokens.as_listed(draft, chat)
            rendering = laid_out(draft.body)
            return _Pending(draft, rendering.text, rendering, listed_tokens.by_strings(draft, rendering))
        if exact := listed_tokens.by_ids(draft, chat, self._tokenizer):
            chat, tokens = exact
            last = len(chat.messages) - 1
            predictions = {key if key == PROMPT else last: steps for key, steps in draft.predictions.items()}
            draft = replace(
                draft, body=chat, generated=last, predictions=predictions, doubts=[], is_exact=True
            )
            rendering = laid_out(chat)
            return _Pending(draft, rendering.text, rendering, tokens)
        if self._choice.remark and not chat.verbatim:
            # The template of a stand-in that nobody chose would add its own words and drop the model's.
            chat = as_lines(chat)
        rendering = self._renderer.render(chat)
        return _Pending(draft, rendering.text, rendering)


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

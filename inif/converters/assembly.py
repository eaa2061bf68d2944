"""From a draft and its tokens to a sample, which says whatever did not convert cleanly."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from inif.base.ranges import subtract, to_positions
from inif.base.records import PADDING, PADDING_SOURCE, Text
from inif.chat.layout import Rendering
from inif.chat.messages import CALL, REASONING, Chat
from inif.chat.structure import Ruler, Structure
from inif.converters import logprobs, report
from inif.converters.drafts import (
    ODD_INPUT,
    PROMPT,
    Draft,
    Options,
    TokenRow,
    cause_of,
    filled,
    with_own_keys,
)
from inif.converters.provenance import Choice
from inif.io.tables import Unreadable
from inif.samples import roles
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.tokenizing import Tokens, decode

GENERATED = "generated"


class Assembler:
    def __init__(self, choice: Choice, options: Options, problems: report.Report, model: str) -> None:
        self._choice = choice
        self._options = options
        self._problems = problems
        self._model = model

    @cached_property
    def _vocabulary_size(self) -> int:
        return len(self._choice.tokenizer)

    def sample(self, draft: Draft, rendering: Rendering | None, tokens: Tokens) -> Sample:
        body = draft.body
        if isinstance(body, Unreadable):
            return self._problems.unreadable(draft.id, body.cause, body.source)
        try:
            if isinstance(body, TokenRow):
                return self._row_sample(draft, body)
            columns = Columns.from_pairs(tokens.strings, tokens.ids)
            if isinstance(body, str):
                sample = Sample(
                    id=draft.id, tokens=columns, texts=[_plain_text(0, body, 0, len(columns))], **draft.fields
                )
            else:
                assert rendering
                sample = self._chat_sample(
                    draft, Structure(body, rendering, Ruler(tokens.strings, tokens.body)), columns, tokens
                )
        except ODD_INPUT as error:
            source = {"text": rendering.text if rendering else body, **draft.fields}
            return self._problems.unreadable(draft.id, cause_of(error), source)
        for problem in draft.problems:
            self._problems.count(problem, draft.id)
        return sample

    def _row_sample(self, draft: Draft, row: TokenRow) -> Sample:
        length = len(row.ids)
        real = subtract([(0, length)], row.padding)
        strings = [""] * length
        # Apart, so that the first real token is decoded as a first token.
        for positions in map(to_positions, (real, row.padding)):
            decoded = decode([row.ids[position] for position in positions], self._choice.tokenizer)
            for position, string in zip(positions, decoded, strict=True):
                strings[position] = string
        texts = [
            _plain_text(number, "".join(strings[start:end]), start, end)
            for number, (start, end) in enumerate(real or [(0, 0)])
        ]
        sample = Sample(id=draft.id, tokens=Columns.from_pairs(strings, row.ids), texts=texts, **draft.fields)
        if row.prompt_length is not None:
            if row.prompt_length > length:
                raise ValueError(f"its prompt of {row.prompt_length} tokens is longer than its {length} ids")
            sample.annotate(GENERATED, subtract(real, [(0, row.prompt_length)]))
        sample.annotate(PADDING, row.padding, {"source": PADDING_SOURCE})
        if lacking := [token_id for token_id in row.ids if token_id >= self._vocabulary_size]:
            self._problems.count(
                report.NO_STRING, f"{lacking[0]} in {draft.id}", number=len(lacking), noun="id"
            )
        return sample

    def _chat_sample(self, draft: Draft, structure: Structure, columns: Columns, tokens: Tokens) -> Sample:
        options = self._options
        texts = structure.texts() if options.include_messages else []
        texts += (Text(name=name, value=value) for name, value in draft.unplaced.items())
        sample = Sample(id=draft.id, tokens=columns, texts=texts, **draft.fields)
        if options.tag_chat_roles:
            for role, ranges in structure.roles().items():
                roles.add_role(sample, role, ranges)
            roles.add_part_tag(sample, CALL, structure.of_kind(CALL))
        if options.tag_reasoning:
            roles.add_part_tag(sample, REASONING, structure.of_kind(REASONING))
        if options.tag_generated and draft.generated is not None:
            roles.add_part_tag(sample, GENERATED, structure.of_message(draft.generated))
        unaligned = 0
        if draft.predictions:
            model = draft.model or self._model
            unaligned = logprobs.attach(
                sample, draft.predictions, structure, tokens, self._choice.tokenizer, model
            )
        if own := filled(
            {"tools": structure.chat.tools, "conversion": self._account(draft, structure, unaligned)}
        ):
            sample.metadata = with_own_keys(sample.metadata, own)
        return sample

    def _account(self, draft: Draft, structure: Structure, unaligned: int) -> dict[str, Any]:
        account: dict[str, Any] = {}
        name, count, rendering = draft.id, self._problems.count, structure.rendering
        if reason := rendering.plain_because:
            account |= {"layout": "plain", "reason": reason}
            count(report.PLAIN, f"{name}, as {reason}")
        if rendering.is_improvised:
            count(report.IMPROVISED, name)
        if any(message.media and message.speaker == "assistant" for message in structure.chat.messages):
            count(report.MEDIA, name)
        if dropped := structure.dropped():
            account["dropped"] = dropped
            for path in {path.endswith("/blocks"): path for path in reversed(dropped)}.values():
                count(
                    report.UNKNOWN_BLOCKS if path.endswith("/blocks") else report.DROPPED, f"{path} of {name}"
                )
        if unaligned:
            account["unaligned_logprobs"] = unaligned
            count(report.UNALIGNED, f"in {name}", number=unaligned, noun="logprob")
        if self._choice.tokenizer is None:
            account["ids"] = "made up"
        if doubts := [*draft.doubts, *self._doubts(draft, structure.chat, rendering)]:
            account["uncertain"] = doubts
        return account

    def _doubts(self, draft: Draft, chat: Chat, rendering: Rendering) -> Iterator[str]:
        """Why these tokens may not be those that the model saw."""
        tokenizer = self._choice.tokenizer
        if draft.is_exact:
            return
        if tokenizer is None:
            if len(chat.messages) > 1 and PROMPT not in draft.predictions:
                yield "the prompt is cut into words, as its tokens are not listed"
        elif self._choice.stand_in or draft.model not in (None, self._model):
            yield f"the tokenizer {tokenizer.name_or_path} is a stand-in"
        if rendering.is_improvised:
            yield "the chat template has no form for its reasoning or calls"
        if chat.tools and not any(_name_of(tool) in rendering.text for tool in chat.tools):
            yield "the tool definitions are not in the tokens"
        if media := {medium: None for message in chat.messages for medium in message.media}:
            yield f"only a name stands for each {' or '.join(media)}"
        if any(
            {"reasoning_redacted", "reasoning_is_summary"} & message.notes.keys() for message in chat.messages
        ):
            yield "the provider withheld reasoning"


def _name_of(tool: dict[str, Any]) -> str:
    return str(tool.get("function", tool).get("name") or tool.get("type"))


def _plain_text(number: int, value: str, start: int, end: int) -> Text:
    fields = {"name": f"text_{number}", "value": value, "start": start, "end": end}
    return Text.assemble(fields | {"children": [], "metadata": {}})

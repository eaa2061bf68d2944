"""Tokens that a response lists itself, by their strings or by their ids, in place of tokenizing its text."""

import re
import zlib
from dataclasses import replace
from typing import Any

from inif.chat.layout import Rendering, as_lines
from inif.chat.messages import Chat, Message
from inif.chat.prompts import continuation, written_answer
from inif.converters.drafts import PROMPT, Draft
from inif.converters.logprobs import places_of, spelled_stretches
from inif.converters.steps import needs_tokenizer, spelled
from inif.tokens.tokenizing import Tokens, decode

_WORD = re.compile(r" ?\w+| ?[^\w\s]+|\s+?(?= ?\S|\Z)")


def lists_its_tokens(draft: Draft) -> bool:
    steps = None if draft.generated is None else draft.predictions.get(draft.generated)
    return bool(steps and not needs_tokenizer(steps))


def as_listed(draft: Draft, chat: Chat) -> Chat:
    """The chat without a template, with its answer as the steps spell it, tags and stop token included."""
    if not chat.verbatim:
        chat = as_lines(chat)
    if draft.generated != len(chat.messages) - 1 or not lists_its_tokens(draft):
        return chat
    *history, answer = chat.messages
    text = "".join(spelled(draft.predictions[len(history)], [answer.reasoning, answer.content]))
    if answer.calls or not _says_all(text, answer):
        return chat
    written, end = written_answer(text)
    written = replace(written, prefix=answer.prefix, other_keys=answer.other_keys, notes=answer.notes)
    return replace(chat, messages=[*history, written], suffix=end)


def _says_all(text: str, answer: Message) -> bool:
    return all(
        part.strip() in text
        for part in (answer.reasoning, answer.content, *(call.name for call in answer.calls))
    )


def by_strings(draft: Draft, rendering: Rendering) -> Tokens:
    """The listed tokens, with words wherever none are listed. No model has these ids: they are negative."""
    text = rendering.text
    listed: dict[int, list[str]] = {}
    for message, steps in draft.predictions.items():
        places = places_of(rendering, message)
        strings = spelled(steps, [text[start:end] for start, end in places])
        for stretch in spelled_stretches(strings, text, places, is_prompt=message == PROMPT):
            listed[stretch.start] = strings[stretch.steps.start : stretch.steps.stop]
    tokens: list[str] = []
    cursor = 0
    for start, strings in sorted(listed.items()):
        if start >= cursor:
            tokens += (*_WORD.findall(text, cursor, start), *strings)
            cursor = start + sum(map(len, strings))
    tokens += _WORD.findall(text, cursor)
    ids = [-2 - (zlib.crc32(token.encode()) >> 2) for token in tokens]
    return Tokens(tokens, ids, slice(0, len(tokens)))


def by_ids(draft: Draft, chat: Chat, tokenizer: Any) -> tuple[Chat, Tokens] | None:
    """The very ids that a server read and wrote, and their chat. None if they are another tokenizer's."""
    if draft.exact_ids is None or draft.generated is None:
        return None
    prompt, answer = draft.exact_ids
    strings = decode([*prompt, *answer], tokenizer)
    text = "".join(strings[len(prompt) :])
    if not _says_all(text, chat.messages[draft.generated]):
        return None
    written, end = written_answer(text)
    exact = replace(continuation("".join(strings[: len(prompt)]), written), suffix=end, tools=chat.tools)
    return exact, Tokens(strings, [*prompt, *answer], slice(0, len(strings)))

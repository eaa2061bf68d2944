"""Chats from a prompt that was sent as one text, which may have been through a chat template already."""

import re
from dataclasses import replace
from itertools import pairwise

from inif.chat.messages import Chat, Message
from inif.chat.reading import said
from inif.chat.turns import END_MARKER

_ROLE = "(system|developer|user|assistant|model|tool|ipython)"
_HEADER = re.compile(
    rf"(?:<\|im_start\|>|<start_of_turn>|<\|turn>){_ROLE}(?:\n|<\|im_sep\|>)"
    rf"|<\|start_header_id\|>{_ROLE}<\|end_header_id\|>\n*|<[|｜]{_ROLE}[|｜]>\n?"
    rf"|<\|start\|>{_ROLE}(?:(?:<\|channel\|>final)?<\|message\|>|\Z)|\[(/?INST|SYSTEM_PROMPT)\]",
    re.I,
)
_BRACKETED_ROLES = {"inst": "user", "/inst": "assistant", "system_prompt": "system"}
_LAST_MARKER = re.compile(rf"(?:{END_MARKER.pattern})\s*\Z", re.I)


def is_templated(prompt: str) -> bool:
    """Whether the text has a template's headers, of which the last opens an answer."""
    headers = list(_HEADER.finditer(prompt))
    return len(headers) > 1 and _message_under(headers[-1]).speaker == "assistant"


def continuation(prompt: str | None, answer: Message | None) -> Chat:
    """The prompt exactly as it was sent, and then the answer. A template's turns keep their roles."""
    if prompt is not None and is_templated(prompt):
        messages, opening = _turns_of(prompt)
    else:
        messages, opening = [] if prompt is None else [Message("user", prompt)], ""
    if answer is None:
        return Chat(messages, verbatim=True, suffix=opening)
    return Chat([*messages, replace(answer, prefix=opening)], verbatim=True)


def pair(prompt: str, answer: Message | None) -> Chat:
    """A prompt of which the source does not say whether it went through a chat template."""
    if is_templated(prompt):
        return continuation(prompt, answer)
    return Chat([Message("user", prompt), *filter(None, [answer])], is_pair=True)


def written_answer(text: str) -> tuple[Message, str]:
    """The answer in a model's raw output, and the end marker after it."""
    found = _LAST_MARKER.search(text, max(0, len(text) - 40))
    end = found.start() if found else len(text)
    return said("assistant", text[:end]), text[end:]


def _turns_of(prompt: str) -> tuple[list[Message], str]:
    """The finished turns, and the text after them: the answer's header and whatever was put in its mouth."""
    headers = list(_HEADER.finditer(prompt))
    messages, cursor = [], 0
    for header, following in pairwise(headers):
        closed = END_MARKER.search(prompt, header.end(), following.start())
        end = closed.start() if closed else following.start()
        message = _message_under(header)
        message.prefix, message.content = prompt[cursor : header.end()], prompt[header.end() : end]
        messages.append(message)
        cursor = end
    return messages, prompt[cursor:]


def _message_under(header: re.Match[str]) -> Message:
    name = header[header.lastindex or 0].lower()
    return Message(_BRACKETED_ROLES.get(name, name))

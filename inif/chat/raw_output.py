"""Finding the reasoning and the call in an answer that is still as the model wrote it."""

import re

from inif.chat.messages import CALL, CONTENT, REASONING, Message, ToolCall

THINK, END_THINK = "<think>", "</think>"
USUAL_TAGS = (f"{THINK}\n", f"\n{END_THINK}\n\n")

_TEXT = r"(?:(?!<\|(?:end|return|call|start|channel)\|>).)*+"
_NEXT = r"(?:<\|end\|>(?:<\|start\|>assistant)?|\Z)"
_CHANNELS = re.compile(
    rf"(?:<\|start\|>assistant)?(?:<\|channel\|>analysis<\|message\|>(?P<{REASONING}>{_TEXT}){_NEXT})?"
    rf"(?:<\|channel\|>(?:final|commentary)(?: ?<\|constrain\|>\w+)?<\|message\|>(?P<{CONTENT}>{_TEXT})"
    rf"(?:<\|return\|>|{_NEXT}))?"
    rf"(?:(?:<\|channel\|>\w+)? to=(?:functions\.)?(?P<{CALL}>(?P<name>[\w.-]+).{{,80}}?<\|message\|>"
    rf"(?P<arguments>{_TEXT}))(?:<\|call\|>)?)?",
    re.DOTALL,
)
# The same, decoded without its special tokens.
_BARE_CHANNELS = re.compile(r"analysis(\S.*?)assistantfinal(.*)", re.DOTALL)


def split_raw_output(message: Message) -> None:
    text = message.content
    if "<|message|>" in text and (found := _CHANNELS.fullmatch(text)):
        _split_channels(message, found)
    elif found := _BARE_CHANNELS.fullmatch(text):
        message.reasoning, message.content = found.groups()
    elif THINK in text or END_THINK in text:
        _split_think_tags(message)


def _split_channels(message: Message, found: re.Match[str]) -> None:
    message.reasoning, message.content = found[REASONING] or "", found[CONTENT] or ""
    if found[CALL]:
        message.calls = [ToolCall(found["name"], found["arguments"])]
    message.channels, cursor = [], 0
    for kind in (REASONING, CONTENT, CALL):
        if found[kind] is not None:
            message.channels += [(found.string[cursor : found.start(kind)], None), (found[kind], kind)]
            cursor = found.end(kind)
    message.channels.append((found.string[cursor:], None))


def _split_think_tags(message: Message) -> None:
    """The opening tag may have been part of the prompt, and the closing one may have been cut off."""
    text = message.content
    opened = text.lstrip().startswith(THINK)
    closings = (found.start() for found in re.finditer(END_THINK, text))
    end = next((at for at in closings if not _is_mention(text, at, opened)), None)
    head, tail = (text, "") if end is None else (text[:end], text[end + len(END_THINK) :])
    if not opened and (end is None or THINK in head):
        return
    thought = (head.partition(THINK)[2] if opened else head).lstrip()
    start = len(head) - len(thought)
    message.reasoning, message.content = thought.rstrip(), tail.lstrip()
    message.think_tags = text[:start], text[start + len(message.reasoning) : len(text) - len(message.content)]


def _is_mention(text: str, start: int, opened: bool) -> bool:
    """Whether the closing tag at `start` is being talked about: quoted, in code, or within a sentence."""
    before, after = text[start - 1 : start], text[start + len(END_THINK) :][:1]
    if before == after and before in ("`", '"', "'"):
        return True
    in_code = text.count("`", 0, start) % 2 == 1 and text.find("`", start) > 0
    return not opened and (in_code or (before == " " and after != "\n"))

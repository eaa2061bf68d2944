"""The chat that a sample renders, read back from its texts, and where each part stands in its tokens."""

import re
from dataclasses import dataclass, replace

from inif.base.ranges import Range, intersect
from inif.base.records import ROLES, Text
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Message, Part, ToolCall
from inif.chat.raw_output import END_THINK, THINK
from inif.samples.sample import Sample
from inif.tokens.characters import Characters

_MESSAGE_NAME = re.compile(r"(.+)_\d+")
_RENDERED_KEYS = ("name", "tool_call_id")
_THINK_TAG = re.compile(f"{THINK}|{END_THINK}")
_OPENING = re.compile(rf"{THINK}\s*\Z")
_CLOSING = re.compile(rf"\s*{END_THINK}\s*")
_ANSWER_HEADER = re.compile("assistant|model", re.IGNORECASE)
_LONGEST_TAG = 40


@dataclass
class OldChat:
    chat: Chat
    texts: list[Text]
    """The text of each message."""
    places: dict[Part, Range]
    """In characters, for the parts that have tokens."""
    spelled: str

    def has_frame(self, start: int) -> bool:
        """Whether a template or a layout stands around the messages, which begin no earlier than `start`."""
        places = sorted(self.places.values())
        ends = [start, *(end for _, end in places)]
        frame = "".join(self.spelled[end:begin] for end, (begin, _) in zip(ends, places, strict=False))
        return bool(_THINK_TAG.sub("", frame).strip())

    @property
    def is_prompted(self) -> bool:
        """Whether it ends in the header of an answer that is yet to come."""
        tail = self.spelled[max(end for _, end in self.places.values()) :]
        return self.chat.messages[-1].speaker != "assistant" and bool(_ANSWER_HEADER.search(tail))

    def with_think_tags(self) -> Chat:
        """With reasoning as the old text has it, for a template that has no place for it."""
        messages = list(self.chat.messages)
        for part, (start, end) in self.places.items():
            if part.kind == REASONING and (closing := _CLOSING.match(self.spelled, end)):
                opening = _OPENING.search(self.spelled, max(0, start - _LONGEST_TAG), start)
                tags = opening[0] if opening else "", closing[0]
                messages[part.message] = replace(messages[part.message], think_tags=tags)
        return replace(self.chat, messages=messages)


def old_chat(sample: Sample, characters: Characters) -> OldChat | None:
    """Of a sample without refs. None if no text of a message has tokens."""
    roles = {*ROLES, *(tag.name for tag in sample.annotations if tag.is_role)}
    named = [(found[1], text) for text in sample.texts if (found := _MESSAGE_NAME.fullmatch(text.name))]
    turns = [(role, text) for role, text in named if role in roles]
    messages = []
    places: dict[Part, Range] = {}
    for number, (role, text) in enumerate(turns):
        message, sources = _message(role, text, number)
        messages.append(message)
        spoken = sample.annotation_ranges(role)
        places |= {
            part: pair for part, source in sources if (pair := _place(source, part, spoken, characters))
        }
    tools = sample.metadata.get("tools")
    is_definitions = isinstance(tools, list) and all(isinstance(tool, dict) for tool in tools)
    chat = Chat(messages, (tools or None) if is_definitions else None)
    return OldChat(chat, [text for _, text in turns], places, characters.text) if places else None


def _message(role: str, text: Text, number: int) -> tuple[Message, list[tuple[Part, Text]]]:
    keys = {key: text.metadata[key] for key in _RENDERED_KEYS if key in text.metadata}
    children = {child.name: child for child in text.children}
    message, sources = Message(role, text.value, other_keys=keys), []
    if text.value or not children.keys() & {REASONING, CONTENT, "tool_calls"}:
        sources.append((Part(number, CONTENT), text))
    elif CONTENT in children:
        message.content = children[CONTENT].value
        sources.append((Part(number, CONTENT), children[CONTENT]))
    if REASONING in children:
        message.reasoning = children[REASONING].value
        sources.append((Part(number, REASONING), children[REASONING]))
    for index, call in enumerate(children["tool_calls"].children if "tool_calls" in children else ()):
        function = call.metadata.get("function")
        arguments = function.get("arguments", call.value) if isinstance(function, dict) else call.value
        message.calls.append(ToolCall(call.name, arguments, call.metadata.get("id")))
        sources.append((Part(number, CALL, index), call))
    return message, sources


def _place(text: Text, part: Part, spoken: list[Range], characters: Characters) -> Range | None:
    """A message's text has its whole turn, in which its role's tag or else its value shows the content."""
    if text.start is None or text.end is None:
        return None
    own = intersect(spoken, [(text.start, text.end)]) or [(text.start, text.end)]
    start, end = characters.offsets[[own[0][0], own[-1][1]]].tolist()
    if part.kind != CALL:
        for value in (text.value, text.value.strip()):
            if (found := characters.text.rfind(value, start, end)) >= 0:
                return found, found + len(value)
    return start, end

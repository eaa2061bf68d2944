"""A chat's last answer as the model wrote it: the generation prompt, and then all that it said.

A template is made to show earlier turns. It may strip their reasoning, or move a system prompt once the
answer is there, and then its render of a finished chat is not what the model saw and wrote.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace

from inif.chat.layout import Piece, Rendering, call_pieces, channel_pieces, text_pieces
from inif.chat.messages import CALL, CONTENT, REASONING, Chat, Message, Part
from inif.chat.raw_output import END_THINK, THINK, USUAL_TAGS
from inif.chat.template import QUESTION, Template, TemplateRefusal
from inif.chat.turns import END_MARKER

_THINK_PROMPT = re.compile(rf"(?:{THINK}\s*)?(?:{END_THINK}\s*)?\Z")
_NO_THOUGHT = re.compile(rf"\s*(?:{THINK}\s*)?{END_THINK}\s*")
# What stands around reasoning, under a word by which a template shows that its model writes it so.
_REASONING_TAGS = {
    "<|channel>thought": ("<|channel>thought\n", "\n<channel|>"),
    "[THINK]": ("[THINK]", "[/THINK]"),
    END_THINK: USUAL_TAGS,
    THINK: USUAL_TAGS,
}
_ANSWER_HEADER = "<|start|>assistant"
_DEEPSEEK_CALLS = ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>")


class LastTurn:
    """Of a chat that ends in an answer. Its methods raise `TemplateRefusal` if the prompt is refused."""

    def __init__(self, template: Template, chat: Chat) -> None:
        self._template = template
        self._chat = chat
        self._history = Chat(chat.messages[:-1], chat.tools)
        self._answer = chat.messages[-1]
        self._number = len(chat.messages) - 1
        self._thinks = bool(self._answer.reasoning or self._answer.think_tags)
        self._has_channels = "<|channel|>analysis" in template.source

    def is_kept_in(self, whole: Rendering) -> bool:
        """Whether the template's own render is the generation prompt and all of the answer."""
        missing = whole.missing(self._chat)
        if (
            any(part.message == self._number for part in missing)
            or (self._answer.channels and self._has_channels)
            or (whole.is_improvised and self._answer.calls and self._template.writes_calls)
        ):
            return False
        if not (missing or self._thinks):
            return True
        prompt = self._template.render(self._history, prompted=True, located=False)
        return whole.text.startswith(self._seen(prompt.text))

    def render(self, *, as_written: bool = False) -> Rendering:
        """With `as_written`, the answer's text follows the whole generation prompt, with nothing tidied."""
        prompt = self._template.render(self._history, prompted=True)
        head, seen = replace(prompt, text=_without_think_prompt(prompt.text)), self._seen(prompt.text)
        if self._answer.channels and self._has_channels:
            return prompt.followed_by(self._closed(self._raw_channels()))
        pieces = [] if as_written else self._in_template(self._answer)
        if pieces and (rendering := head.followed_by(pieces)).text.startswith(seen):
            return rendering
        if self._has_channels:
            return prompt.followed_by(self._channels())
        return self._written(prompt if as_written else replace(prompt, text=seen))

    def _seen(self, prompt: str) -> str:
        """The prompt, with its opening of reasoning only if the answer shows that it was used."""
        return prompt if self._thinks and _opens_reasoning(prompt) else _without_think_prompt(prompt)

    def _written(self, prompt: Rendering) -> Rendering:
        answer = self._answer
        known = next((tags for word, tags in _REASONING_TAGS.items() if word in self._template.source), None)
        pieces = list(text_pieces(answer, self._number, known or USUAL_TAGS))
        if self._thinks and _opens_reasoning(prompt.text):
            # The prompt has the opening tag already.
            opening = pieces[0][0].lstrip().removeprefix(THINK)
            pieces[0] = (opening.removeprefix(prompt.text.rpartition(THINK)[2]), None)
        calls = self._calls_in_template() if answer.calls else []
        is_guess = (bool(answer.calls) and not calls) or (self._thinks and not (known or answer.think_tags))
        pieces += calls or call_pieces(answer, self._number)
        rendering = prompt.followed_by(pieces if calls else self._closed(pieces))
        return replace(rendering, is_improvised=prompt.is_improvised or is_guess)

    def _closed(self, pieces: list[Piece]) -> list[Piece]:
        """Raw output may have its end marker already, and with channels a call has one of its own."""
        ending = "".join(text for text, _ in pieces[-2:])[-40:]
        if any(found.end() == len(ending) for found in END_MARKER.finditer(ending)):
            return pieces
        is_call = self._has_channels and self._answer.calls
        return [*pieces, ("<|call|>" if is_call else self._template.after_answer, None)]

    def _in_template(self, message: Message, first_call: int = 0) -> list[Piece]:
        """What the template writes for a message after the header. Nothing if it leaves any of it out."""
        chat = Chat([QUESTION, message], self._chat.tools)
        with suppress(TemplateRefusal):
            asked = self._template.render(Chat([QUESTION], chat.tools), prompted=True, located=False)
            head, whole = _without_think_prompt(asked.text), self._template.render(chat)
            if whole.text.startswith(head) and not whole.missing(chat) and not whole.is_improvised:
                pieces: list[Piece] = []
                cursor = len(head)
                for part, (start, end) in sorted(whole.places.ranges.items(), key=lambda item: item[1]):
                    if part.message == 1:
                        own = Part(self._number, part.kind, part.call + first_call)
                        pieces += [(whole.text[cursor:start], None), (whole.text[start:end], own)]
                        cursor = end
                return [*pieces, (whole.text[cursor:], None)]
        return []

    def _calls_in_template(self) -> list[Piece]:
        calls = self._answer.calls
        pieces = self._in_template(Message("assistant", calls=calls))
        if not pieces and len(calls) > 1:
            # The template takes one call in a turn.
            each = [
                self._in_template(Message("assistant", calls=[call]), at) for at, call in enumerate(calls)
            ]
            if all(each):
                pieces = [piece for own in each[:-1] for piece in (*own[:-1], ("\n", None))] + each[-1]
        if not pieces:
            return []
        if empty := _NO_THOUGHT.match(pieces[0][0]):
            pieces[0] = (pieces[0][0][empty.end() :], None)
        # DeepSeek-R1's template does not close a single call, though its model does.
        if _DEEPSEEK_CALLS[0] in pieces[0][0] and _DEEPSEEK_CALLS[1] not in pieces[-1][0]:
            pieces.append((_DEEPSEEK_CALLS[1] + self._template.after_answer, None))
        return pieces

    def _raw_channels(self) -> list[Piece]:
        first, *others = channel_pieces(self._answer, self._number)
        return [(first[0].removeprefix(_ANSWER_HEADER), None), *others]

    def _channels(self) -> list[Piece]:
        """gpt-oss's own form, for what its template refuses: text beside a call, or several calls."""
        answer, number = self._answer, self._number
        segments: list[list[Piece]] = [
            [(f"<|channel|>{channel}<|message|>", None), (text, Part(number, kind))]
            for channel, kind, text in (
                ("analysis", REASONING, answer.reasoning),
                ("commentary" if answer.calls else "final", CONTENT, answer.content),
            )
            if text.strip()
        ]
        for index, call in enumerate(answer.calls):
            arguments = json.dumps(call.parsed_arguments, ensure_ascii=False)
            text = f"{call.name}<|channel|>commentary json<|message|>{arguments}"
            segments.append([(" to=functions.", None), (text, Part(number, CALL, index))])
        between = (f"<|end|>{_ANSWER_HEADER}", None)
        return self._closed([piece for segment in segments for piece in (between, *segment)][1:])


def _opens_reasoning(prompt: str) -> bool:
    return prompt.rstrip().endswith(THINK)


def _without_think_prompt(prompt: str) -> str:
    found = _THINK_PROMPT.search(prompt, max(0, len(prompt) - 40))
    return prompt[: found.start()] if found else prompt

"""Records of datasets: a text, a chat, Alpaca's instruction, or a prompt and its answer."""

from dataclasses import replace
from itertools import cycle
from typing import Any

from inif.chat.messages import Chat, Message
from inif.chat.prompts import continuation, pair
from inif.chat.reading import decoded, is_chat, read_chat, read_messages, role_of, said
from inif.converters.drafts import Draft, last_answer
from inif.converters.shapes import hermes, responses
from inif.converters.shapes.fields import PROMPT_KEYS, RESPONSE_KEYS, FieldNames, as_text, key_in, take
from inif.converters.shapes.requests import CHAT_KEYS, take_chat, with_settings

_NO_LAYOUT = "the source does not say how the prompt was laid out"
# A field called `reasoning` is as often a judge's.
_THOUGHT_KEYS = ("reasoning_content", "thinking")


def _draft(chat: Chat, *doubts: str) -> list[Draft]:
    return [Draft("", chat, generated=last_answer(chat), doubts=list(doubts))]


def read_text(record: dict[str, Any]) -> list[Draft] | None:
    key = key_in(record, ("text",))
    if key is None or isinstance(record[key], list | dict):
        return None
    return [Draft("", as_text(record.pop(key)))]


def read_conversation(record: dict[str, Any]) -> list[Draft] | None:
    """OpenAI's, Anthropic's and Gemini's messages, ShareGPT's conversations, and an agent's history."""
    if (chat := take_chat(record)) is None:
        return None
    key = key_in(record, RESPONSE_KEYS)
    is_answered = chat.messages and chat.messages[-1].speaker == "assistant"
    if key and not is_answered:
        chat.messages = _joined(chat.messages, _answer(record.pop(key)))
    return _draft(hermes.untagged(chat, record))


def read_alpaca(record: dict[str, Any]) -> list[Draft] | None:
    if (
        "instruction" not in record
        or "output" not in record
        or any(record.get(key) for key in ("text", "messages"))
    ):
        return None
    asked = _with_input(record.pop("instruction"), record)
    turns = [*(decoded(record.pop("history", None)) or ()), (asked, record.pop("output"))]
    messages = [
        message for question, answer in turns for message in (Message("user", question), *_answer(answer))
    ]
    return _draft(with_settings(Chat(messages), record), _NO_LAYOUT)


def _with_input(instruction: Any, record: dict[str, Any]) -> str:
    """What an instruction is about follows it: Alpaca's `input`, or Dolly's `context`."""
    key = key_in(record, ("input", "context"))
    given = record.pop(key) if key and not isinstance(record[key], list | dict) else ""
    return "\n".join(as_text(part) for part in (instruction, given) if part != "")


def read_pair(record: dict[str, Any]) -> list[Draft] | None:
    prompt, response = key_in(record, PROMPT_KEYS), key_in(record, RESPONSE_KEYS)
    if prompt and response is None and is_chat(decoded(record[prompt])):
        return _pair(record, record.pop(prompt), None)
    if prompt is None or response is None:
        return None
    asked = record.pop(prompt)
    if prompt.lower() == "instruction" and isinstance(asked, str) and not is_chat(decoded(asked)):
        asked = _with_input(asked, record)
    return _pairs(record, asked, record.pop(response), is_completion=response.lower() == "completion")


def read_named(record: dict[str, Any], names: FieldNames) -> list[Draft]:
    keys = list(record)

    def needed(name: str | None) -> Any:
        if name is None or (value := take(record, name)) is None:
            raise ValueError(f"it has no {name or 'prompt'!r}; its keys are {keys}")
        return value

    if names.text:
        return [Draft("", as_text(needed(names.text)))]
    key = names.response or key_in(record, RESPONSE_KEYS)
    response = take(record, key) if key else None
    asked = needed(names.messages or names.prompt or key_in(record, (*CHAT_KEYS, *PROMPT_KEYS)))
    if responses.is_response(response):
        record |= {
            "messages": asked if is_chat(decoded(asked)) else [{"role": "user", "content": asked}],
            "response": response,
        }
        return responses.read(record) or []
    if names.messages:
        chat = read_chat(_with_roles(asked))
        is_answered = not names.response and chat.messages and chat.messages[-1].speaker == "assistant"
        if is_answered and key and response is not None:
            record[key], response = response, None
        chat.messages = _joined(chat.messages, _answer(response))
        return _draft(hermes.untagged(with_settings(chat, record), record))
    return _pairs(record, asked, response, is_completion=key == "completion")


def _with_roles(turns: Any) -> Any:
    """UltraChat lists bare strings, in which the user and the assistant take turns."""
    if not _are_texts(turns := decoded(turns)):
        return turns
    return [{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), turns)]


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def _joined(asked: list[Message], answer: list[Message]) -> list[Message]:
    """In preference datasets, an answer is often the whole chat, with the prompt in it again."""
    start = next((at for at, message in enumerate(asked) if message.speaker != "system"), len(asked))
    again = next((at for at, message in enumerate(answer) if message.speaker != "system"), len(answer))
    turns, repeated = asked[start:], answer[again:][: len(asked) - start]
    if turns and [(it.speaker, it.content) for it in turns] == [(it.speaker, it.content) for it in repeated]:
        return [*(answer[:again] or asked[:start]), *answer[again:]]
    return asked + answer


def _pairs(record: dict[str, Any], prompt: Any, response: Any, *, is_completion: bool) -> list[Draft]:
    """A draft for each answer, where a prompt was sampled several times."""
    *others, last = response if _are_texts(response) else [response]
    drafts = [
        draft for own in others for draft in _pair(dict(record), prompt, own, is_completion=is_completion)
    ]
    key = None if others or is_completion else key_in(record, _THOUGHT_KEYS)
    if (
        key
        and isinstance(record[key], str)
        and isinstance(last, str)
        and not said("assistant", last).reasoning
    ):
        last = {"role": "assistant", "content": last, "reasoning_content": record.pop(key)}
    return drafts + _pair(record, prompt, last, is_completion=is_completion)


def _pair(record: dict[str, Any], prompt: Any, response: Any, *, is_completion: bool = False) -> list[Draft]:
    """A completion goes on from its prompt, as in TRL's datasets. Any other answer is a turn of a chat."""
    answer = _answer(response)
    if is_chat(messages := decoded(prompt)):
        chat = read_chat(messages)
        return _draft(with_settings(replace(chat, messages=_joined(chat.messages, answer)), record))
    if any(message.speaker == "user" and message.content == prompt for message in answer):
        return _draft(with_settings(Chat(answer), record))
    chat = (continuation if is_completion else pair)(as_text(prompt), answer[0] if answer else None)
    chat.messages += answer[1:]
    return _draft(chat) if chat.verbatim else _draft(with_settings(chat, record), _NO_LAYOUT)


def _answer(given: Any) -> list[Message]:
    if given is None or given == "":
        return []
    if is_chat(given):
        return read_chat(given).messages
    if role_of(given):
        return read_messages(given)
    if isinstance(given, list) and len(given) == 1:
        return _answer(given[0])
    return [said("assistant", as_text(given))]

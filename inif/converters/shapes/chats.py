"""Records of datasets: a text, a chat, Alpaca's instruction, or a prompt and its answer."""

from dataclasses import replace
from typing import Any

from inif.chat.messages import Chat, Message
from inif.chat.prompts import continuation, pair
from inif.chat.reading import decoded, is_chat, read_chat, read_messages, role_of, said
from inif.converters.drafts import Draft, last_answer
from inif.converters.shapes import responses
from inif.converters.shapes.fields import PROMPT_KEYS, RESPONSE_KEYS, FieldNames, as_text, key_in, take
from inif.converters.shapes.requests import CHAT_KEYS, take_chat, with_settings

_NO_LAYOUT = "the source does not say how the prompt was laid out"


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
        chat.messages += _answer(record.pop(key))
    return _draft(chat)


def read_alpaca(record: dict[str, Any]) -> list[Draft] | None:
    if (
        "instruction" not in record
        or "output" not in record
        or any(record.get(key) for key in ("text", "messages"))
    ):
        return None
    asked = "\n".join(
        as_text(part) for key in ("instruction", "input") if (part := record.pop(key, "")) != ""
    )
    turns = [*(decoded(record.pop("history", None)) or ()), (asked, record.pop("output"))]
    messages = [
        message for question, answer in turns for message in (Message("user", question), *_answer(answer))
    ]
    return _draft(with_settings(Chat(messages), record), _NO_LAYOUT)


def read_pair(record: dict[str, Any]) -> list[Draft] | None:
    prompt, response = key_in(record, PROMPT_KEYS), key_in(record, RESPONSE_KEYS)
    if prompt and response is None and is_chat(decoded(record[prompt])):
        return _pair(record, record.pop(prompt), None)
    if prompt is None or response is None:
        return None
    return _pair(
        record, record.pop(prompt), record.pop(response), is_completion=response.lower() == "completion"
    )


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
        chat = with_settings(read_chat(asked), record)
        is_answered = not names.response and chat.messages and chat.messages[-1].speaker == "assistant"
        if is_answered and key and response is not None:
            record[key], response = response, None
        chat.messages += _answer(response)
        return _draft(chat)
    return _pair(record, asked, response, is_completion=key == "completion")


def _pair(record: dict[str, Any], prompt: Any, response: Any, *, is_completion: bool = False) -> list[Draft]:
    """A completion goes on from its prompt, as in TRL's datasets. Any other answer is a turn of a chat."""
    answer = _answer(response)
    if is_chat(messages := decoded(prompt)):
        chat = read_chat(messages)
        return _draft(with_settings(replace(chat, messages=chat.messages + answer), record))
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

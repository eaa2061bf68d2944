"""Saved responses of OpenAI, Anthropic and vLLM, alone or with their requests."""

from dataclasses import replace
from typing import Any

from inif.chat.messages import Chat, Message
from inif.chat.prompts import continuation, is_templated
from inif.chat.reading import read_chat
from inif.converters.credentials import with_reports_redacted, without_credentials
from inif.converters.drafts import PROMPT, Draft, filled
from inif.converters.shapes.answers import SavedAnswer, take_answers
from inif.converters.shapes.requests import take_chat, with_settings
from inif.converters.steps import spelled

_REQUEST_KEYS = ("request", "body", "params")
_RESPONSE_KEYS = ("response", "result", "completion", "output")
_NO_PROMPT = "the source has no prompt"


def is_response(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return (
        _starts_with(value.get("choices"), ("message", "delta", "finish_reason", "logprobs"))
        or (_starts_with(value.get("choices"), ("text",)) and "model" in value)
        or _starts_with(value.get("outputs"), ("token_ids",))
        or (value.get("object") == "response" and "output" in value)
        or (value.get("type") == "message" and "model" in value)
    )


def _starts_with(items: Any, keys: tuple[str, ...]) -> bool:
    return (
        isinstance(items, list)
        and bool(items)
        and isinstance(items[0], dict)
        and any(key in items[0] for key in keys)
    )


def read(record: dict[str, Any]) -> list[Draft] | None:
    response, error = _take_response(record)
    key = next((key for key in _REQUEST_KEYS if isinstance(record.get(key), dict)), None)
    if response is None and not (error or (key and "custom_id" in record)):
        return None
    request = {name: value for name, value in record.pop(key).items() if value is not None} if key else record
    response = {} if response is None else response
    asked = _take_prompt(request, response)
    asked_of = request.pop("model", None)
    model = response.pop("model", None) or asked_of
    usage, name = response.pop("usage", None) or {}, record.pop("custom_id", None) or response.get("id")
    answers = take_answers(response, asked, usage) or [SavedAnswer([])]
    settings = {"request": request if key else None, "response": None if response is record else response}
    own = {"model": model, "usage": usage, **without_credentials(settings)}
    drafts = []
    for answer in answers:
        draft = _draft(asked if answer.prompt is None else answer.prompt, answer)
        draft.id, draft.model = str(name or ""), model and str(model)
        counts = _counts(usage) if len(answers) == 1 else {}
        metadata = filled(own | {"stop_reason": answer.stop_reason})
        draft.fields = with_reports_redacted({"error": error, "metadata": metadata, **counts})
        drafts.append(draft)
    return drafts


def _take_response(record: dict[str, Any]) -> tuple[dict[str, Any] | None, str | None]:
    """The response, out of any batch's wrapper, and the error of a request that failed."""
    if is_response(record):
        return record, _message_of(record.pop("error", None))
    for key in _RESPONSE_KEYS:
        if isinstance(wrapper := record.get(key), dict):
            for inner in (wrapper, wrapper.get("body"), wrapper.get("message")):
                if inner and is_response(inner):
                    del record[key]
                    return dict(inner), _message_of(inner.get("error"))
            if "custom_id" in record:
                return None, _failure_in(record.pop(key), record.pop("error", None))
    return None, _message_of(record.pop("error", None)) if "custom_id" in record else None


def _failure_in(wrapper: dict[str, Any], error: Any) -> str | None:
    body = wrapper.get("body") or wrapper
    if failure := body.get("error") or error:
        return _message_of(failure)
    if wrapper.get("type") in ("canceled", "expired"):
        return f"the request was {wrapper['type']}"
    if wrapper.get("status_code", 200) != 200:
        return f"the request failed with status {wrapper['status_code']}"
    raise ValueError(f"its response holds no text that we know: its keys are {list(body)}")


def _message_of(error: Any) -> str | None:
    if isinstance(error, dict):
        return _message_of(error.get("message") or error.get("error") or str(error))
    return str(error) if error else None


def _take_prompt(request: dict[str, Any], response: dict[str, Any]) -> Chat | list[str] | None:
    """A chat, or the texts of a request for completions."""
    if (chat := take_chat(request)) is not None:
        return chat
    if isinstance(request.get("input"), str | list):
        given = request.pop("input")
        request["system"] = request.pop("instructions", None) or response.pop("instructions", None)
        chat = with_settings(
            Chat([Message("user", given)]) if isinstance(given, str) else read_chat(given), request
        )
        request.pop("system", None)
        return chat
    prompt = request.get("prompt")
    prompts: list[Any] = prompt if isinstance(prompt, list) else [prompt]
    if not prompts or not all(isinstance(text, str) for text in prompts):
        return None
    del request["prompt"]
    is_chat_response = "outputs" not in response and not _starts_with(response.get("choices"), ("text",))
    is_question = response and is_chat_response and not is_templated(prompts[0])
    return Chat([Message("user", prompts[0])]) if is_question else prompts


def _draft(asked: Chat | list[str] | str | None, answer: SavedAnswer) -> Draft:
    if isinstance(asked, Chat):
        chat = replace(asked, messages=asked.messages + answer.messages)
    else:
        prompt = asked[0] if isinstance(asked, list) else asked
        if prompt is None and answer.prompt_steps and not answer.prompt_ids:
            prompt = "".join(spelled(answer.prompt_steps, []))
        chat = continuation(prompt, answer.messages[0] if answer.messages else None)
        chat.messages += answer.messages[1:]
    draft = Draft("", chat)
    if answer.messages:
        draft.generated = max(
            at for at, message in enumerate(chat.messages) if message.speaker == "assistant"
        )
        draft.predictions = filled({draft.generated: answer.steps})
        if len(chat.messages) == len(answer.messages):
            draft.doubts.append(_NO_PROMPT)
    draft.predictions |= filled({PROMPT: answer.prompt_steps})
    if answer.prompt_ids and answer.ids:
        draft.exact_ids = answer.prompt_ids, answer.ids
    return draft


def _counts(usage: dict[str, Any]) -> dict[str, Any]:
    """Anthropic counts cached input apart."""
    cached = sum(usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    given = usage.get("input_tokens")
    return {
        "input_tokens": usage.get("prompt_tokens") if given is None else given + cached,
        "output_tokens": usage.get("completion_tokens", usage.get("output_tokens")),
    }

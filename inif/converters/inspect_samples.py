"""One sample of an Inspect log as a draft."""

from typing import Any

from inif.chat.messages import Chat, Message, read_message
from inif.converters.credentials import with_reports_redacted
from inif.converters.drafts import Draft, drafted, filled, last_answer, with_own_keys
from inif.converters.logprobs import ProviderStep

# Early logs have the second.
_ATTACHMENT_SCHEMES = ("attachment://", "tc://")
_FIELDS = {
    *("id", "epoch", "input", "choices", "target", "messages", "scores", "metadata"),
    *("model_usage", "total_time", "working_time", "uuid", "error", "limit"),
}
# The payloads of images and the like, which leave only a placeholder.
_MEDIA = {"content": {"__all__": {"image", "audio", "video", "document"}}}


def draft_of(sample: Any, model: str, *, extract_logprobs: bool) -> Draft:
    """`model` is the one under evaluation. Graders and other helpers have model events too."""
    events = [event for event in sample.events if event.event == "model"]
    events = [event for event in events if event.model == model] or events
    record = sample.model_dump(include=_FIELDS, exclude={"messages": {"__all__": _MEDIA}}, exclude_none=True)
    record["outputs"] = [
        choice.model_dump(
            exclude={"logprobs": True, "prompt_logprobs": True, "message": _MEDIA}, exclude_none=True
        )
        for choice in sample.output.choices
    ]
    record["output_error"] = sample.output.error
    tools = {tool.name: tool for event in events for tool in event.tools}
    record["tools"] = [tool.model_dump(exclude={"options"}, exclude_none=True) for tool in tools.values()]
    if sample.attachments:
        record = _resolved(record, sample.attachments)
    draft = drafted(str(sample.id), record, lambda record: _draft(record, model))
    draft.epoch = sample.epoch
    if extract_logprobs and isinstance(draft.body, Chat):
        draft.predictions = _predictions(sample, events, draft.generated)
    return draft


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect's own resolver copies every event of the sample, which costs more than converting it."""
    if isinstance(value, str):
        is_reference = value.startswith(_ATTACHMENT_SCHEMES)
        return attachments.get(value.partition("://")[2], value) if is_reference else value
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


def _draft(record: dict[str, Any], model: str) -> Draft:
    prompt, outputs = record["input"], record["outputs"]
    # A sample that failed early has only its input.
    given = record["messages"] or (
        [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    )
    tools = [{"type": "function", "function": tool} for tool in record["tools"]]
    chat = Chat(list(map(_message, given)), tools or None)
    answers = [_message(choice["message"]) for choice in outputs]
    generated = last_answer(chat)
    if generated is not None and given[generated].get("source") == "input":
        generated = None
    if generated is None and answers and (answers[0].content or answers[0].calls or answers[0].reasoning):
        # A solver may set the output without adding it to the messages.
        generated = len(chat.messages)
        chat.messages.append(answers[0])
    said = {message.content for message in chat.messages}
    own = {
        "original_id": record["id"],
        "epoch": record["epoch"],
        "stop_reason": outputs[0].get("stop_reason") if outputs else None,
        "other_outputs": [
            answer.content for answer in answers if answer.content and answer.content not in said
        ],
        "traceback": record.get("error", {}).get("traceback"),
        **{key: record.get(key) for key in ("uuid", "limit", "working_time", "model_usage")},
    }
    fields = _targets(record["target"]) | _usage(record["model_usage"], model)
    fields |= {
        "choices": record.get("choices"),
        "interaction_type": _interaction_type(chat),
        "error": record["error"]["message"] if "error" in record else record["output_error"],
        "scores": [_score(name, score) for name, score in record.get("scores", {}).items()],
        "total_time": record.get("total_time"),
        "metadata": with_own_keys(record["metadata"], filled(own)),
    }
    return Draft(str(record["id"]), chat, with_reports_redacted(fields), generated=generated)


def _message(given: dict[str, Any]) -> Message:
    calls, error = given.get("tool_calls", []), given.get("error")
    is_result = given["role"] == "tool"
    message = read_message(
        {
            "role": given["role"],
            # What providers send for a call that failed.
            "content": given["content"] or (f"Error: {error['message']}" if error else ""),
            "tool_calls": [call | {"function": call | {"name": call["function"]}} for call in calls],
            "tool_call_id": given.get("tool_call_id") if is_result else None,
            "name": given.get("function") if is_result else None,
        }
    )
    parse_errors = {call["id"]: call["parse_error"] for call in calls if "parse_error" in call}
    message.notes |= filled({"error": error, "parse_errors": parse_errors, "metadata": given.get("metadata")})
    return message


def _targets(target: str | list[str]) -> dict[str, Any]:
    if isinstance(target, str):
        return {"target": target or None}
    return {"references": target, "target": target[0] if len(target) == 1 else None}


def _usage(by_model: dict[str, dict[str, Any]], model: str) -> dict[str, Any]:
    counted = [by_model[model]] if model in by_model else by_model.values()
    if not counted:
        return {}
    return {
        "input_tokens": sum(map(_input_tokens, counted)),
        "output_tokens": sum(usage["output_tokens"] for usage in counted),
    }


def _input_tokens(usage: dict[str, int]) -> int:
    """Inspect counts cached tokens apart. The total shows where a log has them in its input already."""
    cached = usage.get("input_tokens_cache_read", 0) + usage.get("input_tokens_cache_write", 0)
    is_apart = usage["input_tokens"] + cached + usage["output_tokens"] <= usage["total_tokens"]
    return usage["input_tokens"] + cached * is_apart


def _interaction_type(chat: Chat) -> str:
    if any(message.calls or message.speaker == "tool" for message in chat.messages):
        return "agentic"
    return (
        "multi_turn"
        if sum(message.speaker == "assistant" for message in chat.messages) > 1
        else "single_turn"
    )


def _score(name: str, score: dict[str, Any]) -> dict[str, Any]:
    own = filled({key: score.get(key) for key in ("reason", "history")})
    return {
        "scorer": name,
        **{key: score.get(key) for key in ("value", "answer", "explanation")},
        "metadata": with_own_keys(score.get("metadata", {}), own),
    }


def _predictions(sample: Any, events: list[Any], generated: int | None) -> dict[int, list[ProviderStep]]:
    """The logprobs of each turn: the last from the output, and earlier ones from their model events."""
    numbers = {message.id: number for number, message in enumerate(sample.messages) if message.id}
    found = {}
    for output in (*(event.output for event in events), sample.output):
        for choice in output.choices[:1]:
            number = numbers.get(choice.message.id, generated if output is sample.output else None)
            if number is not None and choice.logprobs and choice.logprobs.content:
                found[number] = choice.logprobs.content
    return {number: list(map(_prediction, steps)) for number, steps in found.items()}


def _prediction(step: Any) -> ProviderStep:
    alternatives = tuple((other.token, other.logprob) for other in step.top_logprobs or ())
    return ProviderStep(step.token, step.logprob, step.bytes, alternatives)

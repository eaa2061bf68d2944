"""One sample of an Inspect log as drafts: one for each context that a model saw."""

from functools import partial
from typing import Any

from inif.chat.messages import Chat, Message
from inif.converters import report
from inif.converters.credentials import with_reports_redacted
from inif.converters.drafts import PROMPT, Draft, drafted, filled, with_own_keys
from inif.converters.inspect_contexts import ModelContext, answer_of, contexts_of, main_context
from inif.converters.inspect_messages import Provider
from inif.converters.steps import ProviderStep, step_of

# Early logs have the second.
_ATTACHMENT_SCHEMES = ("attachment://", "tc://")
_FIELDS = {
    *("id", "epoch", "choices", "target", "scores", "metadata", "invalidation"),
    *("model_usage", "total_time", "working_time", "uuid", "error", "limit"),
}
# The payloads of images and the like, which leave only their name.
_MEDIA = {"content": {"__all__": {"image", "audio", "video", "document"}}}


def drafts_of(sample: Any, model: str, provider: Provider, *, extract_logprobs: bool) -> list[Draft]:
    """`model` is the one under evaluation. Its last context has the sample's id, scores and usage."""
    resolve = partial(_resolved, attachments=sample.attachments)
    contexts = contexts_of(sample, resolve) or [ModelContext([], _messages_without_events(sample), 0, None)]
    main = main_context(contexts, model, sample.output) if len(contexts) > 1 else contexts[0]
    drafts = []
    for number, context in enumerate(contexts, 1):
        name = str(sample.id) if context is main else f"{sample.id}_context{number}"
        outputs = (
            [event.output for event in context.events if answer_of(event)]
            if context.events
            else [sample.output]
        )
        record = sample.model_dump(include=_FIELDS, exclude_none=True) | _dumped(sample, context, outputs)
        record["is_main"] = context is main
        if len(contexts) > 1:
            record["context"] = filled({"number": number, "of": len(contexts), "agent": context.agent})
        speaker = context.events[-1].model if context.events else model
        read = partial(
            _read,
            name=name,
            model=speaker,
            provider=provider if speaker == model else Provider(speaker.partition("/")[0]),
            steps=_steps_of(context, outputs) if extract_logprobs else {},
        )
        drafts += drafted(name, resolve(record) if sample.attachments else record, read)
        drafts[-1].epoch = sample.epoch
    return drafts


def _messages_without_events(sample: Any) -> list[Any]:
    """A sample that failed early has only its input, and a solver may set the output without adding it."""
    messages = list(
        sample.messages
        or ([{"role": "user", "content": sample.input}] if isinstance(sample.input, str) else sample.input)
    )
    answers = [
        message for message in sample.messages if message.role == "assistant" and message.source != "input"
    ]
    if (
        not answers
        and sample.output.choices
        and (sample.output.message.content or sample.output.message.tool_calls)
    ):
        messages.append(sample.output.message)
    return messages


def _dumped(sample: Any, context: ModelContext, outputs: list[Any]) -> dict[str, Any]:
    def dump(message: Any) -> Any:
        return message if isinstance(message, dict) else message.model_dump(exclude=_MEDIA, exclude_none=True)

    ids = [message.id for message in sample.messages]
    last = context.messages[-1].id if context.events else None
    # What follows the last answer, such as the results of its calls, was sent to no model.
    later = sample.messages[ids.index(last) + 1 :] if last and last in ids else []
    choices = outputs[-1].choices if outputs else []
    return {
        "messages": list(map(dump, context.messages)),
        "unsent": []
        if any(message.role == "assistant" and message.source == "generate" for message in later)
        else list(map(dump, later)),
        "generated": max(_places_of_answers(context), default=None),
        "has_events": bool(context.events),
        "tools": [
            tool.model_dump(exclude={"options"}, exclude_none=True)
            for event in context.events[-1:]
            for tool in event.tools
        ],
        "outputs": [dump(choice.message) for choice in choices],
        "stop_reason": choices[0].stop_reason if choices else None,
        "output_error": sample.output.error,
    }


def _places_of_answers(context: ModelContext) -> list[int]:
    """Where in the context's messages each output is."""
    if context.events:
        return [len(event.input) for event in context.events if answer_of(event)]
    written = [
        number
        for number, message in enumerate(context.messages)
        if getattr(message, "role", None) == "assistant" and message.source != "input"
    ]
    return written[-1:]


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect's own resolver copies every event of the sample, which costs more than converting it."""
    if isinstance(value, str):
        is_reference = value.startswith(_ATTACHMENT_SCHEMES)
        return attachments.get(value.partition("://")[2], value) if is_reference else value
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


def _read(
    record: dict[str, Any], name: str, model: str, provider: Provider, steps: dict[int, list[ProviderStep]]
) -> list[Draft]:
    messages: list[Message] = []
    numbers = {PROMPT: PROMPT}
    for place, given in enumerate(record["messages"] + record["unsent"]):
        messages += provider.messages(given)
        numbers[place] = max(len(messages) - 1 - (messages[-1].role != given["role"]), 0)
    generated = numbers.get(record["generated"])
    chat = provider.chat(messages, record["tools"], generated)
    said = {message.content for message in messages}
    answers = (provider.messages(output)[-1].content for output in record["outputs"])
    own = {
        "original_id": record["id"],
        "epoch": record["epoch"],
        "model": model if "context" in record else None,
        "other_outputs": [answer for answer in answers if answer and answer not in said],
        **{key: record.get(key) for key in ("stop_reason", "context", "invalidation")},
    }
    fields = {
        **_targets(record["target"]),
        "choices": record.get("choices"),
        "interaction_type": _interaction_type(chat),
    }
    if record["is_main"]:
        own["traceback"] = record.get("error", {}).get("traceback")
        own |= {key: record.get(key) for key in ("uuid", "limit", "working_time", "model_usage")}
        fields |= _usage(record["model_usage"], model) | {
            "error": record["error"]["message"] if "error" in record else record["output_error"],
            "scores": [_score(scorer, score) for scorer, score in record.get("scores", {}).items()],
            "total_time": record.get("total_time"),
        }
    fields["metadata"] = with_own_keys(record["metadata"], filled(own))
    doubts = {
        "the log does not have the calls of the model": generated is not None and not record["has_events"],
        "the messages after the last answer were sent to no model": record["unsent"],
        "Inspect's hf provider writes calls in its own way": provider.name == "hf"
        and any(message.calls for message in messages),
    }
    return [
        Draft(
            name,
            chat,
            with_reports_redacted(fields),
            generated=generated,
            predictions={numbers[place]: own_steps for place, own_steps in steps.items()},
            model=model,
            doubts=[doubt for doubt, applies in doubts.items() if applies],
            problems=[report.OTHER_OUTPUTS] if len(record["outputs"]) > 1 and own["other_outputs"] else [],
        )
    ]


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


def _steps_of(context: ModelContext, outputs: list[Any]) -> dict[int, list[ProviderStep]]:
    """The logprobs of each answer by its place, and those of the last prompt."""
    found: dict[int, Any] = {}
    for place, output in zip(_places_of_answers(context), outputs, strict=False):
        for choice in output.choices[:1]:
            found |= filled({place: choice.logprobs, PROMPT: choice.prompt_logprobs})
    return filled({place: list(map(_step, logprobs.content)) for place, logprobs in found.items()})


def _step(step: Any) -> ProviderStep:
    alternatives = ((other.token, other.logprob) for other in step.top_logprobs or ())
    return step_of(step.token, step.logprob, step.bytes, alternatives)

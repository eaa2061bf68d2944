"""The answers in a saved response, with their steps and ids, in the form of each API."""

from dataclasses import dataclass, field
from typing import Any

from inif.chat.messages import Chat, Message
from inif.chat.reading import read_chat, read_messages, said
from inif.converters.drafts import filled
from inif.converters.steps import ProviderStep, read_ranked_steps, read_steps, spelled


@dataclass
class SavedAnswer:
    messages: list[Message]
    stop_reason: Any = None
    steps: list[ProviderStep] = field(default_factory=list)
    prompt_steps: list[ProviderStep] = field(default_factory=list)
    prompt_ids: list[int] | None = None
    ids: list[int] | None = None
    prompt: str | None = None
    """Where the answer itself tells its prompt."""


def take_answers(
    response: dict[str, Any], asked: Chat | list[str] | None, usage: dict[str, Any]
) -> list[SavedAnswer]:
    if response.get("type") == "message":
        message = {"role": response.pop("role", "assistant"), "content": response.pop("content")}
        return [SavedAnswer(read_messages(message), response.pop("stop_reason", None))]
    if response.get("object") == "response":
        items = response.pop("output")
        blocks = [block for item in items if item.get("type") == "message" for block in item["content"]]
        steps = [step for block in blocks for step in read_steps(block.get("logprobs"))]
        return [SavedAnswer(read_chat(items).messages, response.get("status"), steps)]
    shared = {key: response.pop(key, None) for key in ("prompt_token_ids", "prompt_logprobs")}
    choices = sorted(
        response.pop("choices", None) or response.pop("outputs", ()), key=lambda own: own.get("index") or 0
    )
    prompts = asked if isinstance(asked, list) else []
    return [
        # Each prompt of a request has as many choices, and they follow each other.
        _choice(
            shared | filled(choice),
            prompts[number * len(prompts) // len(choices)] if prompts else None,
            usage,
        )
        for number, choice in enumerate(choices)
    ]


def _choice(choice: dict[str, Any], prompt: str | None, usage: dict[str, Any]) -> SavedAnswer:
    if "delta" in choice:
        raise ValueError("it is one chunk of a stream; save the whole response instead")
    ids, prompt_ids, logprobs = choice.get("token_ids"), choice["prompt_token_ids"], choice.get("logprobs")
    is_ranked = isinstance(logprobs, list) and "token" not in (logprobs[0] or {"token": ""})
    steps = read_ranked_steps(logprobs, ids) if is_ranked else read_steps(logprobs)
    prompt_steps = read_ranked_steps(choice["prompt_logprobs"], prompt_ids)
    answer = SavedAnswer([], choice.get("finish_reason"), steps, prompt_steps, prompt_ids, ids, prompt)
    if "message" in choice:
        answer.messages = read_messages({"content": None, **choice["message"], "role": "assistant"})
        return answer
    text = choice.get("text", "")
    # With `echo`, the text starts with the prompt, whose first token has no logprob.
    if steps and steps[0].logprob is None and isinstance(logprobs, dict) and logprobs.get("tokens"):
        strings = spelled(steps, [text])
        count = _echoed(strings, prompt, usage)
        answer.prompt_steps, answer.steps = steps[:count], steps[count:]
        written = "".join(strings[count:])
        answer.prompt = text.removesuffix(written) if text.endswith(written) else "".join(strings[:count])
        text = written
    answer.messages = [said("assistant", text)] if text or not answer.prompt_steps else []
    return answer


def _echoed(strings: list[str], prompt: str | None, usage: dict[str, Any]) -> int:
    """How many of the steps are the prompt's."""
    if len(strings) == usage.get("total_tokens"):
        return int(usage["prompt_tokens"])
    if prompt is not None and (start := "".join(strings).find(prompt)) >= 0:
        length = 0
        for count, string in enumerate([*strings, " "]):
            if length >= start + len(prompt) and string:
                return count
            length += len(string)
    raise ValueError(
        "its text echoes the prompt, and nothing shows where that ends; add the request's prompt"
    )

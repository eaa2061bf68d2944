"""One every_eval_ever instance record, of schema 0.2.0 to 0.3.0, as a draft."""

import json
import re
from typing import Any

from inif.chat.messages import Chat, Message
from inif.chat.prompts import continuation, is_templated, pair
from inif.chat.reading import read_messages
from inif.converters import report
from inif.converters.credentials import with_reports_redacted, without_credentials
from inif.converters.drafts import Draft, filled, last_answer, with_own_keys

_BY_NAME = ("interaction_type", "error", "sample_hash")
_MAPPED = {
    *_BY_NAME,
    *("sample_id", "input", "output", "messages", "interactions", "evaluation", "metadata"),
    *("schema_version", "evaluation_name"),
}


def drafts_of(record: Any, *, harness: str, base_model: bool) -> list[Draft]:
    """`harness` is the library that the aggregate says the run was made with."""
    if not isinstance(record, dict) or not isinstance(record.get("input"), dict):
        raise ValueError("it is not an every_eval_ever instance record, which has an input and a sample_id")
    prompt, output = record["input"], record.get("output") or {}
    outputs, traces = _listed(output.get("raw")), _listed(output.get("reasoning_trace"))
    # 0.2.0 keeps a single turn's transcript too, and then `output` has only the extracted answer.
    if transcript := record.get("messages") or record.get("interactions"):
        in_order = sorted(transcript, key=lambda message: message.get("turn_idx") or 0)
        decoded = str(record.get("schema_version")) != "0.2.0"
        chat = Chat([_message(message, json_values=decoded) for message in in_order])
        draft = Draft("", chat, generated=last_answer(chat))
    else:
        draft, chat = _single_turn(record, outputs, traces, _harness_of(record, harness), base_model)
    said = {message.content for message in chat.messages}
    theirs = {key: value for key, value in (record.get("metadata") or {}).items() if value is not None}
    epoch = theirs.pop("epoch", None)
    epoch = int(epoch) if isinstance(epoch, str) and epoch.isdecimal() else epoch
    own = {
        "original_id": record["sample_id"],
        "epoch": epoch,
        **{f"{key}_input": prompt.get(key) for key in ("raw", "formatted") if prompt.get(key) not in said},
        "other_outputs": outputs if transcript else outputs[1:],
        "other_reasoning": traces if transcript else traces[1:],
        **{
            key: without_credentials(filled(value)) if isinstance(value, dict) else value
            for key, value in record.items()
            if key not in _MAPPED
        },
    }
    references = [str(reference) for reference in _listed(prompt.get("reference"))]
    usage, performance = record.get("token_usage") or {}, record.get("performance") or {}
    milliseconds = [performance.get(key) for key in ("latency_ms", "generation_time_ms")]
    fields = {
        **{key: record.get(key) for key in _BY_NAME},
        **{key: usage.get(key) for key in ("input_tokens", "output_tokens")},
        "references": references,
        "target": references[0] if len(references) == 1 else None,
        "choices": None if prompt.get("choices") is None else list(map(str, prompt["choices"])),
        "scores": _scores(record),
        # Writers disagree on whether latency includes generation, so the longer is the surer.
        "total_time": max((float(time) / 1000 for time in milliseconds if time is not None), default=None),
        "metadata": with_own_keys(theirs, filled(own)),
    }
    draft.id, draft.fields = str(record["sample_id"]), with_reports_redacted(fields)
    draft.epoch = None if epoch is None else str(epoch)
    return [draft]


def _harness_of(record: dict[str, Any], named: str) -> str:
    """Without an aggregate, the keys that each of its converters writes into the metadata tell."""
    keys = (record.get("metadata") or {}).keys()
    if "inspect" in named.lower() or {"stop_reason", "epoch"} <= keys:
        return "inspect"
    is_lm_eval = re.search("lm.?eval", named.lower()) or any(key.startswith("lm_eval") for key in keys)
    return "lm_eval" if is_lm_eval else ""


def _single_turn(
    record: dict[str, Any], outputs: list[Any], traces: list[Any], harness: str, base_model: bool
) -> tuple[Draft, Chat]:
    prompt, text = record["input"], str(outputs[0]) if outputs else ""
    # From Inspect, the output may be the scorer's answer or explanation; from lm-eval, a choice's number.
    is_number = harness == "lm_eval" and text.isdecimal() and int(text) < len(prompt.get("choices") or ())
    unplaced = {"reported_output": text} if text and (harness == "inspect" or is_number) else {}
    given = {"content": "" if unplaced else text, "reasoning_content": next(iter(traces), None)}
    [answer] = read_messages({"role": "assistant", **given})
    written = answer if (outputs and not unplaced) or not answer.is_empty else None
    formatted = prompt.get("formatted")
    if formatted and (base_model or is_templated(formatted)):
        chat = continuation(formatted, written)
    else:
        chat = (continuation if harness == "lm_eval" else pair)(prompt["raw"], written)
    draft = Draft("", chat, generated=len(chat.messages) - 1 if written else None, unplaced=unplaced)
    if outputs[1:] or traces[1:]:
        draft.problems.append(report.OTHER_OUTPUTS)
    if unplaced:
        draft.problems.append(report.NOT_THE_MODELS)
    if not chat.verbatim and (harness == "inspect" or not base_model):
        draft.doubts.append("the record has the question, and not the prompt as it was sent")
    return draft, chat


def _listed(value: Any) -> list[Any]:
    """0.2.0 has one string where later versions have a list."""
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def _message(given: dict[str, Any], *, json_values: bool) -> Message:
    call_ids = _listed(given.get("tool_call_id"))
    calls = [
        call | {"arguments": _arguments(call.get("arguments"), json_values)}
        for call in given.get("tool_calls") or ()
    ]
    [message] = read_messages(
        {
            "role": given["role"],
            "content": given.get("content"),
            "reasoning_content": given.get("reasoning_trace"),
            "tool_calls": calls,
            "tool_call_id": next(iter(call_ids), None),
        }
    )
    if len(call_ids) > 1:
        message.notes["tool_call_ids"] = call_ids
    return message


def _arguments(given: Any, json_values: bool) -> Any:
    if not json_values or not isinstance(given, dict):
        return given
    # All values are strings here, so None is only a table's filler for another call's key.
    return {key: _decoded(value) for key, value in given.items() if value is not None}


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError):
        return value


def _scores(record: dict[str, Any]) -> list[dict[str, Any]]:
    evaluation = dict(record.get("evaluation") or {})
    value = evaluation.pop("score", None)
    value = evaluation.get("is_correct") if value is None else value
    if value is None:
        return []
    answers = [
        found.get("extracted_value")
        for found in record.get("answer_attribution") or ()
        if found.get("is_terminal")
    ]
    answer = str(answers[-1]) if answers and answers[-1] is not None else None
    scorer = record.get("evaluation_name") or "score"
    return [{"scorer": scorer, "value": value, "answer": answer, "metadata": filled(evaluation)}]

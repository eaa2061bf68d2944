"""Model-written every_eval_ever records, and files in the layout of inif 0.0.1."""

import json

from tests.chat.chats import SMOL


def write_lines(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def instance(**changes):
    return {
        "schema_version": "0.3.0",
        "evaluation_id": "colours/run-1",
        "model_id": SMOL,
        "evaluation_name": "colours",
        "sample_id": "sky",
        "sample_hash": "ab12",
        "interaction_type": "single_turn",
        "input": {"raw": "Colour of the sky?", "reference": ["blue"], "choices": ["red", "blue"]},
        "output": {"raw": [" It is blue"]},
        "answer_attribution": [
            {"turn_idx": 0, "extracted_value": "blue", "is_terminal": True},
            {"turn_idx": 0, "extracted_value": "It", "is_terminal": False},
        ],
        "evaluation": {"score": 1.0, "is_correct": True},
        "token_usage": {"input_tokens": 6, "output_tokens": 3, "total_tokens": 9},
        "performance": {"generation_time_ms": 250.0},
        "metadata": {"subject": "nature"},
    } | changes


def agent_instance():
    calls = [
        {"id": "c1", "name": "look", "arguments": {"at": '"sky"', "times": "2"}},
        {"id": "c2", "name": "wait", "arguments": {"note": "not JSON"}},
    ]
    messages = [
        {"turn_idx": 3, "role": "assistant", "content": "Blue"},
        {"turn_idx": 0, "role": "user", "content": "Look up"},
        {
            "turn_idx": 1,
            "role": "assistant",
            "content": None,
            "reasoning_trace": "Use eyes",
            "tool_calls": calls,
        },
        {"turn_idx": 2, "role": "tool", "content": "blue", "tool_call_id": ["c1", "c2"]},
    ]
    return instance(sample_id="agent", interaction_type="agentic", output=None, messages=messages)


AGGREGATE = {
    "schema_version": "0.3.0",
    "evaluation_id": "colours/run-1",
    "eval_library": {"name": "lm_eval", "version": "0.4"},
    "model_info": {"id": SMOL, "name": "SmolLM2", "inference_engine": {"name": "vllm"}},
    "evaluation_results": [
        {"evaluation_name": "shapes", "metric_config": {}, "score_details": {"score": 0.1}},
        {
            "evaluation_name": "colours",
            "metric_config": {"metric_id": "accuracy"},
            "score_details": {"score": 0.0},
            "generation_config": {"generation_args": {"temperature": 0, "top_k": None}},
        },
    ],
}


def write_dataset(folder):
    """Two instance records under `colours`, and under `runs` their aggregate after another run's."""
    other = AGGREGATE | {"evaluation_id": "other", "eval_library": {"name": "helm", "version": "1"}}
    write_lines(folder / "colours.jsonl", [instance(), instance(sample_id="sea")])
    write_lines(folder / "runs.jsonl", [other, AGGREGATE])
    configs = [
        {"config_name": name, "data_files": [{"split": split, "path": f"{name}.jsonl"}]}
        for name, split in (("colours", "samples"), ("runs", "train"))
    ]
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")


SHARED = "In 東京 the rain is warm"


def legacy_document(tokenizer, *, expanded=False):
    """Two texts that start with `SHARED`, which is a sequence. Expanding left the span where it was."""
    run = [tokenizer.decode([own]) for own in tokenizer.encode(SHARED)]
    samples = []
    for name, word in ((7, " today"), ("b", " again")):
        ref = [{"id": -1, "token": None, "sequence_id": "sequence_0", "tags": ["place"]}]
        inlined = [{"id": 0, "token": string, "sequence_id": "sequence_0"} for string in run]
        own = {
            "id": tokenizer.encode(word)[0],
            "token": word,
            "tags": ["time"],
            "role": "user",
            "logprob": -0.5,
        }
        samples.append(
            {
                "id": name,
                "tokens": [*(inlined if expanded else ref), own],
                "texts": [SHARED + word],
                "spans": [{"name": "when", "positions": [1], "tags": ["time"]}],
                "scores": [{"scorer": "match", "value": 1}],
            }
        )
    return {
        "metadata": {"model": {"name": SMOL}, "packages": {"inif": "0.0.1"}, "total_samples": 2},
        "sequences": [{"id": "sequence_0", "tokens": run, "n_tokens": len(run)}],
        "samples": samples,
    }

"""Each shape of record against plain `messages`: `python -m benchmarks.converters_records [SHAPE ...]`."""

import csv
import json
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from benchmarks.converters import CHAT_TOKENIZER, texts_of
from benchmarks.options import parser_for
from benchmarks.workloads import Workload
from inif.converters.text import from_text_files
from inif.tokens.tokenizing import load_tokenizer
from inif.view.summary import token_count

RECORDS, TOKENS, TARGET = 300, 120, 1.5
# A template takes longer over more turns, so an agent's chat is measured against the same chat.
AGENT = "messages with a call"
BASELINES = {"anthropic": AGENT, AGENT: AGENT}
TEMPLATE = "qwen3"
TOOL = {"name": "look", "description": "Look it up.", "parameters": {"type": "object", "properties": {}}}
CALL = {"name": "look", "arguments": {"at": "it"}}


def _said(role: str, content: Any) -> dict[str, Any]:
    return {"role": role, "content": content}


def _response(answer: str, listed: Any = None) -> dict[str, Any]:
    choice = {"index": 0, "message": _said("assistant", answer), "logprobs": listed, "finish_reason": "stop"}
    return {"id": "chatcmpl", "model": CHAT_TOKENIZER, "choices": [choice], "usage": {"prompt_tokens": 1}}


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


# From a number, a question and an answer, the records that say them.
SHAPES: dict[str, Callable[[int, str, str], list[dict[str, Any]]]] = {
    "messages": lambda _, q, a: [{"messages": [_said("user", q), _said("assistant", a)]}],
    "csv": lambda _, q, a: [{"query": q, "response": a}],
    "parquet": lambda _, q, a: [{"query": q, "response": a}],
    "alpaca": lambda _, q, a: [{"instruction": q, "input": "", "output": a}],
    "completion": lambda _, q, a: [{"prompt": q, "completion": a}],
    "sharegpt": lambda _, q, a: [
        {"conversations": [{"from": "human", "value": q}, {"from": "gpt", "value": a}]}
    ],
    "reasoning": lambda _, q, a: [
        {"messages": [_said("user", q), _said("assistant", "\n</think>\n\n".join(_halves(a)))]}
    ],
    "function_call": lambda _, q, a: [
        {"functions": [TOOL], "messages": [_said("user", q), _said("assistant", a) | {"function_call": CALL}]}
    ],
    AGENT: lambda _, q, a: [
        {
            "messages": [
                _said("user", q),
                _said("assistant", "")
                | {"tool_calls": [{"id": "t", "function": {"name": "look", "arguments": {}}}]},
                _said("tool", _halves(a)[0]) | {"tool_call_id": "t"},
                _said("assistant", _halves(a)[1]),
            ]
        }
    ],
    "anthropic": lambda _, q, a: [
        {
            "messages": [
                _said("user", q),
                _said("assistant", [{"type": "tool_use", "id": "t", "name": "look", "input": {}}]),
                _said("user", [{"type": "tool_result", "tool_use_id": "t", "content": _halves(a)[0]}]),
                _said("assistant", [{"type": "text", "text": _halves(a)[1]}]),
            ]
        }
    ],
    "batch": lambda n, q, a: [
        {"custom_id": str(n), "body": {"model": CHAT_TOKENIZER, "messages": [_said("user", q)]}},
        {"custom_id": str(n), "response": {"status_code": 200, "body": _response(a)}},
    ],
    "lm_eval": lambda n, q, a: [
        {
            "doc_id": n,
            "doc": {"question": q},
            "arguments": {"gen_args_0": {"arg_0": q, "arg_1": {"until": ["\n"]}}},
            "resps": [[a]],
            "filtered_resps": [a],
            "filter": "none",
            "metrics": ["match"],
            "match": 1.0,
        }
    ],
}
WITH_LOGPROBS = "logprobs"


def _with_logprobs(question: str, answer: str, tokenizer: Any) -> dict[str, Any]:
    strings = tokenizer.batch_decode([[own] for own in tokenizer.encode(answer)])
    steps = [
        {"token": string, "logprob": -1.5, "bytes": list(string.encode()), "top_logprobs": []}
        for string in strings
    ]
    return {"messages": [_said("user", question)], "response": _response(answer, {"content": steps})}


def _written(folder: Path, name: str, records: list[dict[str, Any]]) -> Path:
    path = folder / f"{name}.{name if name in ('csv', 'parquet') else 'jsonl'}"
    if name == "parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(records), path)
    elif name == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(records[0]), *(list(record.values()) for record in records)])
    else:
        path.write_text("\n".join(map(json.dumps, records)), "utf-8")
    return path


def _seconds_per_token(path: Path, tokenizer: Any) -> float:
    start = time.process_time()
    document = from_text_files(path, tokenizer)
    return (time.process_time() - start) / token_count(document)


def main() -> None:
    options = parser_for(
        __doc__, [*(name for name in SHAPES if name not in ("messages", AGENT)), WITH_LOGPROBS]
    ).parse_args()
    warnings.simplefilter("ignore")
    tokenizer = load_tokenizer(CHAT_TOKENIZER)
    template = distribution("trl").locate_file(f"trl/chat_templates/{TEMPLATE}.jinja")
    tokenizer.chat_template = Path(str(template)).read_text("utf-8")
    shapes = SHAPES | {WITH_LOGPROBS: lambda _, q, a: [_with_logprobs(q, a, tokenizer)]}
    texts = list(
        enumerate(
            zip(*(texts_of(Workload(RECORDS, TOKENS), options.seed + side) for side in (0, 1)), strict=True)
        )
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            name: _written(
                Path(folder), name, [record for n, (q, a) in texts for record in shapes[name](n, q, a)]
            )
            for name in ("messages", AGENT, *options.inputs)
        }
        # The shapes take turns, and the first round only fills the caches.
        _, *rounds = (
            {name: _seconds_per_token(path, tokenizer) for name, path in paths.items()}
            for _ in range(options.repeats + 1)
        )
    print(f"## Shapes of records\n\nSeed {options.seed}, median of {options.repeats}, processor time.\n")
    print(
        "| shape | µs a token | against the same chat as `messages` | target | met |\n|---|---|---|---|---|"
    )
    for name in paths:
        ratio = statistics.median(own[name] / own[BASELINES.get(name, "messages")] for own in rounds)
        figures = f"{statistics.median(own[name] for own in rounds) * 1e6:.2f} | {ratio:.2f}x"
        print(f"| {name} | {figures} | at most {TARGET}x | {'yes' if ratio <= TARGET else 'NO'} |")


if __name__ == "__main__":
    main()

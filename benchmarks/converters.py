"""The converters: `python -m benchmarks.converters [--seed N] [--repeats N] [WORKLOAD ...]`."""

import json
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.core import MAX_GROWTH, Figures, print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.peer import run_script
from benchmarks.workloads import TOKENIZER, WORKLOADS, Workload, make_document

TIMER = Path(__file__).with_name("converters_timer.py")
CHAT_TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGETS = {"eval": 3, "short": 2, "long": 2, "lens": 2}
LOG = "inspect"
LOG_SIZES = (1_000, 10_000)
SYSTEM_TOKENS, QUESTION_TOKENS, ANSWER_TOKENS = 50, 100, 100


def texts_of(workload: Workload, seed: int) -> list[str]:
    samples = make_document(replace(workload, logprob_share=0, lens=False), seed)["samples"]
    return ["".join(token["token"] for token in sample["tokens"]) for sample in samples]


def write_log(path: Path, size: int, seed: int) -> None:
    """Inspect runs one sample with its mock model, and the rest are that one with other text."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log, write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, system_message

    [system] = texts_of(Workload(1, SYSTEM_TOKENS), seed)
    output = ModelOutput.from_content("mockllm", "@answer")
    output.usage = ModelUsage(input_tokens=SYSTEM_TOKENS + QUESTION_TOKENS, output_tokens=ANSWER_TOKENS)
    task = Task(
        [Sample("@question", target="the")], solver=[system_message("@system"), generate()], scorer=includes()
    )
    model = get_model("mockllm/model", custom_outputs=[output])
    [run] = eval(task, model=model, log_dir=str(path.parent), display="none")
    log = read_eval_log(run.location, resolve_attachments=True)
    [pattern] = log.samples or []
    encoded = pattern.model_dump_json().replace('"@system"', json.dumps(system))
    questions = texts_of(Workload(size, QUESTION_TOKENS), seed + 1)
    answers = texts_of(Workload(size, ANSWER_TOKENS), seed + 2)
    log.samples = []
    for number, (question, answer) in enumerate(zip(questions, answers, strict=True), 1):
        own = encoded.replace('"@question"', json.dumps(question)).replace('"@answer"', json.dumps(answer))
        log.samples.append(pattern.model_validate(json.loads(own) | {"id": number, "uuid": str(number)}))
    log.eval.dataset.sample_ids = list(range(1, size + 1))
    write_eval_log(log, path)


def medians(runs: list[tuple[str, Path, str, bool]], repeats: int) -> list[Figures]:
    """The runs take turns, so that a busy machine slows them alike."""
    rounds = [[run_script(TIMER, *run[:3], peer=run[3]) for run in runs] for _ in range(repeats)]
    return [
        {row: statistics.median(figures[row] for figures in results) for row in results[0]}
        for results in zip(*rounds, strict=True)
    ]


def print_growth(row: str, large: float, small: float, unit: str) -> None:
    figures = f"{large:,.1f} {unit} | {small:,.1f} {unit} | {large / small:,.1f}x"
    print(f"| {row} | {figures} | at most {MAX_GROWTH}x | {'yes' if large <= MAX_GROWTH * small else 'NO'} |")


def main() -> None:
    options = parser_for(__doc__, [*TARGETS, LOG]).parse_args()
    print(f"## Converters\n\nSeed {options.seed}, median of {options.repeats}.")
    with tempfile.TemporaryDirectory() as folder:
        if shapes := [name for name in options.inputs if name != LOG]:
            print_heading("from_texts", "peer, not deduplicating")
        for name in shapes:
            path = Path(folder, "texts.json")
            path.write_text(json.dumps(texts_of(WORKLOADS[name], options.seed)))
            ours, peers = medians(
                [("texts", path, TOKENIZER, peer) for peer in (False, True)], options.repeats
            )
            print_row(name, ours["flat"], peers["flat"], TARGETS[name])
            print_row(f"{name}, ours deduplicating", ours["deduplicated"], peers["flat"], TARGETS[name])
        if LOG in options.inputs:
            paths = [Path(folder, f"{size}.eval") for size in LOG_SIZES]
            for path, size in zip(paths, LOG_SIZES, strict=True):
                write_log(path, size, options.seed)
            small, large = medians([("log", path, CHAT_TOKENIZER, False) for path in paths], options.repeats)
            print_heading(f"An Inspect log of {LOG_SIZES[1]:,} samples", f"ours on {LOG_SIZES[0]:,}")
            print_growth("time", large["time"], small["time"], "s")
            print_growth("peak memory gained", large["memory"] / 2**20, small["memory"] / 2**20, "MiB")


if __name__ == "__main__":
    main()

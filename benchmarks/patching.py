"""`patch` against TransformerLens's patching helpers, on GPT-2: `python -m benchmarks.patching [--seed N]`.

The peer does the same work wherever two prompts differ, so it is timed on one pair. Its values must be ours.
"""

import random
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.analysis import seconds
from benchmarks.core import print_heading, print_row
from benchmarks.options import parser_for
from benchmarks.peer import lens_folder, run_script
from inif.analysis import load_model, patch

MODEL = "openai-community/gpt2"
PROMPT = "When{} and{} went to the store,{} gave a drink to"
NAMES = [" John", " Mary", " Tom", " James", " Paul", " Anna", " Sarah", " David", " Laura", " Mark"]
TARGET = 10


def transformer_lens(clean: str, corrupted: str, answer: str, against: str) -> Any:
    """The peer's grids as [layer, token] and [layer, head], and its attribution of the clean prompt."""
    script = Path(__file__).with_name("patching_peer.py")
    return run_script(script, MODEL, clean, corrupted, answer, against, peer=lens_folder())


def main() -> None:
    options = parser_for(__doc__).parse_args()
    subject, other, *strangers = random.Random(options.seed).sample(NAMES, 5)
    clean, swapped = (PROMPT.format(subject, other, giver) for giver in (subject, other))
    cases = {"the last 5": swapped, "the last 13": PROMPT.format(*strangers)}
    peer, model = transformer_lens(clean, swapped, other, subject), load_model(MODEL)
    print(f"## Patching\n\nSeed {options.seed}, median of {options.repeats}, {MODEL}, a pair of 14 tokens.")
    print_heading("patch", "TransformerLens")
    for over in ("layer", "head"):
        settings: Any = {"answer": other, "against": subject, "over": over, "progress": lambda *_: None}
        ours = patch(clean, swapped, model, **settings).values
        np.testing.assert_allclose(ours.T if over == "layer" else ours, peer[over]["values"], atol=1e-3)
        for reach, corrupted in cases.items():
            times = [seconds(patch, clean, corrupted, model, **settings) for _ in range(options.repeats)]
            row = f"by {over}, where the corruption reaches {reach} tokens"
            print_row(row, statistics.median(times), peer[over]["seconds"], TARGET)


if __name__ == "__main__":
    main()

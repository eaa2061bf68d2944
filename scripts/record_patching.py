"""Record what TransformerLens finds in GPT-2, for the tests: `python -m scripts.record_patching`."""

import json
from pathlib import Path

import numpy as np

from benchmarks.patching import PROMPT, transformer_lens

TARGET = Path(__file__).parent.parent / "tests/analysis/patching/transformer_lens.json"


def main() -> None:
    clean, corrupted = (PROMPT.format(" John", " Mary", giver) for giver in (" John", " Mary"))
    asked = {"clean": clean, "corrupted": corrupted, "answer": " Mary", "against": " John"}
    found = {name: np.round(own["values"], 5).tolist() for name, own in transformer_lens(**asked).items()}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in ({"asked": asked} | found).items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()

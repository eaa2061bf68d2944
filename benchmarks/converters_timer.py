"""Times one conversion on whichever `inif` this process imports.

python converters_timer.py texts|log FILE TOKENIZER
"""

import importlib
import json
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from transformers import AutoTokenizer

_POLL_SECONDS = 0.02


def seconds_of(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    _kept = action()  # Freeing a document is not part of making it.
    return time.perf_counter() - start


def texts(path: Path, tokenizer: Any) -> dict[str, float]:
    from_texts = importlib.import_module("inif.converters.text").from_texts
    is_peer = not hasattr(importlib.import_module("inif").InifDocument, "load")
    strings = json.loads(path.read_text())
    # Fills the tokenizer's cache of words, which would otherwise help only the second timing.
    tokenizer(strings[:500], verbose=False)
    figures = {"flat": seconds_of(lambda: from_texts(strings, tokenizer, deduplicate=False))}
    if not is_peer:
        figures["deduplicated"] = seconds_of(lambda: from_texts(strings, tokenizer))
    return figures


def log(path: Path, tokenizer: Any) -> dict[str, float]:
    importlib.import_module("inspect_ai.log")
    from_eval_file = importlib.import_module("inif.converters.inspect_ai").from_eval_file
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    seconds = seconds_of(lambda: from_eval_file(path, tokenizer))
    done.set()
    return {"time": seconds, "memory": max(sizes) - sizes[0]}


if __name__ == "__main__":
    kind, file, name = sys.argv[1:]
    print(json.dumps({"texts": texts, "log": log}[kind](Path(file), AutoTokenizer.from_pretrained(name))))

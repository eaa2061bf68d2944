"""Measures loading a file, and exporting or deduplicating it, on whichever `inif` this process imports.

python short_samples_timer.py load|deduplicate FILE
"""

import gc
import importlib
import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

MEMORY, LOAD, EXPORT, PEAK = "memory after loading", "load JSON", "render_html", "size of the export's peak"
DEDUPLICATE = "deduplicate_sequences"
results: dict[str, float] = {}


def timed(row: str, action: Callable[[], Any]) -> Any:
    """In processor time, with the collector's pass over whatever the action made."""
    start = time.process_time()
    result = action()
    gc.collect(0)
    results[row] = time.process_time() - start
    return result


def own_memory() -> int:
    gc.collect()
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def peak_memory() -> int:
    """`getrusage` would count the peak of the process that started this one."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


if __name__ == "__main__":
    inif: Any = importlib.import_module("inif")
    before = own_memory()
    document = timed(LOAD, lambda: inif.InifDocument.load(sys.argv[2]))
    results[MEMORY] = own_memory() - before
    if sys.argv[1] == "deduplicate":
        timed(DEDUPLICATE, document.deduplicate_sequences)
    else:
        timed(EXPORT, document.render_html)
        results[PEAK] = peak_memory() - before
    print(json.dumps(results))

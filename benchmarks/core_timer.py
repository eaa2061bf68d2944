"""Times one group of core verbs, once each, on whichever `inif` this process imports.

python core_timer.py GROUP FILE SCRATCH_FOLDER
"""

import copy
import gc
import importlib
import json
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

TIME_LIMIT = 30
RARE, FREQUENT, PHRASE = r"Error$", r"^ [a-z]{1,3}$", r"\bthe \w+"

inif: Any = importlib.import_module("inif")
IS_PEER = not hasattr(inif.InifDocument, "load")
load = inif.load if IS_PEER else inif.InifDocument.load
results: dict[str, float] = {}


def give_up(*_: object) -> None:
    raise TimeoutError


def timed(row: str, action: Callable[[], Any]) -> Any:
    """An action that is still running at the limit is stopped, and counts as having taken that long."""
    gc.collect()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(TIME_LIMIT)
    start = time.perf_counter()
    try:
        return action()
    except TimeoutError:
        return None
    finally:
        results[row] = time.perf_counter() - start
        signal.alarm(0)


def own_memory() -> int:
    """Resident bytes, less the pages of libraries that a first use brings in from disk."""
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def verb(name: str, peer_name: str | None = None) -> Any:
    """The peer has functions where we have methods."""
    return getattr(inif, peer_name or name) if IS_PEER else getattr(inif.InifDocument, name)


def everyday(path: Path, scratch: Path) -> None:
    gc.collect()
    before = own_memory()
    doc = timed("load JSON", lambda: load(path))
    gc.collect()
    results["memory after loading"] = own_memory() - before
    timed("save JSON", lambda: verb("save")(doc, scratch / "default.json"))
    if not IS_PEER:
        timed("save archive", lambda: doc.save(scratch / "archive.inif"))
    timed("tag_by_regex, rare", lambda: verb("tag_by_regex", "tag_by_regex_all")(doc, RARE, "a"))
    timed("tag_by_regex, frequent", lambda: verb("tag_by_regex", "tag_by_regex_all")(doc, FREQUENT, "c"))
    timed("tag_by_text_regex", lambda: verb("tag_by_text_regex", "tag_by_text_regex_all")(doc, PHRASE, "b"))


def archive(path: Path, scratch: Path) -> None:
    timed("load archive", lambda: load(scratch / "archive.inif"))


def loop(path: Path, scratch: Path) -> None:
    def set_everywhere() -> Any:
        doc = load(path)
        for sample in doc.samples:
            for token in sample.tokens:
                token.probe = 0.5
        return doc

    timed("load, then a Python loop", set_everywhere)


def copies(path: Path, scratch: Path) -> None:
    doc = load(path)
    timed("deep copy", lambda: copy.deepcopy(doc))
    wanted = {sample.id for sample in doc.samples[::2]}
    if IS_PEER:
        timed("subset", lambda: copy.deepcopy(doc.filter_samples(lambda sample: sample.id in wanted)))
    else:
        timed("subset", lambda: doc.subset(lambda sample: sample.id in wanted))
        # The peer cannot deduplicate at this size, so only we have refs to expand.
        doc = timed("deduplicate_sequences", doc.deduplicate_sequences)
    timed("expand_sequences", lambda: verb("expand_sequences")(doc))


def deduplication(path: Path, scratch: Path) -> None:
    doc = load(path)
    timed("deduplicate_sequences", lambda: verb("deduplicate_sequences")(doc, 5))


if __name__ == "__main__":
    groups = {group.__name__: group for group in (everyday, archive, loop, copies, deduplication)}
    groups[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
    print(json.dumps(results))

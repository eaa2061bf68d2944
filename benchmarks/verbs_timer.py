"""Times each public verb on a freshly prepared document, on whichever `inif` this process imports.

python verbs_timer.py FILE PREPARATION REPEATS SCRATCH_FOLDER
"""

import copy
import gc
import importlib
import json
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

inif: Any = importlib.import_module("inif")
IS_PEER = not hasattr(inif.InifDocument, "load")
FILE, PREPARATION, REPEATS, SCRATCH = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), Path(sys.argv[4])
SOME = list(range(10, 30))

Verb = Callable[[Any], object]


def call(name: str, peer_name: str, *arguments: Any) -> Verb:
    """The peer has functions where we have methods."""
    if IS_PEER:
        return lambda target: getattr(inif, peer_name)(target, *arguments)
    return lambda target: getattr(target, name)(*arguments)


def each(verb: Verb) -> Verb:
    return lambda doc: list(map(verb, doc.samples))


def load(_: object = None) -> Any:
    return (inif if IS_PEER else inif.InifDocument).load(FILE)


def tag_some(name: str) -> Verb:
    if IS_PEER:
        return each(lambda sample: inif.tag_positions(sample, SOME, name))
    return each(lambda sample: sample.annotate_positions(name, SOME))


def touch_every_token(doc: Any) -> None:
    for sample in doc.samples:
        for token in sample.tokens:
            token.probe = 0.5


def prepared() -> Any:
    doc = load()
    tag_some("some")(doc)
    if PREPARATION == "tags":
        for number in range(200):
            tag_some(f"tag_{number}")(doc)
    elif PREPARATION == "unpacked":
        touch_every_token(doc)
    return doc


def is_short(token: Any) -> bool:
    return len(token.token) < 3


def is_odd(sample: Any) -> bool:
    return bool(sample.id[-1] in "13579")


SHARED: dict[str, Verb] = {
    "load": load,
    "load, then a Python loop": lambda _: touch_every_token(load()),
    "save": lambda doc: call("save", "save", SCRATCH / f"{time.time_ns()}.json")(doc),
    "to_dict": call("to_dict", "to_dict"),
    "tag_by_regex, rare": call("tag_by_regex", "tag_by_regex_all", r"Error$", "new"),
    "tag_by_regex, frequent": call("tag_by_regex", "tag_by_regex_all", r"^ ?\w{1,3}$", "new"),
    "tag_by_text_regex": call("tag_by_text_regex", "tag_by_text_regex_all", r"\bthe \w+|。", "new"),
    "tag_by_predicate": each(call("tag_by_predicate", "tag_by_predicate", is_short, "new")),
    "annotate_positions": tag_some("new"),
    "remove_annotation": call("remove_annotation", "remove_tag_all", "some"),
    "select_by_annotation": each(call("select_by_annotation", "select_by_tag", "some")),
    "select_by_position": each(call("select_by_position", "select_by_position", SOME)),
    "create_span_from_tag": each(call("create_span_from_tag", "create_span_from_tag", "some", "span")),
    "get_expanded_tokens": each(lambda sample: sample.get_expanded_tokens([])),
    "expand_sequences": call("expand_sequences", "expand_sequences"),
    "deep copy": copy.deepcopy,
    "pickle": lambda doc: pickle.loads(pickle.dumps(doc)),
    "render_html": call("render_html", "render_html"),
}
OURS_ALONE: dict[str, Verb] = {
    "save archive": lambda doc: doc.save(SCRATCH / f"{time.time_ns()}.inif"),
    "save zstd": lambda doc: doc.save(SCRATCH / f"{time.time_ns()}.json.zst"),
    "find text": lambda doc: doc.find("the").texts,
    "find where": lambda doc: doc.find(where='logprob < -5 and not tagged("some")'),
    "set_extra on hits": lambda doc: doc.find(token_regex="e").set_extra("mark", True),
    "untag hits": lambda doc: doc.find(token_regex="e").untag("some"),
    "get and set_extras": each(lambda sample: sample.set_extras("twin", sample.get_extras("logprob"))),
    "rename_annotation": lambda doc: doc.rename_annotation("some", "other"),
    "subset": lambda doc: doc.subset(is_odd),
    "deduplicate_sequences": lambda doc: doc.deduplicate_sequences(),
    "to_arrow": lambda doc: doc.to_arrow(),
}


def seconds(verb: Verb) -> float:
    doc = prepared()
    gc.collect()
    start = time.process_time()
    kept = verb(doc)
    elapsed = time.process_time() - start
    del kept
    return elapsed


if __name__ == "__main__":
    verbs = SHARED if IS_PEER else SHARED | OURS_ALONE
    if not IS_PEER:
        importlib.import_module("pyarrow")
    print(json.dumps({name: min(seconds(verb) for _ in range(REPEATS)) for name, verb in verbs.items()}))

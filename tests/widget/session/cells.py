"""Random edits in Python. Each makes its change to the plain document, and returns a cell's code for it."""

from tests.widget.documents import chat, document_of
from tests.widget.session.plain import ABSENT, Write, read

# None is part of another, or of the shared prompt, apart from those that are there on purpose.
WORDS = [" cat", " dog", " 東京", " moon", " geography", " few"]
TAGS = ["red", "green", "blue", "<b>"]
VALUES = {"score": [0.5, -2.0, 7.25], "note": [1, 1.0, True, "hi", [1, {"a": None}], float("nan")]}
SETUP = """
import json
from tests.widget.documents import chat, flat, sample_of
from tests.widget.session.cells import new_chat, original
nan = float("nan")
removed = []
doc = original()
"""


def new_chat(number):
    words = [WORDS[(number + step * step) % 4] for step in range(7)]
    return chat(f"chat{number}", f"Why{''.join(words[:3])}?\n", "Let me think it over.\n", "".join(words[3:]))


def original():
    return document_of(*map(new_chat, range(4))).deduplicate_sequences(3)


def some_range(rng, trace):
    start = rng.randrange(len(trace.cells))
    return start, min(len(trace.cells), start + rng.choice([1, 1, 2, 3, 8]))


def python_edit(rng, plain, shown):
    """Mostly to the sample that is shown."""
    trace = shown if shown in plain.traces and rng.random() < 0.7 else rng.choice(plain.traces)
    edit = rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]
    return f"s = doc.get_sample({trace.id!r})\n{edit(rng, plain, trace)}"


def _tag(rng, plain, trace):
    pair, name, on = some_range(rng, trace), rng.choice(TAGS), rng.random() < 0.6
    Write(trace, "tag", name, dict.fromkeys(range(*pair), on)).apply()
    return f"s.{'annotate' if on else 'unannotate'}({name!r}, [{pair}], expanded=True)"


def _tag_everywhere(rng, plain, _):
    word, name = rng.choice(WORDS), rng.choice(TAGS)
    for cell in (cell for trace in plain.traces for cell in trace.cells if cell.token == word):
        cell.tags.add(name)
    return rng.choice([f"doc.find({word!r}).tag({name!r})", f"doc.tag_by_regex({word!r}, {name!r})"])


def _extra(rng, plain, trace):
    (start, end), key = some_range(rng, trace), rng.choice(list(VALUES))
    value = rng.choice([*VALUES[key], ABSENT])
    Write(trace, "extra", key, dict.fromkeys(range(start, end), value)).apply()
    positions = f"range({start}, {end})"
    if rng.random() < 0.5:
        call = f"pop_extra({key!r})" if value is ABSENT else f"set_extra({key!r}, {value!r})"
        return f"for at in {positions}: s.materialize_position(at)[1].{call}"
    if value is ABSENT:
        return f"s.remove_extras({key!r}, {positions})"
    return f"s.set_extras({key!r}, [{value!r}] * {end - start}, {positions})"


def _span(rng, plain, trace):
    pair, name = some_range(rng, trace), f"p{rng.randrange(10**6)}"
    Write(trace, "span", name, dict.fromkeys(range(*pair), True)).apply()
    return f"s.add_span({name!r}, range{pair}, expanded=True)"


def _edit_tokens(rng, plain, trace):
    at, word = rng.randrange(len(trace.cells)), rng.choice(WORDS)
    start = f"at, _ = s.materialize_position({at}); new = sample_of('', [{word!r}]).tokens[0]\n"
    if rng.random() < 0.2:
        trace.cells[at].token, trace.cells[at].extras = word, {}
        return start + "s.tokens[at] = new"
    if len(trace.cells) > rng.randrange(18, 36):
        trace.delete(at)
        return start + rng.choice(["del s.tokens[at]", "s.tokens = s.tokens[:at] + s.tokens[at + 1:]"])
    trace.insert(at, word)
    return start + rng.choice(
        ["s.tokens.insert(at, new)", "s.tokens = [*s.tokens[:at], new, *s.tokens[at:]]"]
    )


def _unpack(rng, plain, trace):
    return "held = list(s.tokens)"


def _tidy(rng, plain, trace):
    """Without this, everything would soon be tagged, and nothing could be folded."""
    name, key = rng.choice(TAGS), rng.choice(list(VALUES))
    for cell in (cell for other in plain.traces for cell in other.cells):
        cell.tags.discard(name)
        cell.extras.pop(key, None)
    trace.spans.clear()
    return (
        f"doc.remove_annotation({name!r}); s.spans.clear()\nfor it in doc.samples: it.remove_extras({key!r})"
    )


def _deduplicate(rng, plain, trace):
    plain.replace_by_copies()
    copied = rng.choice(["doc", "flat(doc)"])
    return (
        f"doc.samples{rng.choice(['', '[:]'])} = {copied}.deduplicate_sequences({rng.randint(2, 4)}).samples"
    )


def _change_samples(rng, plain, trace):
    if len(plain.traces) > rng.randint(2, 5):
        plain.traces.remove(trace)
        plain.removed.append(trace)
        return "removed.append(s); doc.samples.remove(s)"
    at = rng.randint(0, len(plain.traces))
    if plain.removed and rng.random() < 0.4:
        plain.traces.insert(at, plain.removed.pop())
        return f"doc.samples.insert({at}, removed.pop())"
    number = rng.randrange(10, 10**6)
    plain.traces.insert(at, *read(document_of(new_chat(number)).to_dict()))
    return f"doc.samples.insert({at}, new_chat({number}))"


_WEIGHTS = {
    _tag: 4,
    _tag_everywhere: 1,
    _extra: 4,
    _span: 1,
    _edit_tokens: 4,
    _unpack: 1,
    _tidy: 3,
    _deduplicate: 1,
    _change_samples: 3,
}

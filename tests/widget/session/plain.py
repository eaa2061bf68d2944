"""A document as plain lists and sets, which shares no code with the library."""

import copy
import json
from dataclasses import dataclass, field

ABSENT = object()


@dataclass(eq=False)
class Cell:
    token: str
    extras: dict = field(default_factory=dict)
    tags: set = field(default_factory=set)
    """With roles, and with "text:NAME" for the text that it is part of."""


@dataclass(eq=False)
class Trace:
    id: str
    cells: list
    spans: list = field(default_factory=list)
    """Each is a name and cells."""

    def strings(self):
        return [cell.token for cell in self.cells]

    def having(self, tag):
        return [at for at, cell in enumerate(self.cells) if tag in cell.tags]

    def span_places(self):
        return sorted((name, [self.cells.index(cell) for cell in cells]) for name, cells in self.spans)

    def insert(self, at, token):
        around = self.cells[at - 1].tags & self.cells[at].tags if 0 < at < len(self.cells) else set()
        self.cells.insert(at, Cell(token, tags=around))

    def delete(self, at):
        gone = self.cells.pop(at)
        spans = [(name, [cell for cell in cells if cell is not gone]) for name, cells in self.spans]
        self.spans = [span for span in spans if span[1]]


def facts_of(traces):
    """Values are JSON text, in which NaN equals NaN and 1 differs from 1.0."""
    facts = []
    for trace in traces:
        facts.append((trace.id, trace.span_places()))
        for at, cell in enumerate(trace.cells):
            facts.append(
                (trace.id, at, cell.token, json.dumps(cell.extras, sort_keys=True), sorted(cell.tags))
            )
    return facts


def read(data):
    """The traces in the JSON values of a file."""
    runs = {sequence["id"]: sequence["tokens"] for sequence in data.get("sequences", [])}
    return [_read_sample(sample, runs) for sample in data.get("samples", [])]


def _read_sample(sample, runs):
    slots = [
        [Cell(it["token"], {key: it[key] for key in it.keys() - {"token", "id"}}) for it in tokens]
        for tokens in ([token] if "id" in token else runs[token["token"]] for token in sample["tokens"])
    ]
    marks = [(tag["name"], *pair) for tag in sample.get("annotations", []) for pair in tag["ranges"]]
    marks += [(f"text:{text['name']}", text["start"], text["end"]) for text in sample["texts"]]
    for name, start, end in marks:
        for cell in (cell for at in range(start, end) for cell in slots[at]):
            cell.tags.add(name)
    spans = [
        (span["name"], [cell for at in span["positions"] for cell in slots[at]])
        for span in sample.get("spans", [])
    ]
    return Trace(sample["id"], [cell for slot in slots for cell in slot], spans)


@dataclass
class Write:
    """Gives positions a tag (True or False), an extra (a value or ABSENT), or one span (True or False)."""

    trace: Trace
    kind: str
    name: str
    values: dict
    expected: dict | None = None

    def apply(self):
        """Returns the write that takes back what this one really changed, if anything."""
        before = getattr(self, f"_{self.kind}")()
        after = {at: self.values[at] for at in before}
        return Write(self.trace, self.kind, self.name, before, after) if before else None

    def words(self):
        return self.trace.strings()[min(self.values) : max(self.values) + 1]

    def _tag(self):
        cells = self.trace.cells
        before = {at: not on for at, on in self.values.items() if (self.name in cells[at].tags) != on}
        for at in before:
            cells[at].tags ^= {self.name}
        return before

    def _extra(self):
        before = {}
        for at, value in self.values.items():
            extras = self.trace.cells[at].extras
            old = extras.get(self.name, ABSENT)
            if repr(old) != repr(value) and (self.expected is None or repr(old) == repr(self.expected[at])):
                before[at] = old
                extras[self.name] = value
                if value is ABSENT:
                    del extras[self.name]
        return before

    def _span(self):
        span = (self.name, [self.trace.cells[at] for at in sorted(self.values)])
        if all(self.values.values()):
            self.trace.spans.append(span)
        elif span in self.trace.spans:
            self.trace.spans.remove(span)
        else:
            return {}
        return {at: not on for at, on in self.values.items()}


class Plain:
    def __init__(self, data):
        self.traces = read(data)
        self.removed = []
        self.done, self.undone = [], []
        """Each edit's number, and the writes that reverse it."""

    def replace_by_copies(self):
        self.traces = copy.deepcopy(self.traces)

    def edit(self, number, writes):
        if reversal := _applied(writes):
            self.done.append((number, reversal))
            self.undone.clear()

    def reverse(self, number, redo):
        """Only the edit that was meant. A sample that has other tokens there by now is left alone."""
        source, target = (self.undone, self.done) if redo else (self.done, self.undone)
        if source and source[-1][0] == number:
            _, step = source.pop()
            moved = {write.trace for write, words in step if write.words() != words}
            target.append((number, _applied([write for write, _ in step if write.trace not in moved])))


class Believed:
    """The edits that the user takes to be done and undone, although a queued one may be refused."""

    def __init__(self, done, undone):
        self.done, self.undone = list(done), list(undone)

    def edit(self, name):
        self.done.append(name)
        self.undone.clear()

    def reverse(self, redo):
        """The edit that is meant, if there is one."""
        source, target = (self.undone, self.done) if redo else (self.done, self.undone)
        if not source:
            return None
        target.append(source.pop())
        return target[-1]


def _applied(writes):
    inverses = list(filter(None, [write.apply() for write in writes]))
    return [(inverse, inverse.words()) for inverse in reversed(inverses)]

"""A random session of edits in an explorer and in Python, checked against a plain document at each step.

A driver works the explorer. INIF_SESSION_STEPS and INIF_SESSION_SEEDS, such as "1,2,3", make it longer.
"""

import json
import os
import random
from collections import deque
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from tests.widget.session.cells import TAGS, VALUES, WORDS, original, python_edit
from tests.widget.session.plain import ABSENT, Believed, Plain, Write, facts_of, read

SEEDS = [int(seed) for seed in os.environ.get("INIF_SESSION_SEEDS", "1").split(",")]
# As commands, these would tag, untag, open forms, change the sample, and delete or convert cells.
TYPED = ["1", "w2", "test 3", "s4 dd", "jw1m", "0.12"]
OPENERS = ["/", "a", "t", "e", "s"]


@dataclass
class Move:
    """What the user does, as a driver's method and its arguments, and what should come of it."""

    gesture: tuple
    effect: Any
    preparation: list = field(default_factory=list)
    """Gestures that need Python's answer, so they come before any busy cell."""
    is_edit: bool = True


class Session:
    def __init__(self, driver, seed):
        self.driver = driver
        self.rng = random.Random(seed)
        self.plain = Plain(original().to_dict())
        self.believed = Believed([], [])
        self.edits = 0
        self.log = deque(maxlen=12)
        self.shown = self.plain.traces[0]
        self.seen = self.shown.strings()

    def run(self, steps, reload_every):
        steps = int(os.environ.get("INIF_SESSION_STEPS", steps))
        for number in range(1, steps + 1):
            try:
                if number % 15 == 0:
                    self.do("resize", number % 30 != 0)
                self.step()
                if number % reload_every == 20:
                    self.do("reload")
                self.check()
                if number == steps or self.rng.random() < 0.08:
                    self.do("save")
                    self.compare(json.loads(self.driver.path.read_text(encoding="utf-8")))
            except Exception as error:
                error.add_note(f"at step {number}, after:\n" + "\n".join(map(str, self.log)))
                raise

    def do(self, method, *arguments):
        self.log.append((method, *arguments))
        getattr(self.driver, method)(*arguments)

    def step(self):
        rng, luck = self.rng, self.rng.random()
        if luck < 0.14:
            return self.do("python", python_edit(rng, self.plain, self.shown))
        if luck < 0.2:
            index = rng.randrange(len(self.plain.traces))
            return self.do("show", index, self.plain.traces[index].id)
        quick = [self.tag, self.tag, self.set_extra, self.add_span, self.undo, self.undo, self.redo]
        quick += [self.tag_all_unseen, self.type_in_box, self.type_in_box]
        others = [self.untag, self.untag, self.remove_extra, self.delete_span, self.tag_all, self.rename]
        others += [self.remove_extra, self.tag_all]
        moves = [rng.choice(quick + others)() or self.tag()]
        for gesture in moves[0].preparation:
            self.do(*gesture)
        if is_busy := luck < 0.5:
            moves += [rng.choice(quick)() for _ in range(rng.randrange(4))]
            self.do("start", python_edit(rng, self.plain, self.shown))
        stacks = self.plain.done, self.plain.undone
        self.believed = Believed(*([number for number, _ in stack] for stack in stacks))
        for move in moves:
            if move.is_edit:
                self.edits += 1
                self.believed.edit(self.edits)
            self.do(*move.gesture)
            move.effect()
        return self.do("finish") if is_busy else None

    def edit(self, writes):
        self.plain.edit(self.edits, writes)

    def compare(self, data):
        found, expected = facts_of(read(data)), facts_of(self.plain.traces)
        assert found == expected, [pair for pair in zip_longest(found, expected) if pair[0] != pair[1]][:5]

    def check(self):
        data, sample_id, annotations = self.driver.state()
        self.compare(data)
        [self.shown] = [trace for trace in self.plain.traces if trace.id == sample_id]
        self.seen = self.shown.strings()
        tags = {name: self.shown.having(name) for name in self.tags_in(self.shown.cells)}
        assert {name: positions_in(annotations[name]) for name in annotations.keys() & TAGS} == tags
        self.driver.expect(
            {
                "samples": [trace.id for trace in self.plain.traces],
                "tokens": self.seen,
                "tags": tags,
                "spans": dict(self.shown.span_places()),
                "colored": [at for at, cell in enumerate(self.shown.cells) if "score" in cell.extras],
            }
        )

    def tags_in(self, cells):
        return [name for name in TAGS if any(name in cell.tags for cell in cells)]

    def selection(self):
        """Among the tokens on the screen, which a busy cell may have changed since."""
        start = self.rng.randrange(len(self.seen))
        ranges = [(start, min(len(self.seen), start + self.rng.choice([1, 1, 2, 3, 8])))]
        if self.rng.random() < 0.2 and (other := self.rng.randrange(len(self.seen))) not in range(*ranges[0]):
            ranges.append((other, other + 1))
        return ranges

    def on_selection(self, kind, names, ranges, value):
        """It follows its tokens, and is refused if Python has changed those or removed the sample."""

        def effect():
            now = self.shown.strings()
            head = common_prefix(self.seen, now)
            tail = common_prefix(self.seen[head:][::-1], now[head:][::-1])
            chosen, shift = positions_in(ranges), len(now) - len(self.seen)
            is_split = head - 1 in chosen and head in chosen and shift != 0
            is_changed = is_split or any(head <= at < len(self.seen) - tail for at in chosen)
            if self.shown in self.plain.traces and not is_changed:
                values = {at if at < head else at + shift: value for at in chosen}
                self.edit([Write(self.shown, kind, name, values) for name in names])

        return effect

    def tag(self):
        ranges, name = self.selection(), self.rng.choice(TAGS)
        return Move(("tag", ranges, name), self.on_selection("tag", [name], ranges, True))

    def untag(self):
        ranges = self.selection()
        names = self.tags_in([self.shown.cells[at] for at in positions_in(ranges)])
        return names and Move(("untag", ranges, names), self.on_selection("tag", names, ranges, False))

    def set_extra(self):
        ranges, key = self.selection(), self.rng.choice(list(VALUES))
        value = self.rng.choice(VALUES[key])
        return Move(("set_extra", ranges, key, value), self.on_selection("extra", [key], ranges, value))

    def remove_extra(self):
        if not (
            held := [(at, key) for at, cell in enumerate(self.shown.cells) for key in sorted(cell.extras)]
        ):
            return None
        at, key = self.rng.choice(held)
        effect = self.on_selection("extra", [key], [(at, at + 1)], ABSENT)
        return Move(("remove_extra", at, key), effect, [("inspect", at)])

    def add_span(self):
        ranges, name = self.selection(), f"s{self.rng.randrange(10**6)}"
        return Move(("add_span", ranges, name), self.on_selection("span", [name], ranges, True))

    def delete_span(self):
        if not self.shown.spans:
            return None
        name, positions = self.rng.choice(self.shown.span_places())

        def effect():
            if self.shown in self.plain.traces and (name, positions) in self.shown.span_places():
                self.edit([Write(self.shown, "span", name, dict.fromkeys(positions, False))])

        return Move(("delete_span", name), effect, [("inspect", positions[0])])

    def tag_all(self):
        word, name = self.rng.choice(WORDS), self.rng.choice(TAGS)

        def find():
            return [
                (it, at) for it in self.plain.traces for at, cell in enumerate(it.cells) if cell.token == word
            ]

        if len(hits := find()) < 2:
            return None
        unticked = self.rng.choice([None, 0, 1])
        lengths = {trace: len(trace.cells) for trace in self.plain.traces}

        def effect():
            ticked = [hit for number, hit in enumerate(hits) if number != unticked]
            places = {}
            for trace in self.plain.traces:
                seen, chosen, now = (
                    [at for it, at in some if it is trace] for some in (hits, ticked, find())
                )
                if len(trace.cells) != lengths.get(trace) and chosen and now:
                    if chosen == seen and len(seen) == len(now):
                        chosen = now
                    elif seen != now[: len(seen)]:
                        return
                places[trace] = {at: True for at in chosen if at in now}
            self.edit([Write(trace, "tag", name, values) for trace, values in places.items()])

        return Move(("tag_all", name), effect, [("search", word, len(hits), unticked)])

    def tag_all_unseen(self):
        """Without waiting for the hits. The pattern is a new one, so no untick belongs to it."""
        word, name = self.rng.choice(WORDS), self.rng.choice(TAGS)

        def effect():
            places = {
                it: [at for at, text in enumerate(it.strings()) if text == word] for it in self.plain.traces
            }
            self.edit([Write(it, "tag", name, dict.fromkeys(found, True)) for it, found in places.items()])

        return Move(("tag_all_unseen", f"/{word}|#{self.rng.randrange(10**6)}/", name), effect)

    def type_in_box(self):
        """And leave it by Escape. With nothing selected or nothing searched, the box is refused."""
        ranges = self.selection() if self.rng.random() < 0.75 else []
        gesture = ("type_in_box", ranges, self.rng.choice(OPENERS), self.rng.choice(TYPED))
        return Move(gesture, lambda: None, is_edit=False)

    def rename(self):
        """Or delete, where there is no new name."""
        if not (present := self.tags_in(self.shown.cells)):
            return None
        name, everywhere = self.rng.choice(present), self.rng.random() < 0.5
        to = self.rng.choice([None, self.rng.choice([tag for tag in TAGS if tag != name])])

        def effect():
            traces = [trace for trace in self.plain.traces if everywhere or trace is self.shown]
            self.edit(
                [
                    Write(trace, "tag", tag, dict.fromkeys(trace.having(name), tag == to))
                    for trace in traces
                    for tag in filter(None, [name, to])
                ]
            )

        return Move(("rename", name, to, everywhere), effect)

    def undo(self):
        return Move(("undo",), lambda: self.reverse(redo=False), is_edit=False)

    def redo(self):
        return Move(("redo",), lambda: self.reverse(redo=True), is_edit=False)

    def reverse(self, redo):
        self.plain.reverse(self.believed.reverse(redo), redo)


def positions_in(ranges):
    return sorted({at for start, end in ranges for at in range(start, end)})


def common_prefix(left, right):
    pairs = list(zip(left, right, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))

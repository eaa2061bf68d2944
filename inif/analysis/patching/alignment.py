"""Which clean token goes with which corrupted one, and which tokens of many pairs share a row.

Prompts of one length line up by position. Others are cut into stretches: the runs of tokens that have the
same tags, and the untagged gaps around them, which may be empty. Stretches then line up in order.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from inif.analysis.chosen_tokens import labelled
from inif.analysis.patching.passages import Passage
from inif.base.ranges import Ints
from inif.search.names import Names, listed
from inif.search.spans import Label
from inif.tokens.diff import equal_runs, gaps

NO_PARTNER = -1
_SHOWN_GAPS = 3
_SHOWN_TOKENS = 8
_PLACES = ("first", "middle", "last")


class Pair(NamedTuple):
    clean: Passage
    corrupted: Passage
    partners: Ints
    """For each corrupted token, the clean one whose states it is given."""
    rows: Ints
    """For each corrupted token, its row in the average."""

    @property
    def start(self) -> int:
        """The first position whose states may differ between the two runs."""
        size = min(len(self.clean.ids), len(self.corrupted.ids)) - 1
        differs = (self.clean.ids[:size] != self.corrupted.ids[:size]) | (self.partners[:size] != range(size))
        differs |= (self.clean.acting[:size] != self.corrupted.acting[:size]).any(axis=1)
        return int(np.append(differs, True).argmax())


class _Stretch(NamedTuple):
    name: str
    """Its tags. A gap has none."""
    places: range


def lined_up(
    cleans: Sequence[Passage],
    corrupteds: Sequence[Passage],
    tags: str | Iterable[str] | None,
    *,
    by_token: bool,
) -> tuple[list[Pair], list[str]]:
    """The pairs, and a label for each row. Unless the result is `by_token`, pairs need no rows in common."""
    if len(cleans) != len(corrupteds):
        raise ValueError(f"there are {len(cleans)} clean prompts and {len(corrupteds)} corrupted ones")
    sides = list(zip(cleans, corrupteds, strict=True))
    uneven = [(clean, other) for clean, other in sides if len(clean.ids) != len(other.ids)]
    if uneven and tags is None and len(sides) == 1:
        raise _uneven_error(
            *uneven[0], "make them equally long, or tag that part in both and give patch() tags="
        )
    lengths = sorted({len(other.ids) for other in corrupteds})
    needs_tags = tags is not None or bool(uneven) or (by_token and len(lengths) > 1)
    labels = _labels(sides, tags) if needs_tags else []
    cuts = [_cut_pair(clean, other, labels) for clean, other in sides]
    partners = [_partners(*cut) for cut in cuts]
    if not by_token:
        return [Pair(*side, own, own[:0]) for side, own in zip(sides, partners, strict=True)], []
    if len(lengths) > 1 and not labels:
        raise ValueError(
            f"the pairs have {lengths[0]} to {lengths[-1]} tokens, and no tag in common to line them up by; "
            "tag the part that varies in each, as with sample.find(subject).tag('subject')"
        )
    rows, names = _rows(corrupteds, [own for _, own in cuts])
    return [Pair(*side, *own) for side, *own in zip(sides, partners, rows, strict=True)], names


def _labels(sides: list[tuple[Passage, Passage]], tags: str | Iterable[str] | None) -> list[Label]:
    """The tags or spans that were asked for, or else those that every pair has."""
    if tags is not None:
        names = Names([passage.sample for side in sides for passage in side])
        asked = [tags] if isinstance(tags, str) else list(tags)
        labels = [names.label(name) for name in asked]
        for clean, other in sides:
            if lacking := set(asked) - _names_in(clean) - _names_in(other):
                raise ValueError(f"sample {clean.sample.id!r} has no tag {min(lacking)!r} to line it up by")
        return labels
    by_pair = [_names_in(clean) | _names_in(other) for clean, other in sides]
    if not (common := set.intersection(*by_pair)) and any(by_pair):
        # A subject that was not found is the usual cause, and the first uneven pair is then not to blame.
        [(name, count)] = Counter(sorted(chain(*by_pair))).most_common(1)
        without = [clean.sample.id for (clean, _), own in zip(sides, by_pair, strict=True) if name not in own]
        raise ValueError(
            f"the pairs have no tag in common to line them up by: {count:,} of {len(sides):,} have {name!r}, "
            f"but not {listed(without)}"
        )
    return list(map(Label, sorted(common)))


def _names_in(passage: Passage) -> set[str]:
    sample = passage.sample
    return {tag.name for tag in sample.annotations if not tag.is_padding} | {it.name for it in sample.spans}


def _cut_pair(clean: Passage, other: Passage, labels: list[Label]) -> tuple[list[_Stretch], list[_Stretch]]:
    masks = [_masks(passage, labels) for passage in (clean, other)]
    if len(clean.ids) == len(other.ids):
        # Their tokens go by position, so it is enough that one of the two has a tag.
        shared = _stretches(masks[0] | masks[1], labels)
        return shared, shared
    ours, theirs = (_stretches(mask, labels) for mask in masks)
    if [it.name for it in ours] != [it.name for it in theirs] or any(
        not one.name and len(one.places) != len(two.places) for one, two in zip(ours, theirs, strict=True)
    ):
        raise _uneven_error(clean, other, "give that part the same tag in both, and in every other pair")
    return ours, theirs


def _masks(passage: Passage, labels: list[Label]) -> np.ndarray:
    length = passage.sample.position_map().expanded_length
    masks = np.array([labelled(passage.sample, label, length) for label in labels], np.bool_)
    return masks.reshape(len(labels), length).T[passage.positions]


def _stretches(masks: np.ndarray, labels: list[Label]) -> list[_Stretch]:
    """Gaps and tagged runs in turn, starting and ending with a gap."""
    stretches, at = [_Stretch("", range(0))], 0
    for has, run in groupby(masks.tolist()):
        end = at + len(list(run))
        if name := " + ".join(label.name for label, is_on in zip(labels, has, strict=True) if is_on):
            stretches += [_Stretch(name, range(at, end)), _Stretch("", range(end, end))]
        else:
            stretches[-1] = _Stretch("", range(at, end))
        at = end
    return stretches


def _partners(clean: list[_Stretch], corrupted: list[_Stretch]) -> Ints:
    """Within a stretch the first tokens go together, and the others from the end."""
    partners = np.full(corrupted[-1].places.stop, NO_PARTNER)
    for (_, sources), (_, places) in zip(clean, corrupted, strict=True):
        if count := min(len(sources), len(places)):
            chosen = [0] * (count > 1) + list(range(-max(1, count - 1), 0))
            partners[[places[index] for index in chosen]] = [sources[index] for index in chosen]
    return partners


def _rows(passages: Sequence[Passage], cuts: list[list[_Stretch]]) -> tuple[list[Ints], list[str]]:
    """A stretch of one length in all pairs has a row for each token, and any other has up to three."""
    orders = [[stretch.name for stretch in cut[1::2]] for cut in cuts]
    for passage, order in zip(passages, orders, strict=True):
        if order != orders[0]:
            raise ValueError(
                f"the pairs cannot be lined up by their tags: sample {passages[0].sample.id!r} has "
                f"{orders[0]} and {passage.sample.id!r} has {order}; choose the tags with tags="
            )
    rows = [np.zeros(len(passage.ids), np.int64) for passage in passages]
    labels: list[str] = []
    for number, stretches in enumerate(zip(*cuts, strict=True)):
        title = stretches[0].name or _gap_title(cuts[0], number)
        is_even = len({len(stretch.places) for stretch in stretches}) == 1
        slots = [range(len(it.places)) if is_even else _first_middle_last(len(it.places)) for it in stretches]
        used = sorted(set().union(*slots))
        for own, stretch, slot in zip(rows, stretches, slots, strict=True):
            own[stretch.places] = len(labels) + np.searchsorted(used, slot)
        for slot_number in used:
            if not is_even:
                labels.append(f"{title}, {_PLACES[slot_number]}")
                continue
            places = (stretch.places[slot_number] for stretch in stretches)
            tokens = {passage.tokens[place] for passage, place in zip(passages, places, strict=True)}
            numbered = title if len(used) == 1 else f"{title} {slot_number}"
            labels.append(tokens.pop() if len(tokens) == 1 else numbered)
    return rows, labels


def _first_middle_last(count: int) -> list[int]:
    return [0] * (count > 1) + [1] * (count - 2) + [2] * (count > 0)


def _gap_title(cut: list[_Stretch], number: int) -> str:
    if len(cut) == 1:
        return "position"
    return f"after {cut[number - 1].name}" if number else f"before {cut[1].name}"


def _uneven_error(clean: Passage, other: Passage, advice: str) -> ValueError:
    def shown(passage: Passage, start: int, end: int) -> str:
        tokens = passage.tokens[start:end]
        listed = "".join(f"[{token}]" for token in tokens[:_SHOWN_TOKENS]).replace("\n", "↵")
        return listed + "..." * (len(tokens) > _SHOWN_TOKENS) or "nothing"

    lines = [
        f"  at position {clean.positions[start - 1] + 1 if start else 0}, the clean one has "
        f"{shown(clean, start, end)} and the corrupted one {shown(other, other_start, other_end)}"
        for start, end, other_start, other_end in gaps(
            equal_runs(clean.ids, other.ids), len(clean.ids), len(other.ids)
        )
        if end - start != other_end - other_start
    ]
    opening = (
        f"the clean sample {clean.sample.id!r} has {len(clean.ids):,} tokens and the corrupted sample "
        f"{other.sample.id!r} has {len(other.ids):,}, so they do not line up:"
    )
    return ValueError("\n".join([opening, *lines[:_SHOWN_GAPS], advice]))

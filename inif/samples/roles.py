"""Tagging a sample's tokens with the roles of the chat that they render."""

from collections.abc import Sequence
from typing import Any

from inif.base.errors import naming, warn
from inif.base.model import counted
from inif.base.ranges import Ints, Range, from_positions, fuse, spread, subtract, to_arrays
from inif.base.records import ROLE_SOURCE
from inif.chat.alignment import Aligner
from inif.chat.messages import CALL, REASONING
from inif.chat.reading import read_chat
from inif.chat.structure import Structure
from inif.samples.trace import Sequences, Trace
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import load_tokenizer

PART_SOURCE = "message_part"


def tag_chat_roles(
    samples: Sequence[Trace],
    chats: Sequence[Any],
    tokenizer: Any,
    sequences: Sequences = None,
    tools: Any = None,
) -> None:
    """Replace the samples' roles. If any cannot be aligned with its chat, none is changed."""
    if len(chats) != len(samples):
        raise ValueError(f"got {counted(len(chats), 'message list')} for {counted(len(samples), 'sample')}")
    aligner = Aligner(load_tokenizer(tokenizer))
    structures, real = [], []
    for sample, messages in zip(samples, chats, strict=True):
        with naming(f"sample {sample.id!r}"):
            columns = sample.expanded_columns(sequences, extras=False)
            if columns.ref_slots:
                raise ValueError("its refs cannot be read; pass the document's sequences")
            real.append(_unpadded(sample, len(columns), sequences))
            codes = columns.codes[real[-1]]
            strings, ids = TABLE.strings(codes), TABLE.ids(codes).tolist()
            structures.append(aligner.align(read_chat(messages, tools), strings, ids))
    for sample, structure, positions in zip(samples, structures, real, strict=True):
        _replace_roles(sample, structure, positions, sequences)
    if dropped := [name for structure in structures for name in structure.dropped()]:
        warn(f"the chat template leaves out {counted(len(dropped), 'text')}, such as {dropped[0]}")


def _unpadded(sample: Trace, length: int, sequences: Sequences) -> Ints:
    """The expanded positions of all tokens but padding."""
    stored = fuse(pair for tag in sample.annotations if tag.is_padding for pair in tag.ranges)
    return spread(*to_arrays(subtract([(0, length)], sample.position_map(sequences).expand_ranges(stored))))


def _replace_roles(sample: Trace, structure: Structure, positions: Ints, sequences: Sequences) -> None:
    """`structure` counts only the tokens at `positions`."""

    def stored(ranges: list[Range]) -> list[Range]:
        expanded = from_positions(positions[spread(*to_arrays(ranges))])
        return sample.expand_touched(expanded, sequences, keep_whole_refs=True)

    # Tags keep their places in the list, so that doing this again changes nothing.
    places = {tag.name: place for place, tag in enumerate(sample.annotations)}
    sample.annotations[:] = [tag for tag in sample.annotations if not tag.is_role]
    for role, ranges in structure.roles().items():
        add_role(sample, role, stored(ranges))
    for kind in (REASONING, CALL):
        add_part_tag(sample, kind, stored(structure.of_kind(kind)))
    sample.annotations.sort(key=lambda tag: places.get(tag.name, len(places)))


def add_role(sample: Trace, role: str, stored: list[Range]) -> None:
    sample.add_ranges(role, stored, {"source": ROLE_SOURCE})


def add_part_tag(sample: Trace, name: str, stored: list[Range]) -> None:
    if stored:
        sample.add_ranges(name, stored, {"source": PART_SOURCE})

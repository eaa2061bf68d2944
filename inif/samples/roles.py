"""Tagging a sample's tokens with the roles of the chat that they render."""

from collections.abc import Sequence
from typing import Any

from inif.base.errors import naming, warn
from inif.base.model import counted
from inif.base.ranges import Range
from inif.base.records import ROLE_SOURCE
from inif.chat.alignment import Aligner
from inif.chat.messages import CALL, REASONING, read_chat
from inif.chat.structure import Structure
from inif.samples.trace import Sequences, Trace
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import load_tokenizer

_PART_SOURCE = "message_part"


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
    structures = []
    for sample, messages in zip(samples, chats, strict=True):
        with naming(f"sample {sample.id!r}"):
            columns = sample.expanded_columns(sequences, extras=False)
            if columns.ref_slots:
                raise ValueError("its refs cannot be read; pass the document's sequences")
            strings, ids = TABLE.strings(columns.codes), TABLE.ids(columns.codes).tolist()
            structures.append(aligner.align(read_chat(messages, tools), strings, ids))
    for sample, structure in zip(samples, structures, strict=True):
        _replace_roles(sample, structure, sequences)
    if dropped := [name for structure in structures for name in structure.dropped()]:
        warn(f"the chat template leaves out {counted(len(dropped), 'text')}, such as {dropped[0]}")


def _replace_roles(sample: Trace, structure: Structure, sequences: Sequences) -> None:
    """Tags keep their places in the list, so that doing this again changes nothing."""
    places = {tag.name: place for place, tag in enumerate(sample.annotations)}
    sample.annotations[:] = [tag for tag in sample.annotations if not tag.is_role]
    add_roles(sample, structure, sequences)
    for kind in (REASONING, CALL):
        add_part_tag(sample, kind, structure.of_kind(kind), sequences)
    sample.annotations.sort(key=lambda tag: places.get(tag.name, len(places)))


def add_roles(sample: Trace, structure: Structure, sequences: Sequences = None) -> None:
    for role, ranges in structure.roles().items():
        sample.add_ranges(
            role, sample.expand_touched(ranges, sequences, keep_whole_refs=True), {"source": ROLE_SOURCE}
        )


def add_part_tag(sample: Trace, name: str, ranges: list[Range], sequences: Sequences = None) -> None:
    if ranges:
        sample.add_ranges(
            name, sample.expand_touched(ranges, sequences, keep_whole_refs=True), {"source": _PART_SOURCE}
        )

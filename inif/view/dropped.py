"""Source text that has no tokens, as when a chat template leaves out reasoning or tool calls."""

from collections.abc import Iterable, Iterator, Sequence

from inif.base.limits import MAX_TEXT_NESTING
from inif.base.model import counted
from inif.base.records import Text


def dropped_texts(texts: Iterable[Text], parents: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The path and the value of each. Paths repeat, as for two calls of one function."""
    for text in texts:
        path = (*parents, text.name)
        if text.start is None and text.value:
            yield "/".join(path), text.value
        if text.children and len(path) < MAX_TEXT_NESTING:
            yield from dropped_texts(text.children, path)


def dropped_payload(texts: Sequence[Text], index: int) -> list[dict[str, str]]:
    return [{"label": path, "text": value} for path, value in dropped_texts(texts[index : index + 1])]


def dropped_summary(message: Text) -> str:
    """What a message lacks, such as "reasoning, 2 tool calls"."""
    if message.start is None:
        return "the whole message" if any(dropped_texts([message])) else ""
    parts = []
    for child in message.children:
        if count := sum(1 for _ in dropped_texts([child])):
            parts.append(counted(count, "tool call") if child.name == "tool_calls" else child.name)
    return ", ".join(dict.fromkeys(parts))

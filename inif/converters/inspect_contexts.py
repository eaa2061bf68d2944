"""The contexts that models saw in one sample of an Inspect log.

A sample's messages are the solver's own record, which may join an agent's and a sub-agent's turns, hide a
compaction, or rewrite an answer. Its model events hold what was really sent and returned.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

_NESTING_SPANS = ("agent", "handoff", "subtask", "tool")


@dataclass(slots=True)
class ModelContext:
    """Calls of one model, of which each was sent all that the one before had sent and returned."""

    events: list[Any]
    messages: list[Any]
    depth: int
    """How many agents and tools it lies within."""
    agent: str | None


def contexts_of(sample: Any, resolve: Callable[[str], str]) -> list[ModelContext]:
    """In the order in which they began. `resolve` gives the text of an attachment."""
    contexts: list[ModelContext] = []
    # A tree of all that was sent, in which each context is known by the node where it ends.
    nodes: dict[tuple[Hashable, Hashable], int] = {}
    ending_at: dict[Hashable, ModelContext] = {}
    keys: dict[int, Hashable] = {}
    for event, spans in _solver_calls(sample.events):
        messages = [*event.input, *filter(None, [answer_of(event)])]
        node: Hashable = (event.model, *(tool.name for tool in event.tools))
        extended = None
        for number, message in enumerate(messages):
            if id(message) not in keys:
                keys[id(message)] = _key_of(message, resolve)
            node = nodes.setdefault((node, keys[id(message)]), len(nodes))
            if number < len(event.input) and node in ending_at:
                extended = node
        if extended is None:
            nested = [span for span in spans if span.type in _NESTING_SPANS]
            contexts.append(context := ModelContext([], [], len(nested), nested[0].name if nested else None))
        else:
            context = ending_at.pop(extended)
        context.events.append(event)
        context.messages = messages
        ending_at[node] = context
    return contexts


def main_context(contexts: list[ModelContext], model: str, output: Any) -> ModelContext:
    """The one that was scored: it ends in the sample's `output`, or is the outermost agent's last."""
    scored = output.message.id if output.choices else None

    def rank(context: ModelContext) -> tuple[bool, bool, bool, int]:
        return (
            context.events[-1].model == model,
            scored is not None and context.messages[-1].id == scored,
            any(event.origin in (None, "agent") for event in context.events),
            -context.depth,
        )

    return max(reversed(contexts), key=rank)


def answer_of(event: Any) -> Any:
    """The message that a call returned, or None if it failed."""
    if event.error or event.pending or not event.output.choices:
        return None
    return event.output.choices[0].message


def _solver_calls(events: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Each model event but those of graders, with the spans around it, the innermost first."""
    spans = {event.id: event for event in events if event.event == "span_begin"}
    is_scoring = False
    for event in events:
        # Early logs have steps in place of spans.
        if event.event == "step" and event.type == "scorer":
            is_scoring = event.action == "begin"
        if event.event != "model" or is_scoring or event.origin == "scorer" or not event.input:
            continue
        around: list[Any] = []
        span = spans.get(event.span_id)
        while span and len(around) < len(spans):
            around.append(span)
            span = spans.get(span.parent_id)
        if not any(span.type in ("scorer", "scorers") for span in around):
            yield event, around


def _key_of(message: Any, resolve: Callable[[str], str]) -> Hashable:
    """What a message says. Its id will not do: some edits keep it, and early logs have none."""
    blocks = [message.content] if isinstance(message.content, str) else message.content
    texts = (
        block if isinstance(block, str) else getattr(block, "text", getattr(block, "reasoning", block.type))
        for block in blocks
    )
    calls = getattr(message, "tool_calls", None) or ()
    return message.role, *filter(None, map(resolve, texts)), *((call.id, call.function) for call in calls)

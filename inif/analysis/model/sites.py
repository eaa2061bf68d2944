"""The places inside a block where states can be read and changed.

Names only suggest which parts are the attention and the MLP. One watched pass decides, by showing whose
outputs the block really adds to its stream.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import combinations, product
from typing import Any, Literal, NamedTuple

import torch

from inif.analysis.model.hooks import in_this_thread

SiteKind = Literal["input", "output", "attention", "mlp", "heads"]

_NAMES = {"attention": "attn|attention", "mlp": "mlp|ffn|feed_forward|moe|fc2"}
_HEAD_SIZES = ("v_head_dim", "head_dim", "head_size", "attention_head_size")
# Deeper parts are single experts and the insides of adapters.
_DEPTH = 3


class Site(NamedTuple):
    """A block's `input` or `output`, what its `attention` or `mlp` gives to the stream, or its `heads`.

    Where a norm follows the attention or the MLP, as in Gemma 2, the site lies after that norm. The heads are
    the input of the attention's output projection.
    """

    kind: SiteKind
    layer: int


class Call(NamedTuple):
    """What a part of a block took and gave, each as [position, width]. The block's own path is empty."""

    path: str
    given: torch.Tensor | None
    result: torch.Tensor | None
    is_bare: bool
    """Whether it gave a tensor, and not a tuple that starts with one."""


class Branch(NamedTuple):
    """The attention or the MLP of a block, by the paths of its parts."""

    module: str
    closing: tuple[str, ...]
    """The norms and dropouts that its output goes through."""
    end: str
    """The part whose output the block adds to its stream."""


class Layout(NamedTuple):
    branches: dict[str, Branch]
    projection: str | None
    head_count: int
    is_sum: bool
    """Whether the block's output is its input plus what its branches give."""
    is_bare: bool


@contextmanager
def watching(block: torch.nn.Module) -> Iterator[list[Call]]:
    """Collect the calls of a block and its parts, in the order in which they end."""
    calls: list[Call] = []
    inputs: dict[str, torch.Tensor | None] = {}

    def flat(value: Any) -> torch.Tensor | None:
        states = value[0] if isinstance(value, tuple | list) and value else value
        return states.flatten(0, -2).clone() if isinstance(states, torch.Tensor) and states.ndim > 1 else None

    def before(path: str, _part: Any, given: Any, named: Any) -> None:
        inputs[path] = flat(given or named.get("hidden_states"))

    def after(path: str, _part: Any, _given: Any, output: Any) -> None:
        calls.append(Call(path, inputs[path], flat(output), isinstance(output, torch.Tensor)))

    with ExitStack() as stack:
        # TransformerLens wraps each block, and hands on the names of its parts.
        for path, part in dict(block.named_children()).get("_original_component", block).named_modules():
            if path.count(".") < _DEPTH:
                note = in_this_thread(partial(before, path))
                stack.enter_context(part.register_forward_pre_hook(note, with_kwargs=True))
                stack.enter_context(part.register_forward_hook(in_this_thread(partial(after, path))))
        yield calls


def layout_of(block: torch.nn.Module, calls: list[Call], scale: float, rounding: float) -> Layout:
    """Find the sites of a block that multiplies its branches by `scale` as it adds them."""
    paths = [call.path for call in calls]
    # A hook could not tell apart the calls of a part that runs twice.
    *parts, whole = (call for call in calls if paths.count(call.path) == 1)
    if whole.given is None or whole.result is None:
        return Layout({}, None, 0, False, whole.is_bare)
    options = {
        kind: found
        for kind, names in _NAMES.items()
        if (found := _candidates(block, parts, names, whole.result.shape))
    }

    def best(kinds: list[str], steps: list[tuple[Any, Any]]) -> dict[str, Branch]:
        """The branches that explain one of these steps of the stream, if any do."""
        trials = [
            (_error(before.float() + scale * sum(added.float() for _, added in choice), after), choice)
            for choice in product(*(options[kind] for kind in kinds))
            for before, after in steps
        ]
        error, choice = min(trials, key=lambda trial: trial[0])
        return dict(zip(kinds, (branch for branch, _ in choice), strict=True)) if error <= rounding else {}

    branches = best(list(options), [(whole.given, whole.result)])
    is_sum = bool(branches)
    if not is_sum:
        inputs = [call.given for call in parts if "." not in call.path and call.given is not None]
        stream = [whole.given, *(given for given in inputs if given.shape == whole.given.shape), whole.result]
        for kind in options:
            branches |= best([kind], list(combinations(stream, 2)))
    return Layout(branches, *_heads(block, parts, branches.get("attention")), is_sum, whole.is_bare)


def _candidates(
    block: torch.nn.Module, parts: list[Call], names: str, shape: torch.Size
) -> list[tuple[Branch, torch.Tensor]]:
    """Where a branch may end, with the output there. The outermost comes first, and so wins a tie."""
    children = [call for call in parts if "." not in call.path]
    named = (call for call in children if re.search(names, call.path) and _has_matrix(block, call.path))
    if (own := next(named, None)) is None:
        return []
    chain = [own]
    for call in children[[child.path for child in children].index(own.path) + 1 :]:
        if not _has_matrix(block, call.path) and _same(call.given, chain[-1].result):
            chain.append(call)
    ends = [
        (Branch(own.path, tuple(link.path for link in chain[1 : index + 1]), call.path), call.result)
        for index, call in enumerate(chain)
    ]
    # Some families, such as BLOOM, add the stream inside the branch.
    if (last := _last_linear(block, parts, own.path)) is not None:
        ends.insert(0, (Branch(own.path, (), last.path), last.result))
    return [(branch, added) for branch, added in ends[::-1] if added is not None and added.shape == shape]


def _heads(block: torch.nn.Module, parts: list[Call], attention: Branch | None) -> tuple[str | None, int]:
    """The path of the output projection and the number of heads, if the attention has both."""
    if attention is None or (last := _last_linear(block, parts, attention.module)) is None:
        return None, 0
    [own] = [call for call in parts if call.path == attention.module]
    holder = block.get_submodule(last.path.rpartition(".")[0])
    size = next(filter(None, (getattr(holder, name, None) for name in _HEAD_SIZES)), None)
    is_last = attention.end == last.path or _same(last.result, own.result)
    if not is_last or last.given is None or not size or last.given.shape[-1] % size:
        return None, 0
    return last.path, last.given.shape[-1] // size


def _last_linear(block: torch.nn.Module, parts: list[Call], module: str) -> Call | None:
    # GPT-2 has a linear layer of its own, whose output width is `nf`.
    inside = (call for call in reversed(parts) if call.path.startswith(f"{module}."))
    return next(
        (
            call
            for call in inside
            if any(hasattr(block.get_submodule(call.path), name) for name in ("out_features", "nf"))
        ),
        None,
    )


def _has_matrix(block: torch.nn.Module, path: str) -> bool:
    return any(weight.ndim > 1 for weight in block.get_submodule(path).parameters())


def _same(one: torch.Tensor | None, other: torch.Tensor | None) -> bool:
    return one is not None and other is not None and torch.equal(one, other.to(one))


def _error(ours: torch.Tensor, theirs: torch.Tensor) -> float:
    """The mean relative error of the positions, so that the first token's huge state hides nothing."""
    return float(((ours - theirs).norm(dim=-1) / theirs.float().norm(dim=-1).clamp(min=1e-30)).mean())

"""Where a model's blocks and their sites are, and how a block's output becomes logits.

All are found by watching one pass, and checked against that pass's logits, so no family is named here.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import torch

from inif.analysis.model import onednn
from inif.analysis.model.activations import Tap
from inif.analysis.model.hooks import in_this_thread
from inif.analysis.model.sites import Call, Layout, Site, layout_of, watching

FINAL = -1
"""Stands among layers for the decoder's own output, which has been through the final norm."""

# Families differ in whether they multiply or divide their logits by these settings.
_SCALES = ("logit_scale", "logits_scaling", "lm_head_multiplier", "output_multiplier")
_SOFT_CAPS = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")
_SITE_WORDS = {"attention": "attention output", "mlp": "MLP output", "heads": "attention heads"}
_SLICE = 1024

Change = Callable[[torch.Tensor], torch.Tensor | None]
"""Takes a site's states, which it must not write to, and returns new ones, or None to keep them."""


class Anatomy:
    """Parts are looked up at each use, because a user may replace or wrap them between runs.

    Raises:
        ValueError: The model is not a stack of blocks whose outputs can be read out. The message says why.
    """

    def __init__(self, model: Any, ids: torch.Tensor) -> None:
        self._model = model
        if model.get_output_embeddings() is None:
            raise ValueError("it has no output head")
        self.decoder, self._blocks_name = _stack_of(model.get_decoder())
        self.layer_count = len(self.blocks)
        config = model.config.get_text_config()
        self._soft_cap: float | None = next(filter(None, (getattr(config, n, 0) for n in _SOFT_CAPS)), None)
        self._scale = 1.0
        self.branch_scale: float = getattr(config, "residual_multiplier", None) or 1.0
        """By what a block multiplies its attention and MLP outputs as it adds them to the stream."""
        self._block_calls: list[list[Call]] = []
        own, normed, outputs, self._closing_names = self._watch(ids)
        last = outputs[self.layer_count - 1]
        self.width: int = last.shape[-1]
        self.vocabulary_size: int = own.shape[-1]
        self.dtype = normed.dtype if model.dtype.itemsize > normed.dtype.itemsize else model.dtype
        rounding = max(1e-5, 2 * torch.finfo(self.dtype).eps)
        self.has_layers = all(
            output.shape == (*normed.shape[:2], self.width) for output in outputs.values()
        ) and agree(self.normed(last), normed, rounding)
        """Whether each block gives one state for each token, which the final norm takes as it is."""
        settings = filter(None, (getattr(config, name, None) for name in _SCALES))
        for scale in [1.0, *(factor for setting in settings for factor in (setting, 1 / setting))]:
            self._scale = scale
            if agree(self.logits(normed), own, rounding):
                return
        raise ValueError("reading out its last layer does not reproduce its logits")

    @property
    def blocks(self) -> Any:
        return getattr(self.decoder, self._blocks_name)

    def _watch(
        self, ids: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, dict[int, torch.Tensor], list[str]]:
        """A pass's logits, final states and block outputs, and the decoder's parts that follow the blocks."""
        calls: list[int | str] = []
        with ExitStack() as stack:
            for name, part in [*self.decoder.named_children(), *enumerate(self.blocks)]:
                note = in_this_thread(lambda *_, name=name: calls.append(name))
                stack.enter_context(part.register_forward_hook(note))
            self._block_calls = [stack.enter_context(watching(block)) for block in self.blocks]
            outputs = stack.enter_context(self.keeping([*range(self.layer_count), FINAL]))
            own = self._model(input_ids=ids, use_cache=False).logits
        if [call for call in calls if isinstance(call, int)] != list(range(self.layer_count)):
            raise ValueError("its blocks do not run once each and in order")
        closing = calls[calls.index(self.layer_count - 1) + 1 :]
        return own, outputs.pop(FINAL), outputs, list(map(str, closing))

    @cached_property
    def layouts(self) -> list[Layout]:
        """What each block is made of."""
        rounding = max(1e-5, 2 * torch.finfo(self.dtype).eps)
        return [
            layout_of(block, calls, self.branch_scale, rounding)
            for block, calls in zip(self.blocks, self._block_calls, strict=True)
        ]

    @property
    def head_counts(self) -> dict[int, int]:
        """The number of heads in each layer that has the site `heads`."""
        return {layer: own.head_count for layer, own in enumerate(self.layouts) if own.head_count}

    def locate(self, site: Site) -> tuple[torch.nn.Module, str]:
        """The module that has a site, and whether as its "input" or its "output".

        Raises:
            ValueError: The model has no such site. The message says which layers have one.
        """
        name = self._model.name_or_path or type(self._model).__name__
        if not 0 <= site.layer < self.layer_count:
            raise ValueError(f"{name} has layers 0 to {self.layer_count - 1}, not {site.layer}")
        if not self.has_layers:
            raise ValueError(f"the blocks of {name} do not give one state for each token")
        if (path := self._path(site)) is None:
            others = [n for n in range(self.layer_count) if self._path(Site(site.kind, n)) is not None]
            raise ValueError(
                f"layer {site.layer} of {name} has no {_SITE_WORDS[site.kind]} that can be told apart; "
                + (f"only the layers {others} do" if others else "none of its layers does")
            )
        side = "input" if site.kind in ("input", "heads") else "output"
        return self.blocks[site.layer].get_submodule(path), side

    def _path(self, site: Site) -> str | None:
        if site.kind in ("input", "output"):
            return ""
        layout = self.layouts[site.layer]
        if site.kind == "heads":
            return layout.projection
        return branch.end if (branch := layout.branches.get(site.kind)) else None

    def tap(self, site: Site) -> Tap:
        """A site as `tapping` and `Needs` take it."""
        module, side = self.locate(site)
        return next(name for name, part in self._model.named_modules() if part is module), side

    @contextmanager
    def changing(self, site: Site, change: Change) -> Iterator[None]:
        """Hand a site's states to `change` in each pass of this thread, after the hooks that are there.

        They come as [row, position, width], and those of heads as [row, position, head, width].
        """
        module, side = self.locate(site)
        heads = (self.head_counts[site.layer],) if site.kind == "heads" else ()
        places: tuple[int, ...] = ()

        def measure(_block: Any, given: Any, named: Any) -> None:
            # Some blocks flatten rows and positions before their MLP.
            nonlocal places
            places = (given[0] if given else named["hidden_states"]).shape[:2]

        def changed(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return (changed(value[0]), *value[1:])
            new = change(value.reshape(*places, *heads, -1))
            return value if new is None else new.to(value).reshape(value.shape)

        def before(_module: Any, given: Any, named: Any) -> Any:
            if given:
                return changed(given), named
            return given, named | {"hidden_states": changed(named["hidden_states"])}

        with (
            self.blocks[site.layer].register_forward_pre_hook(in_this_thread(measure), with_kwargs=True),
            module.register_forward_pre_hook(in_this_thread(before), with_kwargs=True)
            if side == "input"
            else module.register_forward_hook(in_this_thread(lambda _, __, output: changed(output))),
        ):
            yield

    @contextmanager
    def keeping(self, layers: Iterable[int]) -> Iterator[dict[int, torch.Tensor]]:
        """Collect these blocks' outputs. Our hooks are the newest, so they see what the user's have done."""
        outputs: dict[int, torch.Tensor] = {}

        def keep(layer: int, _block: Any, _given: Any, output: Any) -> None:
            outputs[layer] = _states(output)

        with ExitStack() as stack:
            for layer in layers:
                module = self.decoder if layer == FINAL else self.blocks[layer]
                stack.enter_context(module.register_forward_hook(in_this_thread(partial(keep, layer))))
            yield outputs

    @contextmanager
    def tapping(self, taps: Iterable[Tap], rows: int) -> Iterator[dict[Tap, torch.Tensor]]:
        """Collect what goes into or comes out of these modules, as [row, position, width]."""
        found: dict[Tap, torch.Tensor] = {}

        def keep(tap: Tap, _module: Any, given: Any, named: Any, output: Any = None) -> None:
            states = _states(output if tap[1] == "output" else given or named["hidden_states"])
            # Some blocks flatten rows and positions before their MLP.
            found[tap] = states.reshape(rows, -1, states.shape[-1])

        with ExitStack() as stack:
            for tap in taps:
                module = self._model.get_submodule(tap[0])
                register = (
                    module.register_forward_hook if tap[1] == "output" else module.register_forward_pre_hook
                )
                stack.enter_context(register(in_this_thread(partial(keep, tap)), with_kwargs=True))
            yield found

    @property
    def closing(self) -> list[torch.nn.Module]:
        """The final norm, and whatever else the decoder closes with."""
        return [getattr(self.decoder, name) for name in self._closing_names]

    def normed(self, states: torch.Tensor) -> torch.Tensor:
        """Block outputs after the `closing` parts."""
        for part in self.closing:
            # `forward` skips the user's hooks, which expect the positions of a pass.
            states = part.forward(states)
        return states

    def logits(self, normed: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
        """Float32 logits of normed states. They may be written to `out`, which has their shape."""
        return self.capped(self._scaled_logits(normed, out))

    def narrow_logits(self, normed: torch.Tensor, out: torch.Tensor | None) -> torch.Tensor:
        """The same numbers, left in the head's own precision if nothing is done to them after it."""
        is_final = self._scale == 1 and not self._soft_cap
        return self._multiplied(normed, out) if is_final else self.logits(normed, out)

    def uncapped_logits(self, normed: torch.Tensor, ids: list[int]) -> torch.Tensor:
        """The float32 logits of a few tokens before any soft cap. A plain head multiplies only their rows."""
        head = self._model.get_output_embeddings()
        if not _is_linear(head) or "forward" in vars(head) or type(head.weight.data) is not torch.Tensor:
            return self._scaled_logits(normed[None])[0][..., ids]
        weight, bias = head.weight[ids].float(), None if head.bias is None else head.bias[ids].float()
        return torch.nn.functional.linear(normed.to(weight), weight, bias) * self._scale

    def capped(self, logits: torch.Tensor) -> torch.Tensor:
        """Logits after the model's soft cap, if it has one. They are changed in place."""
        if not self._soft_cap:
            return logits
        logits = logits.div_(self._soft_cap).tanh_()
        # The gradient of tanh needs its result.
        return logits * self._soft_cap if logits.requires_grad else logits.mul_(self._soft_cap)

    def _scaled_logits(self, normed: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
        logits = self._multiplied(normed, out).float()
        return logits if self._scale == 1 else logits.mul_(self._scale)

    def _multiplied(self, normed: torch.Tensor, out: torch.Tensor | None) -> torch.Tensor:
        head = self._model.get_output_embeddings()
        if out is not None and out.is_cpu and _is_plain(head) and onednn.is_usable():
            # Slices stay in the cache.
            rows, logits = normed.flatten(0, 1).float(), out
            for weights, part in zip(
                head.weight.split(_SLICE), torch.split(out.flatten(0, 1), _SLICE, 1), strict=True
            ):
                part.copy_(onednn.linear(rows, weights))
        else:
            # Some families keep their states in float32 and their head in half precision.
            logits = head.forward(normed.to(head.weight.dtype) if _is_linear(head) else normed)
        return logits


def agree(ours: torch.Tensor, theirs: torch.Tensor, tolerance: float) -> bool:
    ours, theirs = ours.cpu().double(), theirs.cpu().double()
    return ours.shape == theirs.shape and bool((ours - theirs).norm() <= tolerance * theirs.norm())


def _states(value: Any) -> torch.Tensor:
    """A copy of a module's input or output, which a later module or hook may change in place."""
    states: torch.Tensor = value if isinstance(value, torch.Tensor) else value[0]
    return states.clone()


def _stack_of(decoder: torch.nn.Module) -> tuple[Any, str]:
    """The module that holds the blocks, and its name for them. They are the list with the most weights."""
    lists = [
        (sum(weight.numel() for weight in child.parameters()), parent, name)
        for parent in decoder.modules()
        for name, child in parent.named_children()
        if isinstance(child, torch.nn.ModuleList)
    ]
    if not lists:
        raise ValueError("it has no list of blocks")
    return max(lists, key=lambda found: found[0])[1:]


def _is_linear(head: Any) -> bool:
    return type(head) is torch.nn.Linear


def _is_plain(head: Any) -> bool:
    """Whether calling it would do no more than multiply by float32 weights."""
    return (
        _is_linear(head) and "forward" not in vars(head) and head.bias is None and onednn.takes(head.weight)
    )

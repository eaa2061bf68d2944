"""Quicker float32 passes on a processor, for this thread alone and with no change to the model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from transformers.activations import NewGELUActivation

from inif.analysis.model import onednn
from inif.analysis.model.hooks import in_this_thread
from inif.analysis.model.language_model import LanguageModel

# Smaller weights gain less than the call costs.
_LEAST_WEIGHTS = 1 << 16


@contextmanager
def quickened(model: LanguageModel) -> Iterator[None]:
    """Use it while the model is `inferring`."""
    is_fit = model.model.device.type == "cpu" and model.anatomy.dtype == torch.float32
    with ExitStack() as stack:
        if is_fit and onednn.is_usable() and not model.hooks():
            stack.enter_context(_OneDnnProducts())
            for part in model.model.modules():
                if type(part) is NewGELUActivation:
                    stack.enter_context(_fused(part))
        yield


class _OneDnnProducts(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not kwargs and len(args) == 3 and (func is torch.addmm or func is torch.nn.functional.linear):
            states, weight, bias = (args[1], args[2].t(), args[0]) if func is torch.addmm else args
            is_plain = all(map(onednn.takes, (states, weight))) and weight.ndim == 2 and states.numel() > 0
            if is_plain and weight.numel() >= _LEAST_WEIGHTS and (bias is None or bias.ndim == 1):
                return onednn.linear(states, weight, bias)
        return func(*args, **(kwargs or {}))


@contextmanager
def _fused(activation: torch.nn.Module) -> Iterator[None]:
    """GPT-2 spells out the tanh form of GELU in eight steps, which torch has as one."""
    waiting = []

    def hold_back(_part: Any, given: Any) -> Any:
        waiting.append(given[0])
        return given[0][:0]

    def finish(*_: Any) -> Any:
        return torch.nn.functional.gelu(waiting.pop(), approximate="tanh")

    with (
        activation.register_forward_pre_hook(in_this_thread(hold_back)),
        activation.register_forward_hook(in_this_thread(finish)),
    ):
        yield

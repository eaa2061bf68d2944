"""Finding the user's own code inside a model: hooks, patched methods and modules that they wrote.

Such code may depend on positions, on the batch or on the length, so it must see what a plain pass shows it.
torch has no public way to list hooks, so this reads its dicts of them.
"""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

_LIBRARIES = frozenset({"torch", "transformers", "kernels", "accelerate", "peft", "bitsandbytes"})


def hooked_places(model: torch.nn.Module) -> tuple[str, ...]:
    """The names of the modules in which the user's code runs."""
    places = ["every module"] if any(map(_users_entries, _global_hooks())) else []
    for name, module in model.named_modules():
        own = vars(module)
        # accelerate keeps the method that it replaced, and a hook object that a user may have written.
        code = [type(module).forward, *(own.get(key) for key in ("forward", "_old_forward", "_hf_hook"))]
        if any(map(_is_users, code)) or any(map(_users_entries, _hooks_of(module))):
            places.append(name or "the model")
    return tuple(places)


def in_this_thread(hook: Callable[..., Any]) -> Callable[..., Any]:
    """Make a hook of ours ignore the passes of other threads, such as a cell's during the explorer's run."""
    return functools.partial(_called_in, threading.get_ident(), hook)


def _called_in(thread: int, hook: Callable[..., Any], *given: Any) -> Any:
    return hook(*given) if threading.get_ident() == thread else None


@contextmanager
def unhooked(model: torch.nn.Module) -> Iterator[None]:
    """Keep the user's hooks and patches from seeing the short texts of this thread's checks."""
    with ExitStack() as stack:
        for hooks in [*_global_hooks(), *(hooks for part in model.modules() for hooks in _hooks_of(part))]:
            for key in _users_entries(hooks):
                stack.enter_context(_bypassed(hooks, key, lambda *_: None))
        for part in model.modules():
            if _is_users(vars(part).get("forward")):
                usual = functools.partial(type(part).forward, part)
                stack.enter_context(_bypassed(vars(part), "forward", usual))
        yield


@contextmanager
def _bypassed(holder: dict[Any, Any], key: Any, instead: Callable[..., Any]) -> Iterator[None]:
    """Swap a function where it stands, since the order of hooks matters. Other threads still reach it."""
    own, threads = holder[key], {threading.get_ident()}

    def switch(*given: Any, **named: Any) -> Any:
        return (instead if threading.get_ident() in threads else own)(*given, **named)

    try:
        holder[key] = switch
        yield
    finally:
        threads.clear()
        if holder.get(key) is switch:
            holder[key] = own


def _global_hooks() -> list[dict[int, Any]]:
    return [torch.nn.modules.module._global_forward_pre_hooks, torch.nn.modules.module._global_forward_hooks]


def _hooks_of(module: torch.nn.Module) -> list[dict[int, Any]]:
    return [module._forward_pre_hooks, module._forward_hooks]


def _users_entries(hooks: dict[int, Any]) -> list[int]:
    return [key for key, hook in list(hooks.items()) if _is_users(hook)]


def _is_users(code: Any) -> bool:
    if code is None or code is _called_in:
        return False
    if isinstance(code, functools.partial):
        return _is_users(code.func)
    if inspect.ismethod(code):
        return _is_users(code.__func__)
    # A decorator copies `__module__` from what it wraps, but not `__globals__`.
    home = code.__globals__.get("__name__", "") if inspect.isfunction(code) else type(code).__module__
    return home.partition(".")[0] not in _LIBRARIES or _is_users(getattr(code, "__wrapped__", None))

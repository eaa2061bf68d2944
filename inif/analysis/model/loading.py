"""Loading a model by name onto the best device, and saying so when memory runs out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from inif.tokens.tokenizing import first_line


class ModelMemoryError(MemoryError, ValueError):
    """The model or its input does not fit. It is a ValueError too, like every refusal of ours."""


def is_out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has an error type for it. These are the words of MPS, the processor's allocator and cuBLAS.
    words = ("out of memory", "can't allocate memory", "not enough memory", "STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(word in str(error) for word in words)


@contextmanager
def explaining_memory(name: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise ModelMemoryError(
            f"there is not enough memory to run {name}; free some, choose fewer layers or shorter samples, "
            f"or pass a model that is quantised or offloaded ({first_line(error)})"
        ) from error


def load_by_name(name: str) -> Any:
    from transformers import AutoModelForCausalLM

    try:
        with explaining_memory(name):
            return AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False, **placement())
    except ModelMemoryError:
        raise
    except Exception as error:  # The Hub client and the loaders have no common error type.
        raise ValueError(
            f"the model {name!r} cannot be loaded as a causal language model ({first_line(error)})"
        ) from error


def placement() -> dict[str, Any]:
    """The device and the precision, as options of `from_pretrained`."""
    if torch.cuda.is_available():
        # This spreads the blocks over all GPUs, and leaves on the processor what they cannot hold.
        return {"device_map": "auto", "dtype": "auto"}
    if torch.backends.mps.is_available():
        return {"device_map": "mps", "dtype": "auto"}
    # Half precision is slow on most processors.
    return {"dtype": torch.float32}

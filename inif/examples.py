"""A small real document to try things on."""

import copy
from importlib import resources

from inif.document import InifDocument


def example() -> InifDocument:
    """Load twelve short chats with SmolLM2-135M, to try things on. It needs no model and no network.

    Returns:
        A fresh document, with the model's own tokens, answers, logprobs and logit lens.

    Example:
        >>> doc = inif.example()
        >>> doc.total_samples, doc.samples[0].id
        (12, 'eiffel-tower')
    """
    with resources.as_file(resources.files("inif") / "data" / "example.inif.json") as path:
        # A copy has no file, so nothing is ever saved or journalled inside the installed package.
        return copy.copy(InifDocument.load(path))

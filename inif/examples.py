"""A small real document to try things on."""

from importlib import resources

from inif.document import InifDocument


def example() -> InifDocument:
    """A fresh copy of some SmolLM2 chats, with the model's own tokens, answers, logprobs and lens."""
    with resources.as_file(resources.files("inif") / "data" / "example.inif.json") as path:
        return InifDocument.load(path)

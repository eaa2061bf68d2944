"""Choosing the tokenizer for a source's model, and recording the choice."""

import os
import re
from dataclasses import dataclass
from typing import Any

from inif.base.records import ModelInfo
from inif.tokens.tokenizing import load_tokenizer

AUTO = "auto"
STAND_IN = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""For a hosted model. Its tokenizer is small, openly licensed, and covers any text."""
_NOT_ON_THE_HUB = re.compile(r"(?:openai/|anthropic/|google/)?(?:gpt-[3-9]|chatgpt|o\d|claude|gemini)[^/]*")
# Prefixes that name who served a model. Some are also owners on the Hub, so the full name is tried first.
_PROVIDERS = {
    *("anthropic", "azureai", "bedrock", "fireworks", "google", "groq", "hf", "huggingface", "nnterp"),
    *("ollama", "openai", "openrouter", "sglang", "together", "transformer_lens", "vllm"),
}


@dataclass
class Choice:
    tokenizer: Any
    """None where the source lists its tokens."""
    revision: str | None
    stand_in: bool = False
    remark: str | None = None
    """For the warning, if the stand-in is not one that the user named."""

    def model_info(self, name: str | None = None, **fields: Any) -> ModelInfo:
        """Describe the source's model. A stand-in's name and revision are not the model's."""
        if self.stand_in or self.tokenizer is None:
            return ModelInfo(name=name or "unknown", **fields)
        own = self.tokenizer.name_or_path
        hub_id = own if own and not os.path.isdir(own) else None
        return ModelInfo(
            name=name or own or "unknown", revision=self.revision, huggingface_id=hub_id, **fields
        )

    def extra(self) -> dict[str, Any]:
        if not self.stand_in:
            return {}
        revision = {"revision": self.revision} if self.revision else {}
        return {"tokenizer": {"name": self.tokenizer.name_or_path, **revision, "stand_in": True}}


def hub_names(model: str, *, has_provider: bool = False) -> list[str]:
    """What a model may be called on the Hub. `has_provider` says that the name is sure to start with one."""
    first, _, rest = model.partition("/")
    if rest.startswith(("/", ".")) and first in _PROVIDERS:
        return [rest]
    if model.count("/") > 1 and not model.startswith(("/", ".", "~")):
        # Routers add a choice of host or tier after a colon.
        return ["/".join(model.partition(":")[0].split("/")[-2:])]
    if rest and has_provider:
        return [rest]
    return [model, rest] if rest and first in _PROVIDERS else [model]


def is_auto(tokenizer: Any) -> bool:
    return tokenizer is None or (isinstance(tokenizer, str) and tokenizer == AUTO)


def choose(
    tokenizer: Any, revision: str | None, model: str, names: list[str], *, hosted: bool = False
) -> Choice:
    """Load `tokenizer`, or for "auto" the first of the model's `names` that loads.

    A `hosted` model may have no public tokenizer, and then gets `STAND_IN`.
    """
    if not is_auto(tokenizer):
        loaded = load_tokenizer(tokenizer, revision)
        return Choice(loaded, revision, loaded.name_or_path.lower() not in map(str.lower, names))
    failure = None
    for name in () if hosted and any(map(_NOT_ON_THE_HUB.fullmatch, names)) else names:
        try:
            return Choice(load_tokenizer(name, revision), revision)
        except ValueError as error:
            failure = error
    if hosted:
        remark = (
            f"no tokenizer of {model} could be loaded, so {STAND_IN} stands in; "
            "name another with tokenizer=, or with -m on the command line"
        )
        return Choice(load_tokenizer(STAND_IN), None, stand_in=True, remark=remark)
    tried = " or ".join(map(repr, names))
    raise ValueError(
        f"no tokenizer could be loaded for the model {model!r} (tried {tried}); name its own or a stand-in, "
        f'as in tokenizer="{STAND_IN}", or with -m on the command line'
    ) from failure

"""`InifDocument.retokenize`."""

import copy
import os
from typing import Any, Self

from inif.base.errors import warn
from inif.base.model import collection_paused
from inif.base.records import ModelInfo
from inif.samples import sequences as sharing
from inif.samples.contents import Contents
from inif.samples.retokenizing.rewriting import RETOKENIZED, Retokenizer
from inif.tokens.tokenizing import load_tokenizer

_SHORTEST_SEQUENCE = 5


class RetokenizableContents(Contents):
    def retokenize(
        self, tokenizer: Any, *, revision: str | None = None, template_options: dict[str, Any] | None = None
    ) -> Self:
        """Copy the document into another model's tokens, to study that model on the same labelled text.

        Tags, spans and texts follow their characters, out to the edges of the new tokens. Chats are rendered
        in the new template. Extras describe the old tokens and stay behind, as do labels on the old template.
        One warning counts all that could not follow, and each sample lists it in `metadata["retokenized"]`.

        Args:
            tokenizer: A Hugging Face model id, a folder or a loaded tokenizer.
            revision: The tokenizer's branch, tag or commit.
            template_options: Passed to the chat template, such as `{"enable_thinking": False}`.

        Returns:
            An independent document, whose model is the tokenizer's. It has the same scores, metadata,
            codebook and done marks. `metadata.extra["retokenized"]` has the old model and the lost extras.

        Raises:
            ValueError: If the tokenizer cannot be loaded, or the old tokens are raw pieces such as `Ġthe`.

        Example:
            >>> from inif.converters.text import from_texts
            >>> doc = from_texts(["It costs 1250 euros."], "distilbert/distilgpt2")
            >>> _ = doc.find("1250 euros").add_spans("price")
            >>> doc.retokenize("HuggingFaceTB/SmolLM2-135M-Instruct").find_spans("price").texts
            [' 1250 euros']
        """
        loaded, metadata = load_tokenizer(tokenizer, revision), copy.deepcopy(self.metadata)
        retokenizer = Retokenizer(loaded, template_options, metadata.model.name)
        with collection_paused():
            samples = list(map(retokenizer.sample, self.settled_samples()))
        # A converter's note of a stand-in is about the old tokens.
        if isinstance(stand_in := metadata.extra.get("tokenizer"), dict) and stand_in.get("stand_in"):
            del metadata.extra["tokenizer"]
        metadata.extra[RETOKENIZED] = {
            "from": metadata.model.model_dump(exclude_defaults=True),
            "extras": dict(retokenizer.extras),
        }
        name = loaded.name_or_path
        hub_id = name if name and not os.path.isdir(name) else None
        metadata.model = ModelInfo(name=name or "unknown", revision=revision, huggingface_id=hub_id)
        twin = type(self)(metadata=metadata, samples=samples, **copy.deepcopy(self.model_extra or {}))
        if self.sequences:
            sharing.deduplicate(twin.bound_samples(), _SHORTEST_SEQUENCE)
        if retokenizer.sentences:
            warn("; ".join(retokenizer.sentences))
        return twin

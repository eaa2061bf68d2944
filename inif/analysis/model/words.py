"""Which token of a model is meant by a text or an id."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

# Alone, a text gains or loses a space in some tokenizers. Few tokens join a newline with what follows it.
LEAD_INS = ("\n", "a", "")


def token_id(model: "LanguageModel", word: Any, advice: str) -> int:
    """The id of a token that is given by its text or its id. `advice` is for a text of several tokens."""
    if isinstance(word, Integral) and not isinstance(word, bool):
        if not 0 <= int(word) < model.vocabulary_size:
            raise ValueError(f"{model.name} has the token ids 0 to {model.vocabulary_size - 1:,}, not {word}")
        return int(word)
    if not isinstance(word, str) or not word:
        raise ValueError(f"a token is some text or an id, not {word!r:.60}")
    if (found := spelled(model, word)) is not None:
        return found
    ids = next(filter(None, (ids_after(lead, word, model.tokenizer) for lead in LEAD_INS)), [])
    pieces = list(map(model.label, ids))
    raise ValueError(f"{word!r} is not one token of {model.name}, which reads it as {pieces}; {advice}")


def spelled(model: "LanguageModel", text: str) -> int | None:
    """The token with just this text."""
    endings = [it for lead in LEAD_INS for it in ids_after(lead, text, model.tokenizer)[-1:]]
    # A model may write a token that its tokenizer would not choose for that text.
    candidates = (*endings, model.tokenizer.convert_tokens_to_ids(text))
    return next((int(it) for it in candidates if it is not None and model.label(it) == text), None)


def ids_after(lead: str, text: str, tokenizer: Any) -> list[int]:
    """The tokens of a text that follows another. There are none if some token would lie across both."""
    before, both = (tokenizer.encode(it, add_special_tokens=False) for it in (lead, lead + text))
    ids: list[int] = both[len(before) :] if both[: len(before)] == before else []
    return ids

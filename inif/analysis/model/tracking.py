"""Which token a tracked word is, and with which token a sample's target would begin."""

import re
import unicodedata
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

from inif.analysis.model.padding import padding_mask
from inif.base.ranges import Mask
from inif.samples.sample import Sample
from inif.search.prompts import prompt_mask
from inif.tokens.table import TABLE

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

# Alone, a text gains or loses a space in some tokenizers. Few tokens join a newline with what follows it.
_LEAD_INS = ("\n", "a", "")
# Enough tokens for the end of a message and the header of a reply.
_TAIL = 48
_MESSAGE, _REPLY = "Is it so", "Indeed"
# Opening brackets and quotes, signs that stand before a word, and joiners that have no space before them.
_OPEN_END = re.compile(r"""(?:[(\[{<“‘„¿¡$€£#@]|(?:^|[\s(\[{=:])(?:["'`]+|\*\*)|\S[-–/\\_=+^])$""")
_CLOSED_START = re.compile(r"[,;:!?)\]}%]|\.(?!\w)|['’]s\b")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH", "THAI", "LAO", "KHMER")


def tracked_id(word: Any, model: "LanguageModel") -> int:
    """The id of a token that is given by its text or its id."""
    if isinstance(word, Integral) and not isinstance(word, bool):
        if not 0 <= int(word) < model.vocabulary_size:
            raise ValueError(f"{model.name} has the ids 0 to {model.vocabulary_size - 1:,}, not {word}")
        return int(word)
    if not isinstance(word, str) or not word:
        raise ValueError(f"a tracked token is some text or an id, not {word!r:.60}")
    spellings = [ids for lead in _LEAD_INS if (ids := _ids_after(lead, word, model.tokenizer))]
    for ids in spellings:
        if model.label(ids[-1]) == word:
            return ids[-1]
    pieces = [model.label(token_id) for ids in spellings[:1] for token_id in ids]
    raise ValueError(
        f"{word!r} is not one token of {model.name}, which reads it as {pieces}; track one of those"
    )


def _ids_after(lead: str, text: str, tokenizer: Any) -> list[int]:
    """The tokens of a text that follows another. There are none if some token would lie across both."""
    before, both = (tokenizer.encode(it, add_special_tokens=False) for it in (lead, lead + text))
    ids: list[int] = both[len(before) :] if both[: len(before)] == before else []
    return ids


def target_of(sample: Sample) -> str:
    if sample.target is None or not sample.target.strip():
        raise ValueError(
            f"sample {sample.id!r} has no target to track; set its target, or leave the sample out"
        )
    return sample.target


class Answers:
    """Finds the first token of a sample's target, as the model would write it after the sample's prompt."""

    def __init__(self, model: "LanguageModel") -> None:
        self._model = model

    def first_id(self, sample: Sample) -> int:
        target = target_of(sample)
        try:
            return self.ids(target, sample, prompt_mask(sample, ~padding_mask(sample)))[0]
        except ValueError as error:
            raise ValueError(f"sample {sample.id!r}: {error}") from None

    def ids(self, target: str, sample: Sample, read: Mask) -> list[int]:
        """All tokens of a target that follows the tokens of the sample that are `read`."""
        codes, tokenizer = sample.expanded_columns(extras=False).codes, self._model.tokenizer
        prompt = "".join(TABLE.strings(codes[read][-_TAIL:]))
        answer = target.lstrip(" ") if prompt.endswith(" ") else target
        if not answer[0].isspace():
            answer = self._separator(prompt, answer) + answer
        ids = next(filter(None, (_ids_after(lead, answer, tokenizer) for lead in (prompt, *_LEAD_INS))), [])
        if not ids or ids[0] == tokenizer.unk_token_id:
            raise ValueError(f"{self._model.name} has no token for {target!r:.60}")
        if not self._model.label(ids[0]).strip():
            raise ValueError(
                f"{self._model.name} writes {answer!r:.60} with the space before it as "
                "a token of its own, which says nothing of the answer; end the prompt with that space"
            )
        return ids

    def _separator(self, prompt: str, answer: str) -> str:
        header, after_header = self._reply_opening
        if header and prompt.endswith(header):
            return after_header
        if not prompt or prompt[-1].isspace() or prompt.endswith(self._specials):
            return ""
        is_unspaced = unicodedata.name(prompt[-1], "").startswith(_UNSPACED_SCRIPTS)
        return "" if is_unspaced or _OPEN_END.search(prompt) or _CLOSED_START.match(answer) else " "

    @cached_property
    def _specials(self) -> tuple[str, ...]:
        return tuple(map(str, self._model.tokenizer.added_tokens_decoder.values()))

    @cached_property
    def _reply_opening(self) -> tuple[str, str]:
        """What the chat template writes between a message and its reply, and the spaces that end that."""
        tokenizer = self._model.tokenizer
        if not tokenizer.chat_template:
            return "", ""
        chat = [{"role": "user", "content": _MESSAGE}, {"role": "assistant", "content": _REPLY}]
        between = tokenizer.apply_chat_template(chat, tokenize=False).partition(_MESSAGE)[2]
        between = between.partition(_REPLY)[0]
        return between.strip(), between[len(between.rstrip()) :]

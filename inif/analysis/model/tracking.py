"""Which token a tracked word is, and with which token a sample's target would begin."""

import re
import unicodedata
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from inif.analysis.model.padding import padding_mask
from inif.analysis.model.words import LEAD_INS, ids_after, token_id
from inif.base.ranges import Mask
from inif.lens.targets import target_checksum
from inif.samples.sample import Sample
from inif.search.prompts import prompt_mask
from inif.tokens.table import TABLE

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

# Enough tokens for the end of a message and the header of a reply.
_TAIL = 48
_MESSAGE, _REPLY = "Is it so", "Indeed"
# Opening brackets and quotes, signs that stand before a word, and joiners that have no space before them.
_OPEN_END = re.compile(r"""(?:[(\[{<“‘„¿¡$€£#@]|(?:^|[\s(\[{=:])(?:["'`]+|\*\*)|\S[-–/\\_=+^])$""")
_CLOSED_START = re.compile(r"[,;:!?)\]}%]|\.(?!\w)|['’]s\b")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH", "THAI", "LAO", "KHMER")


def tracked_id(word: object, model: "LanguageModel") -> int:
    return token_id(model, word, "track one of those")


def target_of(sample: Sample) -> str:
    if sample.target is None or not sample.target.strip():
        raise ValueError(
            f"sample {sample.id!r} has no target to track; set its target, or leave the sample out"
        )
    return sample.target


class Followed(NamedTuple):
    """A sample's target, as a lens follows it."""

    first_id: int
    checksum: int


class Answers:
    """Finds the first token of a sample's target, as the model would write it after the sample's prompt."""

    def __init__(self, model: "LanguageModel") -> None:
        self._model = model

    def of(self, sample: Sample) -> Followed:
        return Followed(self.first_id(sample), target_checksum(target_of(sample)))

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
        ids = next(filter(None, (ids_after(lead, answer, tokenizer) for lead in (prompt, *LEAD_INS))), [])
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

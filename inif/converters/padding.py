"""Telling the filler of a batch from the tokens that a model read or wrote."""

from itertools import takewhile
from typing import Any

from inif.base.ranges import Range, from_positions, fuse
from inif.chat.turns import END_MARKER


def padding_of(
    rows: list[list[int]], masks: list[list[int]] | None, prompt_lengths: list[int | None], tokenizer: Any
) -> list[list[Range]]:
    """The padding of each row. A mask decides as far as it reaches, and the rest is inferred."""
    fillers = _Fillers(tokenizer)
    if masks is None:
        prompts = [row[:length] for row, length in zip(rows, prompt_lengths, strict=True)]
        # Only a batch has one prompt length, and only then can padding lie between prompt and answer.
        known = fillers.around(prompts, is_batch=None not in prompt_lengths and len(set(prompt_lengths)) == 1)
        open_from = prompt_lengths
    else:
        known = [from_positions(at for at, attended in enumerate(mask) if not attended) for mask in masks]
        open_from = list(map(len, masks))
    return [
        fuse([*ranges, (len(row) - fillers.after_end(row[start:], generated=start is not None), len(row))])
        for row, ranges, start in zip(rows, known, open_from, strict=True)
    ]


def _repeats(ids: list[int]) -> int:
    """How often the first id stands at the start."""
    return sum(1 for _ in takewhile(ids[0].__eq__, ids)) if ids else 0


class _Fillers:
    def __init__(self, tokenizer: Any) -> None:
        self._pad, self._bos, self._eos = (
            tokenizer.pad_token_id,
            tokenizer.bos_token_id,
            tokenizer.eos_token_id,
        )
        self._unknown = tokenizer.unk_token_id
        self._adds_bos = tokenizer("a")["input_ids"][:1] == [self._bos]
        # A model stops at any of several tokens, and `generate` pads with one of them if it has no pad.
        self._ends = {self._eos} | {
            number
            for number, token in tokenizer.added_tokens_decoder.items()
            if END_MARKER.fullmatch(str(token))
        }

    def around(self, prompts: list[list[int]], *, is_batch: bool) -> list[list[Range]]:
        """The padding before each prompt, and in a batch that was padded on the right, after it."""
        before = list(map(self._leading, prompts))
        is_lone = min((run for run, prompt in zip(before, prompts, strict=True) if prompt), default=0) == 1
        after = [
            _repeats(prompt[run:][::-1])
            if is_batch and prompt and prompt[-1] in (self._pad, self._eos)
            else 0
            for run, prompt in zip(before, prompts, strict=True)
        ]
        # The longest prompt has no padding, so an end token that all have is their own.
        shared = min(after, default=0)
        found = []
        for prompt, leading, trailing in zip(prompts, before, after, strict=True):
            if leading and (
                (is_lone and prompt[0] in (self._bos, self._eos))
                or (self._adds_bos and prompt[0] == self._bos)
            ):
                leading -= 1
            if shared and prompt[-1] == self._eos:
                trailing -= 1
            found.append([(0, leading), (len(prompt) - trailing, len(prompt))])
        return found

    def _leading(self, prompt: list[int]) -> int:
        run = _repeats(prompt)
        # Tokenizers without a pad are often given their unknown token as one, and no text precedes a BOS.
        is_filler = run and (
            prompt[0] in (self._pad, self._eos)
            or (prompt[0] == self._unknown and prompt[run : run + 1] == [self._bos])
        )
        return run if is_filler else 0

    def after_end(self, ids: list[int], *, generated: bool) -> int:
        """How many of the last ids are padding. The end token that a model wrote is not."""
        if not ids or (ids[-1] != self._pad and ids[-1] not in self._ends):
            return 0
        run, last = _repeats(ids[::-1]), ids[-1]
        had_ended = run < len(ids) and ids[-run - 1] in self._ends
        if generated:
            return run - (last in self._ends and not had_ended)
        return run - (last == self._eos or (last != self._pad and not had_ended))

"""Where one turn ends, in the template's text between two messages."""

import re

_CONTROL_TOKEN = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")
# Besides a template's usual end of turn: those that follow a call or an earlier answer, or close a prompt.
_OTHER_ENDS = ("<|eom_id|>", "<|call|>", "<|end|>", "<|im_end|>", "</s>", "[/INST]")
END_MARKER = re.compile(
    r"<[^<>\s]{,9}(?:end.?of.?(?:turn|text|sentence)|eo[tm]|im_end)(?:_id|_token)?\W?>"
    r"|<\|(?:end|call|return)\|>|<turn\|>|</s>|<eos>|\[/INST\]|\[/SYSTEM_PROMPT\]",
    re.I,
)
"""What closes a turn in the templates that we know, for where the tokenizer is not at hand."""
_CLOSING_TAG = r"</[^<>]+>|\[/\w+\]|<\w+\|>|<\|\W\|>|<[^<>\s]*end[^<>\w]*>"
_CLOSING_TAGS = re.compile(rf"(?:[^<>\[]*(?:{_CLOSING_TAG}))*", re.I)


def end_of_turn_pattern(after_answer: str) -> re.Pattern[str]:
    """Learn the end-of-turn token from what a template writes after an answer.

    It is found in the text because a stand-in tokenizer does not know it as one token.
    """
    controls = _CONTROL_TOKEN.findall(after_answer)
    named = [name for name in controls if re.search("turn|eot|im_end", name, re.I)]
    return re.compile("|".join(map(re.escape, [*(named or controls)[:1], *_OTHER_ENDS])))


def turn_end(text: str, start: int, end: int, end_of_turn: re.Pattern[str]) -> int:
    """The offset in `text[start:end]` after the end-of-turn token, or failing that after closing tags."""
    found = end_of_turn.search(text, start, end) or _CLOSING_TAGS.match(text, start, end)
    return found.end() if found else start

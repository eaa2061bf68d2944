"""What did not convert cleanly, counted for one warning at the end."""

import json
from collections import Counter
from typing import Any

from inif.base.errors import warn
from inif.base.model import counted
from inif.converters.credentials import without_credentials
from inif.converters.drafts import savable
from inif.samples.sample import Sample

_UNREADABLE = "{} could not be read, and got an error in place of tokens"
PLAIN = "{} got a plain 'role: content' layout"
DROPPED = "{} had text that the chat template leaves out, which stays in texts without a range"
IMPROVISED = (
    "{} had reasoning or calls that the chat template has no form for, which are written in <think> and "
    "<tool_call> tags"
)
UNKNOWN_BLOCKS = "{} had blocks of an unknown kind, which stay in texts without a range"
MEDIA = "{} had an answer with an image, a sound or a file, of which only the name is in the tokens"
OTHER_OUTPUTS = "{} had further outputs, which are in the metadata and not in the tokens"
LEFT_OUT = (
    "{{}} had a field {key!r} that may belong to the chat, and is in the metadata and not in the tokens; "
    "to choose the fields, name them with prompt=, messages= and response=, or --prompt and so on"
)
NO_REQUEST = "{} of a batch's output had no request; convert its input file together with it"
AMBIGUOUS_REQUEST = "{} of a batch's output had a custom_id that several requests have, and got no prompt"
NO_RESPONSE = "{} of a batch's input had no output"
NOT_THE_MODELS = (
    "{} had an output that may be the scorer's and not the model's, which stays in texts without a range"
)
NO_STRING = "{} that the tokenizer lacks got an empty string"
UNALIGNED = "{} could not be matched to a token"


class Report:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._remarks: list[str] = []

    def count(self, problem: str, example: str, *, number: int = 1, noun: str = "sample") -> None:
        """`problem` is a sentence with a gap for the count."""
        self._counts[problem, noun] += number
        self._examples.setdefault((problem, noun), example)

    def remark(self, sentence: str) -> None:
        self._remarks.append(sentence)

    def unreadable(self, name: str, cause: str, source: Any) -> Sample:
        """Count a record that could not be read, and return the sample that keeps it."""
        self.count(_UNREADABLE, f"{name}: {cause}")
        source = without_credentials(savable(source)[0], is_data=True)
        text = source if isinstance(source, str) else json.dumps(source, ensure_ascii=False, default=repr)
        fields = {
            "id": name,
            "error": f"could not be read: {cause}",
            "texts": [] if source is None else [{"name": "source", "value": text}],
            "metadata": {"conversion": {"unreadable": cause}},
        }
        return Sample(**savable(fields)[0])

    def check_some_read(self, total: int) -> None:
        """If no record at all could be read, the input is of the wrong kind."""
        if total and self._counts[_UNREADABLE, "sample"] == total:
            raise ValueError(f"nothing could be converted; {self._examples[_UNREADABLE, 'sample']}")

    def warn(self) -> None:
        sentences = self._remarks + [
            f"{problem.format(counted(number, noun))} (first: {self._examples[problem, noun]})"
            for (problem, noun), number in self._counts.items()
        ]
        if sentences:
            warn("; ".join(sentences))

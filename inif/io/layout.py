"""The members of a `.inif` archive."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from inif.base.model import counted
from inif.base.records import Metadata
from inif.base.values import plain
from inif.samples.sample import Sample

FORMAT = "inif-indexed"
VERSION = 1
START = "_journal/start.json"
MANIFEST = "manifest.json"
METADATA = "metadata.json"
SEQUENCES = "sequences.json"
UNKNOWN_KEYS = "document.json"
SAMPLE = "samples/{:08d}.json"
SUMMARY = "_journal/summaries/{:08d}.json"
PREVIEW_CHARS = 1000


class Header(BaseModel):
    format: str
    version: int
    metadata_path: str = METADATA
    sequences_path: str = SEQUENCES


class Located(BaseModel):
    """A summary, of which only the two fields that find its sample are checked."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    path: str


class Manifest(Header):
    total_samples: int
    samples: list[Located]


@dataclass
class DocumentInfo:
    """What `read_info` tells of a file.

    Attributes:
        metadata: The document's metadata.
        samples: A dict for each sample, with `id`, `n_tokens` (stored), `n_texts`, `n_spans`, `scores` and
            `text_preview`, and with `target`, `error`, `input_tokens` and `output_tokens` where they are set.
    """

    metadata: Metadata
    samples: list[dict[str, Any]]

    @property
    def total_samples(self) -> int:
        """How many samples the file has."""
        return len(self.samples)

    def __repr__(self) -> str:
        samples = counted(len(self.samples), "sample")
        return f"DocumentInfo(model={self.metadata.model.name!r}, samples=<{samples}>)"


def summary_of(sample: Sample, preview_chars: int = PREVIEW_CHARS) -> dict[str, Any]:
    # Read past the sample's watchers, or each save would make a change log compare every sample.
    fields = sample.__dict__
    texts = fields["texts"] if sample.tokens.spellings is None else sample.texts
    scores = [
        {"scorer": score.scorer, "value": plain(score.value)}
        | ({} if score.answer is None else {"answer": score.answer})
        for score in fields["scores"]
    ]
    summary = {
        "id": sample.id,
        "n_tokens": len(sample.tokens),
        "n_texts": len(texts),
        "n_spans": len(fields["spans"]),
        "scores": scores,
        "text_preview": "\n".join([text.value[:preview_chars] for text in texts])[:preview_chars],
    }
    for field in ("target", "error", "input_tokens", "output_tokens"):
        if (value := fields[field]) is not None:
            summary[field] = value
    return summary


def located_summary(sample: Sample, index: int, preview_chars: int = PREVIEW_CHARS) -> dict[str, Any]:
    return summary_of(sample, preview_chars) | {"path": SAMPLE.format(index), "index": index}

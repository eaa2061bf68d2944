"""Documents from plain text."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from tqdm.auto import tqdm

from inif.base import collection_paused
from inif.converters.tokenizing import load_tokenizer, tokenize
from inif.document import InifDocument
from inif.records import Metadata, ModelInfo, Text
from inif.sample import Sample
from inif.trace import as_sample_id
from inif.values import valid_text

_QUIET_SECONDS = 2


def from_texts(
    texts: Iterable[str],
    tokenizer: Any,
    sample_ids: Iterable[str | int] | None = None,
    *,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each text. `tokenizer` is a Hugging Face name, a folder or a loaded tokenizer."""
    if isinstance(texts, str):
        raise ValueError("texts must be a list of strings; for one text, pass [text]")
    texts = list(texts)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"text {number} is a {type(text).__name__}, not a string")
        valid_text(text)
    ids = _sample_ids(sample_ids, len(texts))
    tokenizer = load_tokenizer(tokenizer)
    tokenized = tqdm(tokenize(texts, tokenizer), "Tokenizing", len(texts), unit="text", delay=_QUIET_SECONDS)
    metadata = Metadata(
        model=ModelInfo(name=tokenizer.name_or_path),
        packages={name: version(name) for name in ("inif-widget", "transformers")},
        created_at=datetime.now(UTC),
    )
    with collection_paused():
        samples = [
            Sample(id=name, tokens=tokens, texts=[Text(name="text_0", value=text, start=0, end=len(tokens))])
            for tokens, name, text in zip(tokenized, ids, texts, strict=True)
        ]
        document = InifDocument(metadata=metadata, samples=samples)
    return document.deduplicate_sequences(min_sequence_length) if deduplicate else document


def _sample_ids(given: Iterable[str | int] | None, count: int) -> list[str]:
    if given is None:
        return [f"sample_{number}" for number in range(count)]
    ids = list(map(as_sample_id, given))
    if len(ids) != count:
        raise ValueError(f"got {len(ids)} sample ids for {count} texts")
    if repeated := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise ValueError(f"the sample id {repeated[0]!r} is given more than once")
    return ids

"""Documents from texts, chats, text files and token ids."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from inif.base.values import plain
from inif.chat.messages import read_chat
from inif.converters.building import Builder, Options, new_metadata
from inif.converters.drafts import Draft, Unreadable, drafted, last_answer
from inif.converters.provenance import Choice
from inif.converters.record_files import read_records, read_text
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.samples.trace import as_sample_id
from inif.tokens.tokenizing import load_tokenizer

_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_EXPECTED = 'it must be a string, a list of messages, or a dict with "text" or "messages"'


def from_texts(
    texts: Iterable[str | list[dict[str, Any]] | dict[str, Any]],
    tokenizer: Any,
    sample_ids: Iterable[str | int] | None = None,
    *,
    revision: str | None = None,
    tools: list[Any] | None = None,
    template_options: dict[str, Any] | None = None,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each string or list of messages; the two may be mixed.

    `tokenizer` is a Hugging Face name, a folder or a loaded tokenizer. Chats go through its template,
    which is given `tools` and `template_options`, such as `{"add_generation_prompt": True}`.
    """
    if isinstance(texts, str | Mapping):
        raise ValueError("texts must be a list; for one text, pass [text]")
    texts = list(texts)
    names = _sample_ids(sample_ids, len(texts))
    drafts = (
        drafted(name, text, partial(_draft, name, tools=tools, renamable=sample_ids is None))
        for name, text in zip(names, texts, strict=True)
    )
    options = Options(deduplicate, min_sequence_length, template_options=template_options)
    return _build(drafts, len(texts), Choice(load_tokenizer(tokenizer, revision), revision), options)


def from_text_files(
    paths: PathLike | Iterable[PathLike],
    tokenizer: Any,
    *,
    revision: str | None = None,
    template_options: dict[str, Any] | None = None,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each text file, named for it, and one for each record of a `.jsonl` or `.json` file.

    A record has `text` or `messages`, and may have `id`, `target` and `tools`. Other keys become metadata.
    """
    files = [as_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    named = [pair for path in files for pair in _named_records(path)]
    drafts = (drafted(name, record, partial(_draft, name)) for name, record in named)
    options = Options(deduplicate, min_sequence_length, template_options=template_options)
    return _build(drafts, len(named), Choice(load_tokenizer(tokenizer, revision), revision), options, files)


def from_token_ids(
    ids: Any,
    tokenizer: Any,
    sample_ids: Iterable[str | int] | None = None,
    *,
    revision: str | None = None,
    prompt_length: int | Iterable[int] | None = None,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each row of ids, such as `model.generate` returns. Every id stays, padding included.

    The tokens after `prompt_length`, one number or one for each row, are tagged `generated`.
    """
    rows = plain(getattr(ids, "sequences", ids))
    if not isinstance(rows, list):
        raise ValueError("ids must be a list, array or tensor of token ids, with a row for each sample")
    rows = [rows] if rows and not isinstance(rows[0], list) else rows
    lengths = plain(prompt_length)
    lengths = lengths if isinstance(lengths, list) else [lengths] * len(rows)
    if len(lengths) != len(rows):
        raise ValueError(f"got {len(lengths)} prompt lengths for {len(rows)} rows of ids")
    choice = Choice(load_tokenizer(tokenizer, revision), revision)
    size = len(choice.tokenizer)
    drafts = (
        Draft(name, _checked_ids(row, size), generated=length)
        for name, row, length in zip(_sample_ids(sample_ids, len(rows)), rows, lengths, strict=True)
    )
    return _build(drafts, len(rows), choice, Options(deduplicate, min_sequence_length))


def _build(
    drafts: Iterable[Draft], total: int, choice: Choice, options: Options, files: Iterable[Path] = ()
) -> InifDocument:
    metadata = new_metadata(model=choice.model_info(), sources=list(map(str, files)))
    return Builder(choice.tokenizer, options).build(drafts, total, metadata)


def _named_records(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in _RECORD_SUFFIXES:
        records = read_records(path)
        if records and all(isinstance(record, dict) and "role" in record for record in records):
            records = [records]  # The messages of one chat.
        yield from ((f"{path.stem}_{number}", record) for number, record in enumerate(records))
        return
    try:
        yield path.name, read_text(path)
    except ValueError as error:
        yield path.name, Unreadable(str(error))


def _draft(name: str, record: Any, tools: list[Any] | None = None, renamable: bool = True) -> Draft:
    if isinstance(record, str):
        return Draft(name, record)
    if not isinstance(record, list | dict):
        raise ValueError(f"{_EXPECTED}, not {record!r}")
    given = {"messages": record} if isinstance(record, list) else record
    # A table's rows have every column, with None where there is no value.
    rest = {key: value for key, value in given.items() if value is not None}
    if renamable:
        own = rest.pop("id", name)
        # A table with gaps in a column of integers writes them as 7.0.
        name = str(int(own) if isinstance(own, float) and own.is_integer() else own)
    if "messages" in rest:
        chat = read_chat(rest.pop("messages"), rest.pop("tools", tools))
        draft = Draft(name, chat, generated=last_answer(chat))
    elif isinstance(rest.get("text"), str):
        draft = Draft(name, rest.pop("text"))
    elif "role" in rest:
        raise ValueError("it is one message; a chat is a list of them, so for one chat pass [messages]")
    else:
        raise ValueError(f"{_EXPECTED}, but its keys are {list(given)}")
    target = rest.pop("target") if isinstance(rest.get("target"), str) else None
    draft.fields = {"target": target, "metadata": rest}
    return draft


def _checked_ids(row: Any, size: int) -> list[int] | Unreadable:
    for token_id in row if isinstance(row, list) else [[row]]:
        if type(token_id) is not int or not 0 <= token_id < size:
            return Unreadable(f"{token_id!r:.40} is not one of this tokenizer's {size:,} ids", row)
    return list(row)


def _sample_ids(given: Iterable[str | int] | None, count: int) -> list[str]:
    if given is None:
        return [f"sample_{number}" for number in range(count)]
    ids = [str(as_sample_id(name)) for name in given]
    if len(ids) != count:
        raise ValueError(f"got {len(ids)} sample ids for {count} samples")
    if repeated := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise ValueError(f"the sample id {repeated[0]!r} is given more than once")
    return ids

"""Documents from texts, chats, text files and token ids."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from inif.chat.messages import read_chat
from inif.converters.building import Builder, Options, new_metadata
from inif.converters.drafts import Draft, Unreadable, drafted, last_answer
from inif.converters.provenance import Choice
from inif.converters.record_files import read_records, read_text
from inif.converters.token_ids import read_rows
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
    min_sequence_length: int = 5,
    deduplicate: bool = True,
    *,
    revision: str | None = None,
    tools: list[Any] | None = None,
    template_options: dict[str, Any] | None = None,
    tag_chat_roles: bool = True,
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
    options = Options(
        deduplicate, min_sequence_length, tag_chat_roles=tag_chat_roles, template_options=template_options
    )
    return _build(drafts, len(texts), Choice(load_tokenizer(tokenizer, revision), revision), options)


def from_text_files(
    paths: PathLike | Iterable[PathLike],
    tokenizer: Any,
    *,
    revision: str | None = None,
    template_options: dict[str, Any] | None = None,
    tag_chat_roles: bool = True,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """One sample for each text file, named for it, and one for each record of a `.jsonl` or `.json` file.

    A record has `text` or `messages`, and may have `id`, `target` and `tools`. Other keys become metadata.
    """
    files = [as_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    named = [pair for path in files for pair in _named_records(path)]
    drafts = (drafted(name, record, partial(_draft, name)) for name, record in named)
    options = Options(
        deduplicate, min_sequence_length, tag_chat_roles=tag_chat_roles, template_options=template_options
    )
    return _build(drafts, len(named), Choice(load_tokenizer(tokenizer, revision), revision), options, files)


def from_token_ids(
    ids: Any,
    tokenizer: Any,
    sample_ids: Iterable[str | int] | None = None,
    *,
    revision: str | None = None,
    attention_mask: Any = None,
    prompt_length: int | Iterable[int] | None = None,
    deduplicate: bool = True,
    min_sequence_length: int = 5,
) -> InifDocument:
    """Make a sample of each row of ids, such as `model.generate` returns, with exactly those ids.

    The filler of a batch stays in place and is tagged `padding`. It is in no text, and no model run reads it.

    Args:
        ids: A list, array or tensor with a row for each sample, or what `generate` or a tokenizer returned.
        tokenizer: A Hugging Face model id, a folder or a loaded tokenizer.
        sample_ids: One id for each row. The default is `sample_0`, `sample_1` and so on.
        revision: The tokenizer's branch, tag or commit.
        attention_mask: 0 for padding and 1 for the rest. It may be the prompt's mask, which is shorter than
            the ids and then gives `prompt_length` too. Where no mask reaches, padding is inferred.
        prompt_length: Where the tag `generated` starts, counting padding: one number, or one for each row.
        deduplicate: Store once the runs of tokens that all samples share.
        min_sequence_length: The shortest such run.

    Returns:
        A document with a sample for each row.

    Raises:
        ValueError: If the mask or the lengths do not fit the ids, or no row can be read.

    Example:
        >>> from inif.converters.text import from_token_ids
        >>> ids = [[464, 3797, 3332], [50256, 15496, 995]]
        >>> doc = from_token_ids(ids, "distilbert/distilgpt2", attention_mask=[[1, 1], [0, 1]])
        >>> short = doc.samples[1]
        >>> short.texts[0].value, short.annotation_ranges("padding"), short.annotation_ranges("generated")
        ('Hello world', [(0, 1)], [(2, 3)])
    """
    choice = Choice(load_tokenizer(tokenizer, revision), revision)
    rows = read_rows(ids, attention_mask, prompt_length, choice.tokenizer)
    drafts = map(Draft, _sample_ids(sample_ids, len(rows)), rows)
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
    rest: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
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


def _sample_ids(given: Iterable[str | int] | None, count: int) -> list[str]:
    if given is None:
        return [f"sample_{number}" for number in range(count)]
    ids = [str(as_sample_id(name)) for name in given]
    if len(ids) != count:
        raise ValueError(f"got {len(ids)} sample ids for {count} samples")
    if repeated := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise ValueError(f"the sample id {repeated[0]!r} is given more than once")
    return ids

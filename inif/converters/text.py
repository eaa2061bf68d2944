"""Documents from texts, chats, tables, saved responses, their files, and token ids."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from inif.base.model import collection_paused
from inif.base.values import plain
from inif.chat.messages import Chat
from inif.chat.reading import read_tools
from inif.converters import shapes
from inif.converters.building import Builder, new_metadata
from inif.converters.drafts import Draft, Options, drafted
from inif.converters.listed_tokens import lists_its_tokens
from inif.converters.named_records import named_records
from inif.converters.provenance import Choice, choose, hub_names, is_auto
from inif.converters.shapes import batches, lm_eval
from inif.converters.shapes.fields import FieldNames
from inif.converters.token_ids import read_rows
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.io.tables import Unreadable, rows_of
from inif.samples.trace import as_sample_id
from inif.tokens.tokenizing import load_tokenizer


def from_texts(
    texts: Any,
    tokenizer: Any = None,
    sample_ids: Iterable[str | int] | None = None,
    min_sequence_length: int = 5,
    deduplicate: bool = True,
    *,
    text: str | None = None,
    messages: str | None = None,
    prompt: str | None = None,
    response: str | None = None,
    id: str | None = None,
    target: str | None = None,
    revision: str | None = None,
    template_options: dict[str, Any] | None = None,
    tag_chat_roles: bool = True,
    tools: list[Any] | None = None,
) -> InifDocument:
    """Make a sample of each text, chat, record or row of a table.

    Known shapes need no options: `text`, `messages`, ShareGPT, Alpaca, prompt and completion, responses of
    OpenAI, Anthropic and vLLM, their batches, and samples of lm-evaluation-harness.

    Args:
        texts: A list of strings, lists of messages and records, which may be mixed; or a data frame.
        tokenizer: A Hugging Face model id, a folder or a loaded tokenizer. Saved responses need none: they
            get the tokens that they list, or else their model's tokenizer or a stand-in.
        sample_ids: One id for each item. The default is a record's own, or `sample_0`, `sample_1` and so on.
        min_sequence_length: The shortest run of tokens to store once.
        deduplicate: Store once the runs of tokens that all samples share.
        text: The field of a record that holds its text. Dots lead into a field, as in `doc.question`.
        messages: The field that holds its chat.
        prompt: The field that holds its prompt, as text or as messages.
        response: The field that holds the answer to the prompt or the chat.
        id: The field that holds the sample's id. The default is `id`.
        target: The field that holds the right answer. The default is `target`.
        revision: The tokenizer's branch, tag or commit.
        template_options: Passed to the chat template, such as `{"add_generation_prompt": True}`.
        tag_chat_roles: Tag each token of a chat with its role, and calls with `tool_call`.
        tools: Tool definitions for each chat that has none of its own.

    Returns:
        A document. A record that cannot be read keeps its place with an `error`, and is counted in a warning.

    Raises:
        ValueError: If no record can be read, or none has a field that was named.

    Example:
        >>> from inif.converters.text import from_texts
        >>> rows = [{"ask": "The Louvre is in", "said": " Paris", "gold": "Paris"}]
        >>> doc = from_texts(rows, "distilbert/distilgpt2", prompt="ask", response="said", target="gold")
        >>> doc.find(within="generated").texts, doc.samples[0].target
        ([' Paris'], 'Paris')
    """
    if isinstance(texts, str | os.PathLike | Mapping):
        raise ValueError(
            "texts must be a list or a table; for one text, pass [text], and a path to from_text_files"
        )
    records = list(texts) if (rows := rows_of(texts)) is None else rows
    return _convert(
        zip(_sample_ids(sample_ids, len(records)), records, strict=True),
        FieldNames(text, messages, prompt, response, id, target),
        tokenizer,
        revision,
        Options(
            deduplicate, min_sequence_length, tag_chat_roles=tag_chat_roles, template_options=template_options
        ),
        tools=read_tools(plain(tools)),
        renamable=sample_ids is None,
    )


def from_text_files(
    paths: PathLike | Iterable[PathLike],
    tokenizer: Any = None,
    *,
    min_sequence_length: int = 5,
    deduplicate: bool = True,
    text: str | None = None,
    messages: str | None = None,
    prompt: str | None = None,
    response: str | None = None,
    id: str | None = None,
    target: str | None = None,
    revision: str | None = None,
    template_options: dict[str, Any] | None = None,
    tag_chat_roles: bool = True,
) -> InifDocument:
    """Make a sample of each text file, and of each record of a JSON, JSON Lines, CSV, TSV or Parquet file.

    Records have the shapes that `from_texts` takes. A batch's output is joined to its input.

    Args:
        paths: One path or several. Files are UTF-8.
        tokenizer: A Hugging Face model id, a folder or a loaded tokenizer. Saved responses need none: they
            get the tokens that they list, or else their model's tokenizer or a stand-in.
        min_sequence_length: The shortest run of tokens to store once.
        deduplicate: Store once the runs of tokens that all samples share.
        text: The field of a record that holds its text. Dots lead into a field, as in `doc.question`.
        messages: The field that holds its chat.
        prompt: The field that holds its prompt, as text or as messages.
        response: The field that holds the answer to the prompt or the chat.
        id: The field that holds the sample's id. The default is `id`.
        target: The field that holds the right answer. The default is `target`.
        revision: The tokenizer's branch, tag or commit.
        template_options: Passed to the chat template, such as `{"add_generation_prompt": True}`.
        tag_chat_roles: Tag each token of a chat with its role, and calls with `tool_call`.

    Returns:
        One document for all the files. A text file's sample is named for it.

    Raises:
        ValueError: If a file or all records cannot be read, or no record has a field that was named.

    Example:
        >>> from pathlib import Path
        >>> from inif.converters.text import from_text_files
        >>> _ = Path("notes.csv").write_text("id,note,level\\nq1,A first note.,3\\n")
        >>> sample = from_text_files("notes.csv", "distilbert/distilgpt2", text="note").get_sample("q1")
        >>> sample.texts[0].value, sample.metadata
        ('A first note.', {'level': 3})
    """
    files = [as_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    names = FieldNames(text, messages, prompt, response, id, target)
    return _convert(
        (pair for path in files for pair in named_records(path, names)),
        names,
        tokenizer,
        revision,
        Options(
            deduplicate, min_sequence_length, tag_chat_roles=tag_chat_roles, template_options=template_options
        ),
        files=files,
    )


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
    options = Options(deduplicate, min_sequence_length)
    return Builder(choice, options, new_metadata(model=choice.model_info())).build(drafts, len(rows))


def _convert(
    records: Iterable[tuple[str, Any]],
    names: FieldNames,
    tokenizer: Any,
    revision: str | None,
    options: Options,
    *,
    tools: list[Any] | None = None,
    renamable: bool = True,
    files: Sequence[Path] = (),
) -> InifDocument:
    # With logprobs, the collector's walks over the parsed records would double the time.
    with collection_paused():
        named, problems = batches.joined(lm_eval.with_filters_merged(list(records)))
        names.check([record for _, record in named])
        is_parsed = bool(files) and all(path.suffix.lower() != ".parquet" for path in files)
        read = partial(shapes.drafts_of, names=names, renamable=renamable)
        drafts = [
            draft
            for name, record in named
            for draft in drafted(name, record, partial(read, name=name), is_parsed=is_parsed)
        ]
        named.clear()  # With logprobs, the records are many times the size of their drafts.
        for draft in drafts if tools else ():
            if isinstance(draft.body, Chat):
                draft.body.tools = draft.body.tools or tools
        models = list(dict.fromkeys(draft.model for draft in drafts if draft.model))
        choice = _choice_for(drafts, models, tokenizer, revision)
        metadata = new_metadata(
            model=choice.model_info(", ".join(models)), sources=list(map(str, files)), extra=choice.extra()
        )
        builder = Builder(choice, options, metadata)
        for problem, example in problems:
            builder.problems.count(problem, example)
        return builder.build(drafts, len(drafts))


def _choice_for(drafts: list[Draft], models: list[str], tokenizer: Any, revision: str | None) -> Choice:
    names = hub_names(models[0]) if len(models) == 1 else []
    if not is_auto(tokenizer):
        return (
            choose(tokenizer, revision, "", names)
            if models
            else Choice(load_tokenizer(tokenizer, revision), revision)
        )
    readable = [draft for draft in drafts if not isinstance(draft.body, Unreadable)]
    answered = [draft for draft in readable if draft.generated is not None]
    is_listed = any(draft.predictions for draft in readable) and all(map(lists_its_tokens, answered))
    # Without a readable record, the error about that says more than one about the tokenizer.
    if not readable or (is_listed and all(isinstance(draft.body, Chat) for draft in readable)):
        return Choice(None, None)
    if not models:
        raise ValueError(
            "this needs a tokenizer, as the input names no model and lists no tokens; "
            "give a Hugging Face model id or a folder, on the command line with -m or --tokenizer"
        )
    # A name without an owner is a server's own word for its model.
    return choose(
        tokenizer, revision, ", ".join(models), [name for name in names if "/" in name], hosted=True
    )


def _sample_ids(given: Iterable[str | int] | None, count: int) -> list[str]:
    if given is None:
        return [f"sample_{number}" for number in range(count)]
    ids = [str(as_sample_id(name)) for name in given]
    if len(ids) != count:
        raise ValueError(f"got {len(ids)} sample ids for {count} samples")
    if repeated := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise ValueError(f"the sample id {repeated[0]!r} is given more than once")
    return ids

"""Finding and tagging across any number of samples. The verbs of samples and documents both end here."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from inif.base.ranges import Mask
from inif.base.records import TokenAnnotation
from inif.base.span_details import Authors
from inif.samples.hits import Hits, S, add_tag, grouped_by_sample
from inif.samples.trace import Sequences, Trace
from inif.search.corpus import Corpus
from inif.search.expression import Expression
from inif.search.names import Names
from inif.search.patterns import Deadline, Pattern, RunawayGuard, TextTagMode, compiled, literal
from inif.search.query import Criteria, HitArrays, Progress
from inif.search.stored import Store, checked_store
from inif.tokens.expansion import ask_tokens
from inif.tokens.table import TABLE
from inif.tokens.token import TokenOrSeqRef

TokenPredicate = Callable[[TokenOrSeqRef], bool]
RegexTag = tuple[Pattern, str]
PredicateTag = tuple[TokenPredicate, str]


def find(
    samples: Sequence[S],
    text: str | None = None,
    regex: Pattern | None = None,
    token_regex: Pattern | None = None,
    where: str | None = None,
    within: str | None = None,
    predicate: TokenPredicate | None = None,
    timeout: float | None = None,
    store: Store | None = None,
    *,
    by: Authors = None,
    status: str = "labelled",
    stop_runaway: bool = False,
    progress: Progress | None = None,
) -> Hits[S]:
    """`InifDocument.find`. With `stop_runaway`, a pattern has as long as it makes headway."""
    samples = list(samples)
    names = Names(samples, by, status)
    if store is not None and all(row is None for row in map(checked_store(store).row_of, samples)):
        # Samples may lack a row, as long as the store is of their document.
        store.check(list(names.everywhere()))
    if text is not None and regex is not None:
        raise ValueError("give text or regex, not both")
    if text is not None and not isinstance(text, str):
        raise ValueError("text must be a string; pass a pattern as regex=, or a function as predicate=")
    if not isinstance(where, str | None):
        raise ValueError("where takes an expression as text; pass a function as predicate=")
    query = Criteria(
        text=literal(text) if text is not None else None if regex is None else compiled(regex),
        token=None if token_regex is None else compiled(token_regex),
        where=None if where is None else Expression(where, names, store),
        within=names.check_within(within),
        filters=[] if predicate is None else [_asking(predicate, samples, None)],
    )
    if query == Criteria():
        raise ValueError("say what to find: text, regex, token_regex, where, within or predicate")
    found = query.run(samples, None, RunawayGuard() if stop_runaway else Deadline(timeout), progress)
    names.check_narrowing()
    return Hits(samples, *found, notes=names.notes)


def tag_by_regexes(
    samples: Sequence[Trace], regex_tags: Iterable[RegexTag], sequences: Sequences = None
) -> None:
    _tag(samples, [(Criteria(token=compiled(pattern)), tag) for pattern, tag in regex_tags], sequences)


def tag_by_text_regex(
    samples: Sequence[Trace], pattern: Pattern, tag: str, mode: TextTagMode | str, sequences: Sequences = None
) -> None:
    if mode not in tuple(TextTagMode):
        raise ValueError(f"mode must be 'all', 'first' or 'last', not {mode!r}")
    _tag(samples, [(Criteria(text=compiled(pattern)), tag)], sequences, TextTagMode(mode))


def tag_by_predicates(
    samples: Sequence[Trace], predicate_tags: Iterable[PredicateTag], sequences: Sequences = None
) -> None:
    queries = [
        (Criteria(filters=[_asking(predicate, samples, sequences)]), tag) for predicate, tag in predicate_tags
    ]
    _tag(samples, queries, sequences)


def tag_special_tokens(samples: Sequence[Trace], tokenizer: Any, tag: str) -> None:
    special_ids = list(tokenizer.all_special_ids)

    def is_special(corpus: Corpus, allowed: Mask) -> Mask:
        return allowed & np.isin(TABLE.ids(corpus.codes), special_ids)

    _tag(samples, [(Criteria(filters=[is_special]), tag)], None)


def _tag(
    samples: Sequence[Trace],
    queries: list[tuple[Criteria, str]],
    sequences: Sequences,
    mode: TextTagMode = TextTagMode.ALL,
) -> None:
    # Everything that can fail comes first, so that a failure leaves no tag behind.
    templates = [TokenAnnotation(name=tag) for _, tag in queries]
    found = [_narrowed(query.run(samples, sequences), mode) for query, _ in queries]
    for hits, template in zip(found, templates, strict=True):
        add_tag(list(grouped_by_sample(samples, *hits)), template, sequences)


def _narrowed(matches: HitArrays, mode: TextTagMode) -> HitArrays:
    numbers, starts, ends = matches
    if mode is TextTagMode.FIRST:
        return numbers, starts, starts + 1
    return (numbers, ends - 1, ends) if mode is TextTagMode.LAST else matches


def _asking(
    predicate: TokenPredicate, samples: Sequence[Trace], sequences: Sequences
) -> Callable[[Corpus, Mask], Mask]:
    if not callable(predicate):
        raise ValueError(f"a predicate is a function of one token, not a {type(predicate).__name__}")

    def narrow(corpus: Corpus, allowed: Mask) -> Mask:
        for number, in_sample in enumerate(np.split(allowed, corpus.offsets[1:-1]), corpus.first):
            if len(positions := in_sample.nonzero()[0]):
                in_sample[positions] = ask_tokens(samples[number].tokens, positions, predicate, sequences)
        return allowed

    return narrow

"""`Sample`: one tokenized trace, and the verbs that select, search and tag it."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, Field

from inif.base.completion import internal
from inif.base.model import Verbatim, brief
from inif.base.records import Details
from inif.samples import roles, tagging
from inif.samples.change_log import ChangeLog, log_of
from inif.samples.hits import Hits, TokenSelection
from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.samples.trace import Sequences, Trace
from inif.samples.watched import watch_fields
from inif.search.patterns import Pattern, TextTagMode
from inif.search.stored import Store
from inif.tokens.arrays import Positions, resolve_positions
from inif.tokens.expansion import expansion_of, tokens_at
from inif.tokens.token import TokenOrSeqRef


class Sample(Trace):
    """One tokenized trace with its tags, scores and provenance.

    In a document, or loaded from a file, it looks inside its refs by itself. Pass `sequences` only to
    a sample that has neither. A match inside a ref expands that ref in this sample alone.
    """

    __slots__ = ("_change_log",)

    model_config = ConfigDict(defer_build=False)

    target: str | None = None
    references: list[str] = Field(default_factory=list)
    choices: list[str] | None = None
    interaction_type: str | None = None
    error: str | None = None
    sample_hash: str | None = None
    metadata: Details = Field(default_factory=dict)
    total_time: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @internal
    def change_log(self) -> "ChangeLog[Self]":
        """The record of changes to this sample alone. It begins with the first call."""
        return log_of(self)

    def get_expanded_tokens(self, sequences: Sequences = None) -> list[TokenOrSeqRef]:
        """The real tokens. Those inside a ref are read-only; see `materialize_position`."""
        expansion = expansion_of(self.tokens, sequences)
        return tokens_at(self.tokens, expansion, np.arange(expansion.positions.expanded_length))

    def get_tokens_by_positions(self, positions: Positions) -> list[TokenOrSeqRef]:
        """The tokens at these stored positions, in the order given."""
        return self.select_by_position(positions).tokens

    def select_by_position(self, positions: Positions, *, expanded: bool = False) -> TokenSelection:
        """Select by an integer, a slice, or a list, array or tensor, in the order given."""
        if expanded:
            expansion = expansion_of(self.tokens, skip_missing=True)
            chosen = resolve_positions(positions, expansion.positions.expanded_length)
            return TokenSelection(self.id, tokens_at(self.tokens, expansion, chosen), chosen.tolist())
        chosen = resolve_positions(positions, len(self.tokens))
        return TokenSelection(self.id, self.tokens.at(chosen), chosen.tolist())

    def select_by_annotation(self, annotation_name: str, *, expanded: bool = False) -> TokenSelection:
        """Select the tokens that a tag covers."""
        return self.select_by_position(
            self.annotation_positions(annotation_name, expanded=expanded), expanded=expanded
        )

    def select_by_sequence_id(self, seq_id: str) -> TokenSelection:
        """Select the refs to one sequence."""
        stored = self.tokens.columns(extras=False)
        refs = zip(stored.ref_slots, stored.ref_names(), strict=True)
        return self.select_by_position([slot for slot, name in refs if name == seq_id])

    def select_by_span(self, span_name: str) -> TokenSelection:
        """Select the tokens of all spans of this name, each once and in the order of the text."""
        spans = [span for span in self.spans if span.name == span_name]
        return self.select_by_position(sorted({position for span in spans for position in span.positions}))

    def find(
        self,
        text: str | None = None,
        *,
        regex: Pattern | None = None,
        token_regex: Pattern | None = None,
        where: str | None = None,
        within: str | None = None,
        predicate: TokenPredicate | None = None,
        timeout: float | None = None,
        store: Store | None = None,
    ) -> Hits[Self]:
        """Search this sample, as `InifDocument.find` does all of them."""
        return tagging.find([self], text, regex, token_regex, where, within, predicate, timeout, store)

    def tag_by_regex(self, pattern: Pattern, tag: str, sequences: Sequences = None) -> None:
        """Tag each token that has `pattern` somewhere in its string, leading space included."""
        self.tag_by_regexes([(pattern, tag)], sequences)

    def tag_by_regexes(self, regex_tags: list[RegexTag], sequences: Sequences = None) -> None:
        """`tag_by_regex` for several `(pattern, tag)` pairs."""
        tagging.tag_by_regexes([self], regex_tags, sequences)

    def tag_by_text_regex(
        self, pattern: Pattern, tag: str, mode: TextTagMode | str = "all", sequences: Sequences = None
    ) -> None:
        """Match `pattern` in the joined text, and tag all tokens of each match, or its first or last."""
        tagging.tag_by_text_regex([self], pattern, tag, mode, sequences)

    def tag_by_predicate(self, predicate: TokenPredicate, tag: str, sequences: Sequences = None) -> None:
        """Tag each token for which `predicate` is true. It is never called on a ref."""
        self.tag_by_predicates([(predicate, tag)], sequences)

    def tag_by_predicates(self, predicate_tags: list[PredicateTag], sequences: Sequences = None) -> None:
        """`tag_by_predicate` for several `(predicate, tag)` pairs."""
        tagging.tag_by_predicates([self], predicate_tags, sequences)

    def tag_chat_roles(
        self,
        messages: list[dict[str, Any]],
        tokenizer: Any,
        sequences: Sequences = None,
        *,
        tools: list[Any] | None = None,
    ) -> None:
        """Tag each token with the role of the message that it renders, or else as `template`.

        Raises ValueError if the tokens are not `messages` in the tokenizer's chat template.
        """
        roles.tag_chat_roles([self], [messages], tokenizer, sequences, tools)

    def tag_special_tokens(self, tokenizer: Any, tag: str = "special") -> None:
        """Tag each token whose id is in `tokenizer.all_special_ids`."""
        tagging.tag_special_tokens([self], tokenizer, tag)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        for name, value in super().__repr_args__():
            if name in ("texts", "annotations", "spans"):
                value = Verbatim(brief.repr([record.name for record in getattr(self, name)]))
            elif name == "scores":
                value = Verbatim(brief.repr({score.scorer: score.value for score in self.scores}))
            elif name == "tokens":
                value = self.tokens
            yield name, value


watch_fields(Sample, "texts", "annotations", "spans", "scores", "references", "choices", "metadata")

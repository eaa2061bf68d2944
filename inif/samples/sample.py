"""`Sample`: one tokenized trace, and the verbs that select, search and tag it."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, Field

from inif.base.completion import internal
from inif.base.model import Verbatim, brief
from inif.base.ranges import to_positions
from inif.base.records import Details
from inif.base.span_details import Authors, StatusChoice
from inif.samples import roles, tagging
from inif.samples.change_log import ChangeLog, log_of
from inif.samples.hits import Hits, TokenSelection
from inif.samples.labelling import WithLabelling
from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.samples.trace import Sequences
from inif.samples.watched import watch_fields
from inif.search.names import Names, check_own_name
from inif.search.patterns import Pattern, TextTagMode
from inif.search.spans import Label, SpanFilter
from inif.search.stored import Store
from inif.tokens.arrays import Positions, resolve_positions
from inif.tokens.expansion import expansion_of, tokens_at
from inif.tokens.token import TokenOrSeqRef


class Sample(WithLabelling):
    """One tokenized trace with its tags, scores and provenance.

    A stored position indexes `tokens`, where a ref to a shared sequence takes one place. An expanded position
    counts the real tokens. A write inside a ref expands that ref in this sample alone.

    Args:
        id: Its name in the document. An integer becomes a string.
        tokens: Tokens and refs, as `TokenOrSeqRef` or dicts. Records follow when this list is edited.
        texts: The source messages, with the tokens that render them.
        annotations: The tags, each with a name of its own.
        spans: Records over some tokens, which never merge.
        scores: What each scorer made of the sample.
        target: The expected answer.
        references: All accepted answers.
        choices: The options of a multiple-choice question.
        interaction_type: The kind of exchange, such as `"single_turn"`.
        error: What went wrong when the sample was run.
        sample_hash: A hash by which its source knows the input.
        metadata: Anything else, as JSON values.
        total_time: Seconds that the run took.
        input_tokens: How many tokens the source counted as input.
        output_tokens: How many it counted as output.

    Example:
        >>> sample = inif.Sample(id="hello", tokens=[{"token": "Hi", "id": 17250}])
        >>> sample.tokens[0].token
        'Hi'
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
        """List the real tokens, as the model saw them.

        Args:
            sequences: The sequences that refs name. Only a sample that is in no document needs them.

        Returns:
            Live tokens, and read-only ones from inside refs. `materialize_position` makes one writable.

        Example:
            >>> sample = inif.example().samples[0]
            >>> len(sample.get_expanded_tokens()) > len(sample.tokens)
            True
        """
        expansion = expansion_of(self.tokens, sequences)
        return tokens_at(self.tokens, expansion, np.arange(expansion.positions.expanded_length))

    def get_tokens_by_positions(self, positions: Positions) -> list[TokenOrSeqRef]:
        """List the tokens at stored positions.

        Args:
            positions: An integer, a slice, or a list, array or tensor of integers or booleans.

        Returns:
            The live tokens, in the order given.

        Raises:
            IndexError: If a position is outside the tokens.
        """
        return self.select_by_position(positions).tokens

    def select_by_position(self, positions: Positions, *, expanded: bool = False) -> TokenSelection:
        """Select tokens by position, in the order given.

        Args:
            positions: An integer, a slice, or a list, array or tensor of integers or booleans.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            The live tokens with their positions.

        Raises:
            IndexError: If a position is outside the tokens.

        Example:
            >>> sample = inif.example().samples[0]
            >>> [token.token for token in sample.select_by_position([6, 7], expanded=True).tokens]
            [' travel', ' guide']
        """
        if expanded:
            expansion = expansion_of(self.tokens, skip_missing=True)
            chosen = resolve_positions(positions, expansion.positions.expanded_length)
            return TokenSelection(self.id, tokens_at(self.tokens, expansion, chosen), chosen.tolist())
        chosen = resolve_positions(positions, len(self.tokens))
        return TokenSelection(self.id, self.tokens.at(chosen), chosen.tolist())

    def select_by_annotation(self, annotation_name: str, *, expanded: bool = False) -> TokenSelection:
        """Select the tokens that a tag covers.

        Args:
            annotation_name: The tag's name.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            The live tokens with their positions.

        Raises:
            ValueError: If the name is a slip for that of another tag.
        """
        if self.get_annotation(annotation_name) is None:
            Names([self]).check("tag", annotation_name)
        ranges = self.annotation_ranges(annotation_name, expanded=expanded)
        return self.select_by_position(to_positions(ranges), expanded=expanded)

    def select_by_sequence_id(self, seq_id: str) -> TokenSelection:
        """Select the refs to one sequence.

        Args:
            seq_id: The sequence's id.

        Returns:
            The refs with their stored positions.
        """
        stored = self.tokens.columns(extras=False)
        refs = zip(stored.ref_slots, stored.ref_names(), strict=True)
        return self.select_by_position([slot for slot, name in refs if name == seq_id])

    def select_by_span(
        self, span_name: str, *, by: Authors = None, status: StatusChoice = "labelled"
    ) -> TokenSelection:
        """Select the tokens of all spans of one name, each once and in the order of the text.

        Args:
            span_name: The name of the span.
            by: The author, or authors, whose spans count. By default, anyone's.
            status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            The live tokens with their positions.

        Raises:
            ValueError: If the name or an author is a slip for another.
        """
        which = SpanFilter.of(by, status)
        check_own_name(self, "span", span_name)
        for author in which.authors or ():
            check_own_name(self, "author", author)
        spans = Label(span_name, which).spans_in(self)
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
        by: Authors = None,
        status: StatusChoice = "labelled",
    ) -> Hits[Self]:
        """Search this sample.

        With `text` or `regex`, each match is a hit. Without them, each token is. Every token of a hit must
        meet the other arguments. Nothing changes until the hits are told to `tag` or `set_extra`.

        Args:
            text: Text to find across tokens, whatever its case.
            regex: A pattern to find across tokens.
            token_regex: A pattern that must be somewhere in each token's string, leading space included.
            where: An expression that each token must satisfy, such as `"logprob < -5"`.
            within: The name of a tag or of spans that each token must have.
            predicate: A function of one token that must be true of each.
            timeout: Seconds after which a pattern is stopped.
            store: An `AnalysisStore` whose columns and lens `where` may use too.
            by: The author, or authors, whose spans count. By default, anyone's.
            status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            The hits, in expanded positions.

        Raises:
            ValueError: If a pattern or an expression is faulty, or a name in it is mistyped.

        Example:
            >>> sample = inif.example().samples[0]
            >>> hits = sample.find("travel guide")
            >>> hits.texts[0]
            ' travel guide'
            >>> hits.tag("persona")
        """
        return tagging.find(
            [self], text, regex, token_regex, where, within, predicate, timeout, store, by=by, status=status
        )

    def tag_by_regex(self, pattern: Pattern, tag: str, sequences: Sequences = None) -> None:
        """Tag each token that has a pattern somewhere in its string, leading space included.

        Args:
            pattern: A regular expression, as a string or compiled.
            tag: The name of the tag to add to.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.tag_by_regex(r"^ Paris$", "city")
            >>> sample.find(within="city").texts[0]
            ' Paris'
        """
        self.tag_by_regexes([(pattern, tag)], sequences)

    def tag_by_regexes(self, regex_tags: list[RegexTag], sequences: Sequences = None) -> None:
        """Do `tag_by_regex` for several patterns. If one is faulty, nothing is tagged.

        Args:
            regex_tags: Pairs of a pattern and a tag's name.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.
        """
        tagging.tag_by_regexes([self], regex_tags, sequences)

    def tag_by_text_regex(
        self, pattern: Pattern, tag: str, mode: TextTagMode | str = "all", sequences: Sequences = None
    ) -> None:
        """Match a pattern in the text that the tokens spell, and tag the tokens of each match.

        Args:
            pattern: A regular expression, as a string or compiled.
            tag: The name of the tag to add to.
            mode: `"all"` tokens of each match, or its `"first"` or `"last"`.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.tag_by_text_regex(r"travel guide", "persona")
            >>> sample.find(within="persona").texts[:2]
            [' travel', ' guide']
        """
        tagging.tag_by_text_regex([self], pattern, tag, mode, sequences)

    def tag_by_predicate(self, predicate: TokenPredicate, tag: str, sequences: Sequences = None) -> None:
        """Tag each token for which a function is true. `find(where=...)` is much quicker.

        Args:
            predicate: A function of one token. It is given the tokens inside a ref, never the ref.
            tag: The name of the tag to add to.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.tag_by_predicate(lambda token: token.get_extra("logprob", 0) < -3, "unsure")
        """
        self.tag_by_predicates([(predicate, tag)], sequences)

    def tag_by_predicates(self, predicate_tags: list[PredicateTag], sequences: Sequences = None) -> None:
        """Do `tag_by_predicate` for several functions. If one fails, nothing is tagged.

        Args:
            predicate_tags: Pairs of a function of one token and a tag's name.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.
        """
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

        Args:
            messages: The chat, as dicts with a `role` and a `content`.
            tokenizer: The tokenizer whose chat template rendered it, or its name.
            sequences: The sequences that refs name. Only a sample that is in no document needs them.
            tools: The tools that the chat template was given.

        Raises:
            ValueError: If the tokens are not `messages` in the tokenizer's chat template.
        """
        roles.tag_chat_roles([self], [messages], tokenizer, sequences, tools)

    def tag_special_tokens(self, tokenizer: Any, tag: str = "special") -> None:
        """Tag each token whose id is in `tokenizer.all_special_ids`.

        Args:
            tokenizer: A Hugging Face tokenizer.
            tag: The name of the tag to add to.
        """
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

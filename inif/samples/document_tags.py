"""The verbs of `InifDocument` that search and tag all of its samples."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from pydantic import ConfigDict

from inif.base.errors import naming
from inif.base.ranges import Range, from_positions, to_positions
from inif.base.records import Span
from inif.base.span_details import Authors, StatusChoice
from inif.samples import roles, tagging
from inif.samples.document_labelling import LabelledContents
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.search.names import Names
from inif.search.patterns import Pattern, TextTagMode
from inif.search.stored import Store
from inif.tokens.arrays import integers


class TaggableContents(LabelledContents):
    model_config = ConfigDict(defer_build=True)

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
    ) -> Hits[Sample]:
        """Search all samples.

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
            >>> doc = inif.example()
            >>> hits = doc.find("travel guide")
            >>> hits.texts[0]
            ' travel guide'
            >>> hits.tag("persona")
        """
        with self._reading() if predicate is None else nullcontext():
            return tagging.find(
                self.bound_samples(),
                text,
                regex,
                token_regex,
                where,
                within,
                predicate,
                timeout,
                store,
                by=by,
                status=status,
            )

    def tag_by_regex(self, pattern: Pattern, tag: str) -> None:
        """Tag each token that has a pattern somewhere in its string, leading space included.

        Args:
            pattern: A regular expression, as a string or compiled.
            tag: The name of the tag to add to.

        Example:
            >>> doc = inif.example()
            >>> doc.tag_by_regex(r"^ Paris$", "city")
            >>> doc.find(within="city").texts[0]
            ' Paris'
        """
        self.tag_by_regexes([(pattern, tag)])

    def tag_by_regexes(self, regex_tags: list[RegexTag]) -> None:
        """Do `tag_by_regex` for several patterns. If one is faulty, nothing is tagged.

        Args:
            regex_tags: Pairs of a pattern and a tag's name.
        """
        tagging.tag_by_regexes(self.bound_samples(), regex_tags)

    def tag_by_text_regex(self, pattern: Pattern, tag: str, mode: TextTagMode | str = "all") -> None:
        """Match a pattern in the text that the tokens spell, and tag the tokens of each match.

        Args:
            pattern: A regular expression, as a string or compiled.
            tag: The name of the tag to add to.
            mode: `"all"` tokens of each match, or its `"first"` or `"last"`.

        Example:
            >>> doc = inif.example()
            >>> doc.tag_by_text_regex(r"travel guide", "persona")
            >>> doc.find(within="persona").texts[:2]
            [' travel', ' guide']
        """
        tagging.tag_by_text_regex(self.bound_samples(), pattern, tag, mode)

    def tag_by_predicate(self, predicate: TokenPredicate, tag: str) -> None:
        """Tag each token for which a function is true. `find(where=...)` is much quicker.

        Args:
            predicate: A function of one token. It is given the tokens inside a ref, never the ref.
            tag: The name of the tag to add to.

        Example:
            >>> doc = inif.example()
            >>> doc.tag_by_predicate(lambda token: token.get_extra("logprob", 0) < -3, "unsure")
        """
        self.tag_by_predicates([(predicate, tag)])

    def tag_by_predicates(self, predicate_tags: list[PredicateTag]) -> None:
        """Do `tag_by_predicate` for several functions. If one fails, nothing is tagged.

        Args:
            predicate_tags: Pairs of a function of one token and a tag's name.
        """
        tagging.tag_by_predicates(self.bound_samples(), predicate_tags)

    def tag_chat_roles(
        self,
        messages_per_sample: list[list[dict[str, Any]]],
        tokenizer: Any,
        *,
        tools: list[Any] | None = None,
    ) -> None:
        """Do `Sample.tag_chat_roles` on every sample. If one does not fit its chat, none is changed.

        Args:
            messages_per_sample: A list of messages for each sample, in their order.
            tokenizer: The tokenizer whose chat template rendered them, or its name.
            tools: The tools that the chat template was given.
        """
        roles.tag_chat_roles(self.bound_samples(), messages_per_sample, tokenizer, tools=tools)

    def tag_special_tokens(self, tokenizer: Any, tag: str = "special") -> None:
        """Tag each token whose id is in `tokenizer.all_special_ids`.

        Args:
            tokenizer: A Hugging Face tokenizer.
            tag: The name of the tag to add to.
        """
        tagging.tag_special_tokens(self.bound_samples(), tokenizer, tag)

    def annotate(
        self,
        name: str,
        ranges: Iterable[Range],
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
    ) -> None:
        """Add the same ranges to a tag in every sample.

        Args:
            name: The tag's name.
            ranges: Pairs of a start and an end, where the end is not included.
            metadata: What to record about the tag, if this creates it.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Raises:
            ValueError: If they do not fit some sample. Then none is changed.

        Example:
            >>> doc = inif.example()
            >>> doc.annotate("opening", [(0, 2)], expanded=True)
        """
        ranges = list(ranges)
        for sample in self.bound_samples():
            with naming(f"sample {sample.id!r}"):
                sample.checked_ranges(ranges, expanded=expanded)
        for sample in self.samples:
            sample.annotate(name, ranges, metadata, expanded=expanded)

    def annotate_positions(
        self,
        name: str,
        positions: Iterable[int],
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
    ) -> None:
        """Add the same positions to a tag in every sample.

        Args:
            name: The tag's name.
            positions: A list, array or tensor of positions, or of one boolean for each token.
            metadata: What to record about the tag, if this creates it.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.
        """
        listed = integers(positions)
        ranges = from_positions(listed.nonzero()[0] if listed.dtype.kind == "b" else listed)
        self.annotate(name, ranges, metadata, expanded=expanded)

    def annotation_positions(self, name: str, *, expanded: bool = False) -> list[list[int]]:
        """List the positions that a tag covers.

        Args:
            name: The tag's name.
            expanded: Whether positions count the real tokens, and not the entries of `tokens`, where a ref is
                one.

        Returns:
            One ascending list for each sample.
        """
        Names(self.bound_samples()).check("tag", name)
        return [to_positions(it.annotation_ranges(name, expanded=expanded)) for it in self.bound_samples()]

    def create_span_from_tag(self, tag: str, span_name: str) -> list[Span]:
        """Give each sample that has a tag a span over it.

        Args:
            tag: The tag's name.
            span_name: The name of the span.

        Returns:
            The new spans.
        """
        Names(self.bound_samples()).check("tag", tag)
        return [
            sample.create_span_from_tag(tag, span_name)
            for sample in self.samples
            if sample.get_annotation(tag)
        ]

    def rename_annotation(self, old: str, new: str) -> None:
        """Rename a tag in every sample, merging it into `new` where that exists.

        Args:
            old: The tag's present name.
            new: Its new name.
        """
        if not any(sample.get_annotation(new) for sample in self.samples):
            Names(self.bound_samples()).check("tag", old)
        for sample in self.samples:
            sample.rename_annotation(old, new)

    def remove_annotation(self, name: str) -> None:
        """Remove a tag from every sample.

        Args:
            name: The tag's name.
        """
        Names(self.bound_samples()).warn_of_slip("tag", name)
        for sample in self.samples:
            sample.remove_annotation(name)

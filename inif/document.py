"""`InifDocument`: thin verbs over the layers below."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from inif.base.errors import naming, warn
from inif.base.model import collection_paused
from inif.base.ranges import Range, from_positions
from inif.base.records import ScoreValue, Span
from inif.io import arrow, files
from inif.io.by_products import save_page
from inif.io.formats import PathLike
from inif.samples import roles, tagging
from inif.samples import sequences as sharing
from inif.samples.contents import Contents
from inif.samples.fields import as_sample_id
from inif.samples.hits import Hits
from inif.samples.sample import Sample
from inif.samples.sample_list import SampleList
from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.search.names import Names
from inif.search.patterns import Pattern, TextTagMode
from inif.search.stored import Store
from inif.tokens.arrays import integers
from inif.tokens.sequence import Sequence
from inif.view.export import page

if TYPE_CHECKING:
    import pyarrow


class InifDocument(Contents):
    """Samples, the runs of tokens that they share, and where they came from.

    Args:
        metadata: The model and the origin of the samples.
        sequences: Runs of tokens that are stored once, and that samples refer to.
        samples: The traces.

    Example:
        >>> doc = inif.example()
        >>> doc.total_samples
        12
    """

    @property
    def total_samples(self) -> int:
        """The number of samples."""
        return len(self.samples)

    @property
    def sequence_map(self) -> dict[str, Sequence]:
        """The sequences by id, in a new dict."""
        return {sequence.id: sequence for sequence in self.sequences}

    @classmethod
    def load(cls, path: PathLike, compress: bool | None = None) -> Self:
        """Read a document from a file.

        Args:
            path: A `.json`, `.json.zst` or `.inif` file.
            compress: Leave it out: the file's name says whether it is compressed.

        Returns:
            The document.

        Raises:
            ValueError: If the file is no valid INIF. The message names the place and the cause.

        Example:
            >>> inif.example().save("chats.inif")
            >>> inif.InifDocument.load("chats.inif").total_samples
            12
        """
        return files.load(cls, path, compress)

    def save(
        self, path: PathLike, compress: bool | None = None, compact: bool = True, indent: int | None = 4
    ) -> None:
        """Write the document to a file. If that fails, a file already there stays whole.

        Args:
            path: Its ending gives the format: `.json`, `.json.zst`, or `.inif` for an archive.
            compress: False stores an archive's members as they are. Otherwise the file's name decides.
            compact: Whether to leave out fields that are at their default.
            indent: Spaces for each level of JSON, or None for a single line.

        Raises:
            ValueError: If something in the document could not be loaded again.

        Example:
            >>> inif.example().save("chats.inif.json")
        """
        self.forget_removed_tokens()
        files.save(self, path, compress, compact, indent)
        if log := getattr(self, "_change_log", None):
            log.mark_saved(path)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Build a document from JSON values, and check them.

        Args:
            data: Values such as `to_dict` gives.

        Returns:
            The document.
        """
        with collection_paused():
            return cls.model_validate(data)

    def to_dict(self, compact: bool = True) -> dict[str, Any]:
        """Convert the document to the JSON values that `save` would write.

        Args:
            compact: Whether to leave out fields that are at their default.

        Returns:
            New lists and dicts, which share nothing with the document.
        """
        self.forget_removed_tokens()
        return files.json_values(self, compact)

    def to_arrow(self) -> "pyarrow.Table":
        """Make a table for pandas, Polars or DuckDB. It needs the `store` extra.

        Returns:
            One row for each expanded token, with its tags and its extras that hold no lists or dicts.
        """
        return arrow.to_arrow(self.bound_samples())

    def render_html(
        self,
        compact: bool = False,
        title: str | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
    ) -> str:
        """Make a read-only explorer as one HTML page, which needs no kernel and no network.

        The page holds every sample with its extras, scores and metadata. To leave some out, export a `subset`.

        Args:
            compact: Whether the sample list and the inspector start folded away.
            title: The heading. By default it is the model's name.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces: `Ġthe` is
                shown as ` the`. Our converters write text, which needs none.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.

        Returns:
            The page's HTML.

        Raises:
            ValueError: If `color_by` is mistyped or names nothing in the document.

        Example:
            >>> inif.example().render_html(color_by="logprob")[:15]
            '<!DOCTYPE html>'
        """
        self.forget_removed_tokens()
        return page.whole_page(self, page.Look(compact, title, tokenizer, color_by))

    def save_html(
        self,
        path: PathLike,
        compact: bool = False,
        title: str | None = None,
        source: PathLike | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
    ) -> None:
        """Write the page of `render_html` to a file that can be mailed or put on a web site.

        Args:
            path: The file to write.
            compact: Whether the sample list and the inspector start folded away.
            title: The heading. By default it is the name of `source`, or else of the model.
            source: The file that the document came from. Only its name is used, as the title.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces such as `Ġthe`.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.

        Raises:
            ValueError: If `color_by` is mistyped or names nothing in the document, or if `path` is a
                file of data, such as a document.

        Example:
            >>> inif.example().save_html("landmarks.html", title="Landmarks", color_by="logprob")
        """
        if title is None and source is not None:
            title = Path(source).name
        html = self.render_html(compact, title, tokenizer, color_by=color_by)
        save_page(html, path)

    def show(
        self,
        compact: bool = False,
        title: str | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
    ) -> Any:
        """Show a read-only explorer in a notebook. It is saved with the notebook, and works without a kernel.

        To edit, or to run a model, use `inif_widget.Explorer`.

        Args:
            compact: Whether the sample list and the inspector start folded away.
            title: A heading, of which there is none by default.
            tokenizer: A Hugging Face tokenizer or its name, for tokens that are raw pieces such as `Ġthe`.
            color_by: The heat map to open with: an extra, or a value such as `"lens.entropy(-1)"`.

        Returns:
            An object that displays itself as a cell's last value. Its `data` is the HTML.

        Raises:
            ValueError: If `color_by` is mistyped or names nothing in the document.

        Example:
            >>> inif.example().show(color_by="logprob")
            <IPython.core.display.HTML object>
        """
        self.forget_removed_tokens()
        return page.cell_output(self, page.Look(compact, title, tokenizer, color_by))

    def get_sample(self, sample_id: str | int) -> Sample:
        """Find a sample by its id.

        Args:
            sample_id: The id. An integer stands for its digits.

        Returns:
            The live sample.

        Raises:
            KeyError: If no sample has the id.
            ValueError: If several have it.

        Example:
            >>> inif.example().get_sample("kremlin").id
            'kremlin'
        """
        samples = self.samples if isinstance(self.samples, SampleList) else self.bound_samples()
        found = samples.with_id(name := as_sample_id(sample_id))
        if not found:
            raise KeyError(f"the document has no sample with the id {name!r}")
        if len(found) > 1:
            raise ValueError(
                f"the document has {len(found)} samples with the id {name!r}; pick one by its index"
            )
        return found[0]

    def filter_samples(self, predicate: Callable[[Sample], bool]) -> list[Sample]:
        """Pick samples without copying them.

        Args:
            predicate: A function of one sample.

        Returns:
            The live samples for which `predicate` is true.
        """
        return [sample for sample in self.bound_samples() if predicate(sample)]

    def filter_samples_by_score(self, scorer: str, predicate: Callable[[ScoreValue], bool]) -> list[Sample]:
        """Pick samples by a score, without copying them.

        Args:
            scorer: The scorer's name.
            predicate: A function of a score's value.

        Returns:
            The live samples in which some score of this scorer passes.

        Raises:
            ValueError: If `scorer` is a slip for one that the document has.

        Example:
            >>> doc = inif.example()
            >>> [it.id for it in doc.filter_samples_by_score("includes_target", lambda passed: not passed)]
            ['kinkaku-ji', 'atomium']
        """
        names = Names(self.bound_samples())
        names.check("scorer", scorer)
        for note in names.notes:
            warn(note)
        return self.filter_samples(
            lambda sample: any(score.scorer == scorer and predicate(score.value) for score in sample.scores)
        )

    def subset(self, predicate: Callable[[Sample], bool]) -> Self:
        """Copy some of the samples into a new document.

        Args:
            predicate: A function that is true of each sample to keep.

        Returns:
            An independent document, with only the sequences that its samples use.

        Example:
            >>> inif.example().subset(lambda sample: sample.id == "kremlin").total_samples
            1
        """
        return self._copy_with(list(filter(predicate, self.settled_samples())))

    def expand_sequences(self) -> Self:
        """Copy the document with every ref replaced by its tokens.

        Returns:
            An independent document, whose stored positions are expanded ones.

        Example:
            >>> inif.example().expand_sequences().sequences
            []
        """
        with collection_paused():
            return self._copy_with([_flat(sample) for sample in self.settled_samples()])

    def deduplicate_sequences(self, min_length: int = 5) -> Self:
        """Copy the document, storing once each run of tokens that all samples have.

        Tokens with extras, tags or spans stay, and no run crosses the edge of a text or a role.

        Args:
            min_length: The fewest tokens that a shared run may have.

        Returns:
            An independent document.

        Example:
            >>> flat = inif.example().expand_sequences()
            >>> flat.deduplicate_sequences().expand_sequences() == flat
            True
        """
        if min_length < 1:
            raise ValueError(f"min_length must be at least 1, not {min_length}")
        for sample in self.settled_samples():
            sample.check()
        twin = copy.deepcopy(self)
        sharing.deduplicate(twin.bound_samples(), min_length)
        twin.sequences[:] = twin._sequences_of(twin.samples)
        return twin

    def _copy_with(self, samples: list[Sample]) -> Self:
        chosen = self.replaced(sequences=self._sequences_of(samples), samples=samples)
        return self._copy_of(chosen, self.bound_samples().scope)

    def _sequences_of(self, samples: list[Sample]) -> list[Sequence]:
        used = sharing.used_names(samples)
        return [sequence for sequence in self.sequences if sequence.id in used]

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
    ) -> Hits[Sample]:
        """Search all samples.

        With `text` or `regex`, each match is a hit. Without them, each token is. Every token of a hit must
        meet the other arguments. Nothing changes until the hits are told to `tag` or `set_extra`.

        Args:
            text: Text to find across tokens, whatever its case.
            regex: A pattern to find across tokens.
            token_regex: A pattern that must be somewhere in each token's string, leading space included.
            where: An expression that each token must satisfy, such as `"logprob < -5"`.
            within: The name of a tag that each token must have.
            predicate: A function of one token that must be true of each.
            timeout: Seconds after which a pattern is stopped.
            store: An `AnalysisStore` whose columns and lens `where` may use too.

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
        return tagging.find(
            self.bound_samples(), text, regex, token_regex, where, within, predicate, timeout, store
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
        return [sample.annotation_positions(name, expanded=expanded) for sample in self.bound_samples()]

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
        for sample in self.samples:
            sample.remove_annotation(name)


def _flat(sample: Sample) -> Sample:
    return sample.expanded() if sample.tokens.columns(extras=False).ref_slots else sample

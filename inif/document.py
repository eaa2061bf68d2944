"""`InifDocument`: thin verbs over the layers below."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from inif.base.errors import naming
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
from inif.search.patterns import Pattern, TextTagMode
from inif.search.stored import Store
from inif.tokens.arrays import integers
from inif.tokens.sequence import Sequence
from inif.view.export import page

if TYPE_CHECKING:
    import pyarrow


class InifDocument(Contents):
    """Samples, the token runs that they share, and where they came from."""

    @property
    def total_samples(self) -> int:
        return len(self.samples)

    @property
    def sequence_map(self) -> dict[str, Sequence]:
        return {sequence.id: sequence for sequence in self.sequences}

    @classmethod
    def load(cls, path: PathLike, compress: bool | None = None) -> Self:
        """Read a `.json`, `.json.zst` or `.inif` file."""
        return files.load(cls, path, compress)

    def save(
        self, path: PathLike, compress: bool | None = None, compact: bool = True, indent: int | None = 4
    ) -> None:
        """Write a `.json`, `.json.zst` or `.inif` file. If that fails, a file already there stays whole.

        `compact` leaves out fields that are at their default. `indent=None` puts JSON on one line.
        """
        self.forget_removed_tokens()
        files.save(self, path, compress, compact, indent)
        if log := getattr(self, "_change_log", None):
            log.mark_saved(path)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Build a document from JSON values."""
        with collection_paused():
            return cls.model_validate(data)

    def to_dict(self, compact: bool = True) -> dict[str, Any]:
        """The JSON values that `save` would write."""
        self.forget_removed_tokens()
        return files.json_values(self, compact)

    def to_arrow(self) -> "pyarrow.Table":
        """One row for each expanded token, with its annotations and scalar extras."""
        return arrow.to_arrow(self.bound_samples())

    def render_html(
        self,
        compact: bool = False,
        title: str | None = None,
        tokenizer: Any = None,
        *,
        color_by: str | None = None,
    ) -> str:
        """A read-only explorer as one HTML page, which needs no kernel and no network.

        `compact` folds the side panels away, and `color_by` names the heat map to open with. With a
        `tokenizer`, raw pieces such as `Ċ` are shown as the text that they stand for.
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
        """Write `render_html` to a file. Without a `title`, it has the name of `source` or of the model."""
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
        """`render_html` as a cell's output, which is saved with the notebook and works without a kernel."""
        self.forget_removed_tokens()
        return page.cell_output(self, page.Look(compact, title, tokenizer, color_by))

    def get_sample(self, sample_id: str | int) -> Sample:
        """The sample with this id. KeyError if there is none, ValueError if there are several."""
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
        """The live samples for which `predicate` is true."""
        return [sample for sample in self.bound_samples() if predicate(sample)]

    def filter_samples_by_score(self, scorer: str, predicate: Callable[[ScoreValue], bool]) -> list[Sample]:
        """The live samples in which some score of this scorer passes `predicate`."""
        return self.filter_samples(
            lambda sample: any(score.scorer == scorer and predicate(score.value) for score in sample.scores)
        )

    def subset(self, predicate: Callable[[Sample], bool]) -> Self:
        """An independent copy with the samples that pass, and only the sequences that those use."""
        self.settled_samples()
        return self._copy_with(self.filter_samples(predicate))

    def expand_sequences(self) -> Self:
        """An independent copy in which every ref has been replaced by its tokens."""
        with collection_paused():
            return self._copy_with([_flat(sample) for sample in self.settled_samples()])

    def deduplicate_sequences(self, min_length: int = 5) -> Self:
        """An independent copy that stores once each run of `min_length` or more that all samples have.

        Tokens with extras, tags or spans stay, and no run crosses the edge of a text or a role.
        """
        if min_length < 1:
            raise ValueError(f"min_length must be at least 1, not {min_length}")
        for sample in self.settled_samples():
            sample.check()
        with collection_paused():
            twin = copy.deepcopy(self)
            sharing.deduplicate(twin.bound_samples(), min_length)
        twin.sequences[:] = twin._sequences_of(twin.samples)
        return twin

    def _copy_with(self, samples: list[Sample]) -> Self:
        return copy.deepcopy(self.replaced(sequences=self._sequences_of(samples), samples=samples))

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
        """Search all samples. Nothing changes until the hits are told to `tag` or `set_extra`.

        `text` (which ignores case) and `regex` run across tokens, and each match is a hit. Without them,
        each token is. A hit counts if all its tokens match `token_regex`, satisfy the expression `where`,
        lie `within` the named tag and pass `predicate`. Patterns are stopped after `timeout` seconds.
        With an `AnalysisStore` as `store`, `where` can also use its columns and its lens.
        """
        return tagging.find(
            self.bound_samples(), text, regex, token_regex, where, within, predicate, timeout, store
        )

    def tag_by_regex(self, pattern: Pattern, tag: str) -> None:
        """Tag each token that has `pattern` somewhere in its string, leading space included."""
        self.tag_by_regexes([(pattern, tag)])

    def tag_by_regexes(self, regex_tags: list[RegexTag]) -> None:
        """`tag_by_regex` for several `(pattern, tag)` pairs."""
        tagging.tag_by_regexes(self.bound_samples(), regex_tags)

    def tag_by_text_regex(self, pattern: Pattern, tag: str, mode: TextTagMode | str = "all") -> None:
        """Match `pattern` in each sample's text, and tag all tokens of each match, or its first or last."""
        tagging.tag_by_text_regex(self.bound_samples(), pattern, tag, mode)

    def tag_by_predicate(self, predicate: TokenPredicate, tag: str) -> None:
        """Tag each token for which `predicate` is true. It is never called on a ref."""
        self.tag_by_predicates([(predicate, tag)])

    def tag_by_predicates(self, predicate_tags: list[PredicateTag]) -> None:
        """`tag_by_predicate` for several `(predicate, tag)` pairs."""
        tagging.tag_by_predicates(self.bound_samples(), predicate_tags)

    def tag_chat_roles(
        self,
        messages_per_sample: list[list[dict[str, Any]]],
        tokenizer: Any,
        *,
        tools: list[Any] | None = None,
    ) -> None:
        """`Sample.tag_chat_roles` with one list of messages for each sample, in their order."""
        roles.tag_chat_roles(self.bound_samples(), messages_per_sample, tokenizer, tools=tools)

    def tag_special_tokens(self, tokenizer: Any, tag: str = "special") -> None:
        """Tag each token whose id is in `tokenizer.all_special_ids`."""
        tagging.tag_special_tokens(self.bound_samples(), tokenizer, tag)

    def annotate(
        self,
        name: str,
        ranges: Iterable[Range],
        metadata: dict[str, Any] | None = None,
        *,
        expanded: bool = False,
    ) -> None:
        """Add the same ranges to the tag `name` in every sample. They must fit all of them."""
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
        """`annotate` for single positions."""
        listed = integers(positions)
        ranges = from_positions(listed.nonzero()[0] if listed.dtype.kind == "b" else listed)
        self.annotate(name, ranges, metadata, expanded=expanded)

    def annotation_positions(self, name: str, *, expanded: bool = False) -> list[list[int]]:
        """For each sample, the positions that a tag covers."""
        return [sample.annotation_positions(name, expanded=expanded) for sample in self.bound_samples()]

    def create_span_from_tag(self, tag: str, span_name: str) -> list[Span]:
        """Give each sample that has `tag` a span over it, and return those spans."""
        return [
            sample.create_span_from_tag(tag, span_name)
            for sample in self.samples
            if sample.get_annotation(tag)
        ]

    def rename_annotation(self, old: str, new: str) -> None:
        """Rename a tag in every sample, merging it into `new` where that exists."""
        for sample in self.samples:
            sample.rename_annotation(old, new)

    def remove_annotation(self, name: str) -> None:
        """Remove the tag `name` from every sample."""
        for sample in self.samples:
            sample.remove_annotation(name)


def _flat(sample: Sample) -> Sample:
    return sample.expanded() if sample.tokens.columns(extras=False).ref_slots else sample

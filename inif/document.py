"""`InifDocument`: thin verbs over the layers below."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from pydantic import ConfigDict

from inif.base.errors import warn
from inif.base.model import collection_paused
from inif.base.progress import Progress
from inif.base.records import ScoreValue
from inif.base.span_details import Authors, StatusChoice
from inif.io import arrow, files
from inif.io.formats import PathLike
from inif.io.spans.verbs import ExchangingContents
from inif.samples import sequences as sharing
from inif.samples.fields import as_sample_id
from inif.samples.retokenizing.verb import RetokenizableContents
from inif.samples.sample import Sample
from inif.samples.sample_list import SampleList, only_one
from inif.search.names import Names
from inif.tokens.sequence import Sequence
from inif.view.export.verbs import ExportableContents

if TYPE_CHECKING:
    import pyarrow


class InifDocument(ExchangingContents, ExportableContents, RetokenizableContents):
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

    model_config = ConfigDict(defer_build=False)

    @property
    def total_samples(self) -> int:
        """The number of samples."""
        return len(self.samples)

    @property
    def sequence_map(self) -> dict[str, Sequence]:
        """The sequences by id, in a new dict."""
        return {sequence.id: sequence for sequence in self.sequences}

    @classmethod
    def load(cls, path: PathLike, compress: bool | None = None, *, progress: Progress | None = None) -> Self:
        """Read a document from a file.

        Args:
            path: A `.json`, `.json.zst` or `.inif` file.
            compress: Leave it out: the file's name says whether it is compressed.
            progress: Called with `(done, total)` bytes, in place of the bar that a long load shows.

        Returns:
            The document.

        Raises:
            ValueError: If the file is no valid INIF. The message names the place and the cause.

        Example:
            >>> inif.example().save("chats.inif")
            >>> inif.InifDocument.load("chats.inif").total_samples
            12
        """
        return files.load(cls, path, compress, progress)

    def save(
        self,
        path: PathLike,
        compress: bool | None = None,
        compact: bool = True,
        indent: int | None = 4,
        *,
        progress: Progress | None = None,
    ) -> None:
        """Write the document to a file. If that fails, a file already there stays whole.

        Args:
            path: Its ending gives the format: `.json`, `.json.zst`, or `.inif` for an archive.
            compress: False stores an archive's members as they are. Otherwise the file's name decides.
            compact: Whether to leave out fields that are at their default.
            indent: Spaces for each level of JSON, or None for a single line.
            progress: Called with `(done, total)` tokens, in place of the bar that a long save shows.

        Raises:
            ValueError: If something in the document could not be loaded again.

        Example:
            >>> inif.example().save("chats.inif.json")
        """
        files.save(self, path, compress, compact, indent, progress)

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

    def to_arrow(self, *, by: Authors = None, status: StatusChoice = "labelled") -> "pyarrow.Table":
        """Make a table for pandas, Polars or DuckDB. It needs the `store` extra.

        Args:
            by: The author, or authors, whose spans count. By default, anyone's.
            status: Which spans count: `"labelled"`, `"suggested"`, `"rejected"` or `"any"`.

        Returns:
            One row for each expanded token, with the names of its tags and spans in `annotations`, and its
            extras that hold no lists or dicts.
        """
        return arrow.to_arrow(self.bound_samples(), by, status)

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
        name = as_sample_id(sample_id)
        return only_one(samples.with_id(name), name, "the document")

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
        with collection_paused():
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


def _flat(sample: Sample) -> Sample:
    return sample.expanded() if sample.tokens.columns(extras=False).ref_slots else sample

"""The two ways to implement an op: a function of one sample, or a readout of the shared forward pass."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inif.analysis.store.schema import ColCfg, OpSchema
from inif.base.completion import internal
from inif.base.ranges import Ints
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.activations import Activations
    from inif.analysis.model.language_model import LanguageModel


class OpInput(Mapping[str, Any]):
    """What the function of an op is given for one sample, from which any padding has been cut out.

    As a mapping, it has the columns of the op's `input_schema`. A run makes it.

    Args:
        sample: The sample, without refs or padding.
        ids: The ids of all its tokens.
        positions: Those of its positions that the axis `token` stands for.
        model: Gives the attributes `model` and `tokenizer`, which are None in a run without one.
        columns: The values that earlier ops wrote for the sample.
    """

    def __init__(
        self,
        sample: Sample,
        ids: Ints,
        positions: Ints,
        model: "LanguageModel | None",
        columns: dict[str, Any],
    ) -> None:
        self.sample = sample
        self.ids = ids
        self.positions = positions
        self.model = model and model.model
        self.tokenizer = model and model.tokenizer
        self._columns = columns

    def __getitem__(self, column: str) -> Any:
        if column not in self._columns:
            raise KeyError(f"{column!r} is not in the input_schema of this op")
        return self._columns[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class Readout:
    """The base of an op that works position by position, and so shares the forward pass of a run.

    It is made once in each process, from the model and the op's options.

    Args:
        model: The run's model, as `load_model` gives it.
    """

    outputs: Sequence[int] = ()
    """The layers whose block outputs it reads."""
    attention: Sequence[int] = ()
    """The layers whose attention weights it reads."""
    taps: Sequence[tuple[str, str]] = ()
    """The submodules that it reads, each as its dotted name and "input" or "output"."""
    shift = 0
    """A token's value comes from the position this far before it."""
    fingerprint: str | None = ""
    """Tells apart whatever it loads by itself, such as weights from a file. None if it cannot."""

    def __init__(self, model: "LanguageModel") -> None:
        self.model = model

    @classmethod
    def columns(cls, declared: OpSchema, options: Mapping[str, Any]) -> OpSchema:
        """Name the columns that it writes with these options, if the options have a say in that.

        Args:
            declared: The op's `output_schema` so far.
            options: All its options.

        Returns:
            The op's new `output_schema`.
        """
        return declared

    @classmethod
    @internal
    def follows_answers(cls, options: Mapping[str, Any]) -> bool:
        """Whether each of its results has an entry for each answer in `activations`, to be chosen from."""
        return False

    def column(self, declared: ColCfg) -> ColCfg:
        """Complete a column with what only the model and the options settle.

        Args:
            declared: A column of the op's `output_schema`.

        Returns:
            The column as it is stored.
        """
        return declared

    def read(self, activations: "Activations", targets: Any) -> Iterable[Any]:
        """Read some positions of the pass, which may belong to several samples.

        Args:
            activations: The `outputs`, `attention` and `taps` that it asked for, as [position, ...].
            targets: The id of the token after each position, and -1 at a sample's end.

        Returns:
            A result for each position.
        """
        raise NotImplementedError

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        """Put one sample's results together.

        Args:
            results: What `read` gave for the sample's positions, in order.
            positions: The positions that the axis `token` stands for.
            length: The number of the sample's tokens, without padding.

        Returns:
            The row's values by column.
        """
        raise NotImplementedError

"""The two ways to implement an op: a function of one sample, or a readout of the shared forward pass."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inif.analysis.store.schema import ColCfg
from inif.base.ranges import Ints
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.model.activations import Activations
    from inif.analysis.model.language_model import LanguageModel


class OpInput(Mapping[str, Any]):
    """What the function of an op is given. As a mapping, it has the columns of the op's `input_schema`."""

    def __init__(
        self,
        sample: Sample,
        ids: Ints,
        positions: Ints,
        model: "LanguageModel | None",
        columns: dict[str, Any],
    ) -> None:
        self.sample = sample
        """A copy without refs, so its stored positions are expanded ones."""
        self.ids = ids
        """The ids of all its tokens."""
        self.positions = positions
        """The positions that the axis `token` stands for."""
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
    """An op that works position by position, so that it shares the pass, its batches and common prefixes.

    It is made once in each process, from the model and the op's options.
    """

    outputs: Sequence[int] = ()
    """The layers whose block outputs it reads."""
    attention: Sequence[int] = ()
    """The layers whose attention weights it reads."""
    taps: Sequence[tuple[str, str]] = ()
    """The submodules that it reads, each as its dotted name and "input" or "output"."""
    shift = 0
    """A token's value comes from the position this far before it."""
    fingerprint = ""
    """Tells apart whatever it loads by itself, such as weights from a file."""

    def __init__(self, model: "LanguageModel") -> None:
        self.model = model

    def column(self, declared: ColCfg) -> ColCfg:
        """A column of its schema, with what only the model and the options settle."""
        return declared

    def read(self, activations: "Activations", targets: Any) -> Sequence[Any]:
        """A result for each position. `targets` has the next tokens' ids, and -1 at a sample's end."""
        raise NotImplementedError

    def values(self, results: list[Any], positions: Ints, length: int) -> dict[str, Any]:
        """A row's values by column, from the results for its positions in a sample of `length` tokens."""
        raise NotImplementedError

"""The result of `patch`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inif.analysis.model.ownership import check_name, claim
from inif.analysis.patching.alignment import Pair
from inif.analysis.patching.answers import Question, measure_in_words, notes_on
from inif.analysis.patching.maps import HeatMap, numbered
from inif.analysis.stats.tables import RowTable
from inif.analysis.store.schema import ColCfg
from inif.base.ranges import Ints
from inif.io.formats import PathLike
from inif.samples.provenance import Maker, recorded
from inif.samples.sample import Sample
from inif.tokens.extra_column import Column
from inif.tokens.table import TABLE

if TYPE_CHECKING:
    from inif.analysis.store.reading import AnalysisStore

PATCH = "patch"


class Patched(NamedTuple):
    """What was found for one pair."""

    pair: Pair
    values: NDArray[np.float32]
    clean: float
    corrupted: float


class Effects(HeatMap):
    """What `patch` returns. It shows as a coloured grid.

    Attributes:
        values: The share of the difference that each patch brings back, as [token, layer] or [layer, head],
            averaged over the pairs. NaN stands where there is no head, or no token to patch from.
        over: `"layer"` or `"head"`.
        tokens: By layer, a label for each row of `values`: its token, or its place among the tags.
        by_pair: Each pair's own values. By layer, they have a row for each of its corrupted tokens.
        metric: What was measured at the last token, in words.
        clean: That measure in the clean run, averaged over the pairs.
        corrupted: The same in the corrupted run.
        notes: Sentences on how to read the values.
    """

    def __init__(
        self,
        found: Sequence[Patched],
        over: str,
        tokens: list[str],
        questions: Sequence[Question],
        maker: Maker,
    ) -> None:
        self._found, self._maker = found, maker
        self.over, self.tokens, self.metric = over, tokens, measure_in_words(questions)
        self.by_pair = [own.values for own in found]
        self.clean = float(np.mean([own.clean for own in found]))
        self.corrupted = float(np.mean([own.corrupted for own in found]))
        is_by_layer = over == "layer"
        grids = [_by_row(it.values, it.pair.rows, len(tokens)) if is_by_layer else it.values for it in found]
        values, self._counts = _mean(np.stack(grids))
        notes = [f"It is {self.clean:.2f} in the clean run and {self.corrupted:.2f} in the corrupted one."]
        labels = list(tokens) if is_by_layer else numbered(len(values))
        # A short subject has no middle, so some rows rest on fewer pairs than the others.
        fewer = {row: n for row, n in enumerate(self._counts.max(axis=1).tolist()) if 0 < n < len(found)}
        for row, count in fewer.items():
            labels[row] += f" (n={count:,})"
        if len(found) > 1:
            notes.append(f"All numbers are means over {len(found)} pairs{', or over n' * bool(fewer)}.")
        notes += notes_on(questions)
        if backward := sum(own.clean < own.corrupted for own in found):
            where = f" in {backward} of the pairs" * (len(found) > 1)
            notes.append(f"The clean run favours the answer less than the corrupted one does{where}.")
        super().__init__(
            values,
            ("token", "layer") if is_by_layer else ("layer", "head"),
            (labels, numbered(values.shape[1])),
            f"Share of the {self.metric} that a patch brings back",
            notes,
        )

    def table(self) -> RowTable[dict[str, Any]]:
        """Make a table with a row for each patch.

        Returns:
            Rows with `row`, `token` and `layer`, or with `layer` and `head`, and then `value`. An average
            also has `n_pairs`, the number of pairs that it rests on.
        """
        table: RowTable[dict[str, Any]] = RowTable()
        for row, column in np.argwhere(self._counts).tolist():
            place = (
                {"row": row, "token": self.tokens[row], "layer": column}
                if self.over == "layer"
                else {"layer": row, "head": column}
            )
            count = {"n_pairs": int(self._counts[row, column])} if len(self._found) > 1 else {}
            table.append(place | {"value": float(self.values[row, column])} | count)
        return table

    def write(self, name: str = PATCH) -> None:
        """Put each pair's values by layer on its corrupted sample, so that `patch(5)` names layer 5.

        Args:
            name: The extra to write. It replaces an earlier patch of that name on these samples.

        Raises:
            ValueError: The values are by head, the name holds something else, or a sample has changed.
        """
        samples = self._unchanged_samples()
        check_writable(samples, self.over, name)
        for sample, (pair, values, *_) in zip(samples, self._found, strict=True):
            known = ~np.isnan(values).any(axis=1)
            column = Column.pack(
                pair.corrupted.positions[known], values[known].astype(float).round(6).tolist()
            )
            claim(sample, name, self._maker, pair.corrupted.reached)
            sample.write_extra(name, np.arange(sample.position_map().expanded_length), column)

    def to_store(self, path: PathLike, *, name: str = PATCH, overwrite: bool = False) -> "AnalysisStore":
        """Save each pair's values as a column of a new store, with a row for each corrupted sample.

        Args:
            path: The store's folder.
            name: The column. Then `patch(5)` names a layer, or `patch(9, 6)` a layer and a head.
            overwrite: Replace a store in that folder.

        Returns:
            The store.
        """
        from inif.analysis.store.writing import write_store

        sizes = dict(zip(self._axes, self.values.shape, strict=True))
        labels: Any = {axis: tuple(range(size)) for axis, size in sizes.items() if axis != "token"}
        column = ColCfg("float32", axes=self._axes, labels=labels, description=f"{self._title}.")
        rows = [
            (sample, {name: own.values, "positions": own.pair.corrupted.positions})
            for sample, own in zip(self._unchanged_samples(), self._found, strict=True)
        ]
        return write_store(path, {name: column}, rows, overwrite=overwrite)

    def _unchanged_samples(self) -> list[Sample]:
        passages = [own.pair.corrupted for own in self._found]
        for sample, positions, ids, *_ in passages:
            codes = sample.expanded_columns(extras=False).codes
            if len(codes) <= positions[-1] or not np.array_equal(TABLE.ids(codes[positions]), ids):
                raise ValueError(f"the tokens of sample {sample.id!r} have changed; patch it again")
        return [passage.sample for passage in passages]


def check_writable(samples: Sequence[Sample], over: str, name: str) -> None:
    check_name(name, PATCH)
    if over != "layer":
        raise ValueError("the values of heads belong to no token, so keep them with .to_store(path)")
    if len(set(map(id, samples))) < len(samples):
        raise ValueError("a corrupted sample is in several pairs, and can hold the values of only one")
    for sample in samples:
        is_ours = (maker := recorded(sample, name)) and maker.kind == PATCH
        if not is_ours and len(sample.expanded_columns().extras.get(name, ())):
            raise ValueError(f"{name!r} holds other values in sample {sample.id!r}; choose another name")


def _by_row(values: NDArray[np.float32], rows: Ints, count: int) -> NDArray[np.float32]:
    """The mean of a pair's tokens in each row. Rows ascend."""
    bounds = np.searchsorted(rows, np.arange(1, count))
    return np.stack([_mean(part)[0] for part in np.split(values, bounds)])


def _mean(values: NDArray[np.float32]) -> tuple[NDArray[np.float32], Ints]:
    """Along the first axis, of the numbers that are there, and how many those are."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    return np.where(counts, np.nansum(values, axis=0) / np.maximum(counts, 1), np.nan).astype(
        np.float32
    ), counts

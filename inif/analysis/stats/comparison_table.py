"""The result of `compare`, and the differences between its groups."""

from collections.abc import Iterator, Mapping
from typing import Any, Self, TypedDict

from inif.analysis.stats.differences import PAIRED_TESTS, Group, Tested, difference
from inif.analysis.stats.plotting import as_text, axes_for, plot_means
from inif.analysis.stats.tables import RowTable
from inif.base.completion import internal
from inif.search.stored import Pick


class GroupRow(TypedDict):
    """One group at one layer. `Comparison` explains the fields."""

    group: str
    layer: int | str | None
    mean: float
    low: float | None
    high: float | None
    n_samples: int
    n_tokens: int


class DifferenceRow(Tested):
    first: str
    second: str
    layer: int | str | None


class Differences(RowTable[DifferenceRow]):
    _EMPTY = "The two groups have no layer in common."


class Comparison(RowTable[GroupRow]):
    """What `compare` returns: a list of dicts that shows as a table and fits `pandas.DataFrame`.

    Each row has `group`, `layer`, `mean`, `low`, `high`, `n_samples` and `n_tokens`. `mean` is the mean of
    each sample's mean. `low` and `high` bound its 95% confidence interval, which takes samples, not tokens,
    to be independent. They are None with one sample, or if all samples have the same number.

    Attributes:
        notes: Sentences on what was absent, left out or mixed.
    """

    _EMPTY = "No token of these groups has a number for this value."
    _groups: Mapping[tuple[str, Pick | None], Group] = {}
    _value = ""

    @classmethod
    @internal
    def of(cls, found: list[tuple[GroupRow, Group]], value: str) -> Self:
        comparison = cls(row for row, _ in found)
        comparison._groups = {(row["group"], row["layer"]): group for row, group in found}
        comparison._value = value
        return comparison

    def _part(self, which: slice) -> Self:
        part = super()._part(which)
        part._groups, part._value = self._groups, self._value
        return part

    @property
    def sample_sets(self) -> tuple[int, ...]:
        """A number for each row. Rows with the same number rest on the same samples."""
        numbers: dict[bytes, int] = {}
        members = (self._groups[row["group"], row["layer"]].samples.tobytes() for row in self)
        return tuple(numbers.setdefault(own, len(numbers)) for own in members)

    def plot(self, ax: Any = None, *, label: str | None = None) -> Any:
        """Draw each group's mean and its 95% interval with matplotlib, by layer if there are layers.

        A line is dotted between two points that rest on different samples.

        Args:
            ax: The matplotlib axes to draw on. By default, those of a new figure.
            label: Goes before the groups' names, to tell several comparisons apart on the same axes.

        Returns:
            The axes. `ax.figure.savefig("figure.pdf")` saves them.

        Raises:
            ValueError: The comparison has no rows.
            ModuleNotFoundError: The extra `plot` is not installed.

        Example:
            >>> from inif.analysis import compare
            >>> ax = compare(inif.example(), "lens.entropy", verdict=True).plot()
            >>> ax.get_xlabel(), ax.get_ylabel()
            ('layer', 'mean of lens.entropy')
        """
        if not self:
            raise ValueError(" ".join([self._EMPTY, *self.notes]))
        ax = axes_for(ax)
        named = [row | {"group": _labelled(row["group"], label)} for row in self]
        quantity = f"mean of {as_text(self._value)}"
        # The name of the value that was drawn last would be wrong for the others.
        is_mixed = bool(ax.lines) and ax.get_ylabel() not in ("", quantity)
        plot_means(named, self.sample_sets, ax)
        ax.set_ylabel("mean" if is_mixed else quantity)
        return ax

    def difference(self, first: str | None = None, second: str | None = None) -> Differences:
        """Test the difference between two groups, at each layer.

        Groups that share samples are paired on those. Numbers get a paired or Welch's t-test. A yes or no for
        each sample gets McNemar's or Fisher's exact test, with Newcombe's interval.

        Args:
            first: The name of a group. Both may be left out if there are only two.
            second: The group whose mean is subtracted.

        Returns:
            Rows with `first`, `second`, `layer`, `difference`, the `low` and `high` of its 95% interval, the
            two-sided `p`, the name of the `test`, and the numbers of samples `n_first` and `n_second`. A
            figure that is undefined is None, and the table's `notes` say why.

        Raises:
            ValueError: These are not two of the groups.

        Example:
            >>> from inif.analysis import compare
            >>> rows = compare(inif.example(), "logprob", within="generated", verdict=True)
            >>> [row] = rows.difference("pass", "fail")
            >>> row["test"], row["n_first"], row["n_second"], row["p"] > 0.05
            ("Welch's t", 10, 2, True)
        """
        names = list(dict.fromkeys(row["group"] for row in self))
        asked = names if first is None and second is None else [first, second]
        pair = list(dict.fromkeys(name for name in asked if name is not None and name in names))
        if len(pair) != 2:
            raise ValueError(f"name two of the groups, which are {names}")
        table, notes = Differences(), list(self.notes)
        for layer in (row["layer"] for row in self if row["group"] == pair[0]):
            if (pair[1], layer) in self._groups:
                one, other = (self._groups[name, layer] for name in pair)
                tested = difference(one, other)
                table.append({"first": pair[0], "second": pair[1], "layer": layer, **tested})
                notes += _remarks(tested, len(one.samples) + len(other.samples))
        table.notes = tuple(dict.fromkeys(notes))
        return table


def _labelled(group: str, label: str | None) -> str:
    if label is None:
        return group
    return label if group == "all" else f"{label}, {group}"


def _remarks(tested: Tested, count: int) -> Iterator[str]:
    if tested["n_first"] + tested["n_second"] < count:
        yield (
            "The test is paired, so it leaves out the samples that are in only one group."
            if tested["test"] in PAIRED_TESTS
            else "The test leaves out the one sample that is in both groups."
        )
    if tested["p"] is None:
        too_few = min(tested["n_first"], tested["n_second"]) < 2
        yield f"There is no p-value where {'a group has under two samples' if too_few else 'nothing varies'}."

"""Chance-corrected agreement on nominal labels. A figure is None where chance alone would give no dispute."""

import numpy as np

from inif.base.ranges import Ints


def cohen_kappa(first: Ints, second: Ints) -> float | None:
    """From two authors' labels for the same units."""
    size = int(max(first.max(initial=0), second.max(initial=0))) + 1
    expected = len(first) ** 2 - int(np.bincount(first, minlength=size) @ np.bincount(second, minlength=size))
    return 1 - len(first) * int(np.count_nonzero(first != second)) / expected if expected else None


class Coincidences:
    """Krippendorff's counts, from a unit and a label for each rating. Units rated once are left out."""

    def __init__(self, units: Ints, labels: Ints) -> None:
        raters = np.bincount(units)
        kept = raters[units] > 1
        size = int(labels.max(initial=0)) + 1
        cells, self._counts = np.unique(units[kept] * size + labels[kept], return_counts=True)
        self._units, self._labels = np.divmod(cells, size)
        self._raters = raters
        self.n_units = int(np.count_nonzero(raters > 1))
        self.disputed: Ints = np.flatnonzero(np.bincount(self._units) > 1)
        self._total = int(self._counts.sum())
        others = raters[self._units] - self._counts
        self._unequal = float((self._counts * others / (raters[self._units] - 1)).sum())

    @property
    def observed(self) -> float | None:
        """The chance that another author of the same unit agrees with a rating."""
        return 1 - self._unequal / self._total if self._total else None

    @property
    def alpha(self) -> float | None:
        return self._alpha(self._unequal, np.bincount(self._labels, self._counts).astype(np.int64).tolist())

    def of_labels(self, labels: list[int]) -> tuple[float | None, int, int]:
        """For the yes or no of having one of these labels: alpha, the units with any yes, and with all."""
        own = np.isin(self._labels, labels)
        units, places = np.unique(self._units[own], return_inverse=True)
        yeses, raters = np.bincount(places, self._counts[own]), self._raters[units]
        unequal, total = float((2 * yeses * (raters - yeses) / (raters - 1)).sum()), int(yeses.sum())
        return self._alpha(unequal, [total, self._total - total]), len(units), int((yeses == raters).sum())

    def _alpha(self, unequal: float, totals: list[int]) -> float | None:
        expected = self._total**2 - sum(total**2 for total in totals)
        return 1 - (self._total - 1) * unequal / expected if expected else None

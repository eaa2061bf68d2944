"""The values of one hook in a per-latent column."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inif.base.ranges import Ints, offsets_of

Array = NDArray[Any]


class Latents(Mapping[int, Any]):
    """An array for each latent, read only when it is asked for."""

    def __init__(self, ids: Ints, value_at: Callable[[int], Any]) -> None:
        self.ids = ids
        self.value_at = value_at
        """The value of the latent at this place in `ids`."""

    @cached_property
    def _places(self) -> dict[int, int]:
        return {latent: place for place, latent in enumerate(self.ids.tolist())}

    def __getitem__(self, latent: int) -> Any:
        return self.value_at(self._places[latent])

    def __iter__(self) -> Iterator[int]:
        return map(int, self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{len(self):,} latents>"

    def peaks(self) -> Array:
        """Find how strongly each latent fires.

        Returns:
            The largest value of each, in the order of `ids`.
        """
        return np.array([value.max() if value.size else 0 for value in self.values()])

    def at(self, indexes: Ints) -> Array:
        """Read all latents at some tokens.

        Args:
            indexes: Indexes of the first axis.

        Returns:
            The values as [index, latent].
        """
        if not len(self):
            return np.zeros((len(indexes), 0), np.float32)
        return np.stack([value[indexes] for value in self.values()], axis=1)


class SparseLatents(Latents):
    """Latents over `length` tokens, without their zeros. Latent i owns `offsets[i]` to `offsets[i + 1]`."""

    def __init__(self, ids: Ints, offsets: Ints, indexes: Ints, nonzero: Array, length: int) -> None:
        self.ids = ids
        self.offsets = offsets
        self.indexes = indexes
        self.nonzero = nonzero
        self.length = length

    @classmethod
    def from_entries(cls, indexes: Ints, latents: Ints, values: Array, length: int) -> Self:
        """From a token index, a latent and a value for each entry that is not zero."""
        order = np.lexsort((indexes, latents))
        ids, counts = np.unique(latents, return_counts=True)
        return cls(ids, np.append(0, counts.cumsum()), indexes[order], values[order], length)

    @classmethod
    def from_arrays(cls, ids: Ints, arrays: list[Array], length: int, dtype: str) -> Self:
        # A negative zero is kept, so that every value comes back bit for bit.
        kept = [np.flatnonzero((array != 0) | np.signbit(array)) for array in arrays]
        return cls(
            ids,
            offsets_of(map(len, kept)),
            np.concatenate([np.zeros(0, np.int64), *kept]),
            np.concatenate([np.zeros(0, dtype), *map(np.take, arrays, kept)]),
            length,
        )

    def value_at(self, place: int) -> Array:
        own = slice(self.offsets[place], self.offsets[place + 1])
        dense = np.zeros(self.length, self.nonzero.dtype)
        dense[self.indexes[own]] = self.nonzero[own]
        return dense

    def peaks(self) -> Array:
        counts = np.diff(self.offsets)
        peaks = np.zeros(len(self), self.nonzero.dtype)
        peaks[counts > 0] = np.maximum.reduceat(self.nonzero, self.offsets[:-1][counts > 0])
        return np.where(counts < self.length, np.maximum(peaks, peaks.dtype.type(0)), peaks)

    def at(self, indexes: Ints) -> Array:
        wanted, order = np.unique(np.arange(self.length)[indexes], return_inverse=True)
        entries = np.flatnonzero(np.isin(self.indexes, wanted, kind="table"))
        dense = np.zeros((len(wanted), len(self)), self.nonzero.dtype)
        places = self.offsets.searchsorted(entries, side="right") - 1
        dense[wanted.searchsorted(self.indexes[entries]), places] = self.nonzero[entries]
        return dense if np.array_equal(wanted, indexes) else dense[order]

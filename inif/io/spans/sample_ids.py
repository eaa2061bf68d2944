"""Finding the sample that a row names, even after a spreadsheet has read its id as a number."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property

from inif.samples.sample import Sample


class SampleIds:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._ids = [sample.id for sample in samples]
        self._numbers = {name: number for number, name in enumerate(self._ids)}
        self._repeated = {name for name, count in Counter(self._ids).items() if count > 1}
        self._respelled: dict[str, str] = {}

    def number_of(self, given: str) -> int:
        """Raise ValueError unless just one sample is meant."""
        name = given if given in self._numbers else self._meant(given)
        if name in self._repeated:
            raise ValueError(f"the document has several samples with the id {name!r}")
        return self._numbers[name]

    @property
    def notes(self) -> list[str]:
        if not self._respelled:
            return []
        given, meant = next(iter(self._respelled.items()))
        others = f", and {len(self._respelled) - 1:,} more ids likewise" * (len(self._respelled) > 1)
        return [f"The id {given!r} was taken for {meant!r}{others}."]

    def _meant(self, given: str) -> str:
        alike = self._by_value.get(_value_of(given), [])
        if len(alike) > 1:
            raise ValueError(f"the id {given!r} could be {alike[0]!r} or {alike[1]!r}; save the ids as text")
        if not alike:
            example = f"; its ids are like {self._ids[0]!r}" if self._ids else ""
            raise ValueError(f"the document has no sample with the id {given!r}{example}")
        self._respelled[given] = alike[0]
        return alike[0]

    @cached_property
    def _by_value(self) -> dict[Decimal | str, list[str]]:
        by_value: dict[Decimal | str, list[str]] = {}
        for name in self._numbers:
            by_value.setdefault(_value_of(name), []).append(name)
        return by_value


def _value_of(name: str) -> Decimal | str:
    """The same for `007`, `7` and `7.0`. To Python, `1_0` would be ten."""
    try:
        number = Decimal(name.replace("_", "/"))
    except InvalidOperation:
        return name.strip()
    return number if number.is_finite() else name.strip()

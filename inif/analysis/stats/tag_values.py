"""How much of a sample has a tag, as a value to compare."""

import json
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from inif.base.ranges import Mask, to_arrays
from inif.samples.sample import Sample

_CALL = re.compile(r"""tag\.(any|count|share)\((?:'([^']*)'|("(?:[^"\\]|\\.)*"))\)""")


@dataclass(frozen=True)
class TagValue:
    measure: str
    tag: str

    @classmethod
    def parse(cls, value: str) -> Self | None:
        """None if the value is of another kind."""
        if found := _CALL.fullmatch(value):
            return cls(found[1], json.loads(found[3], strict=False) if found[3] else found[2])
        if re.match(r"tag(ged|\.\w+)\(", value):
            raise ValueError(f'write tag.any("name"), tag.count("name") or tag.share("name"), not {value}')
        return None

    def of(self, sample: Sample, chosen: Mask) -> float:
        """Only the chosen tokens count, of which there must be some."""
        starts, ends = to_arrays(sample.annotation_ranges(self.tag, expanded=True))
        before = np.append(0, np.cumsum(chosen))
        sizes = before.take(ends, mode="clip") - before.take(starts, mode="clip")
        if self.measure == "share":
            return float(sizes.sum() / before[-1])
        return float(sizes.any() if self.measure == "any" else np.count_nonzero(sizes))

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from inif.search.bounds import after

RANGES = list(combinations_with_replacement([-math.inf, -3.0, -0.5, 0.0, 0.5, 2.0, math.inf], 2))
POINTS = [-50.0, -3.0, -2.0, -1.0, -0.5, -0.01, 0.0, 0.01, 0.5, 1.0, 2.0, 50.0]
OPERATIONS = [np.add, np.subtract, np.multiply, np.divide, np.floor_divide, np.mod, np.power]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_result_lies_outside_the_range_of_its_operation(operation):
    for ranges in product(RANGES, RANGES):
        low, high = after(operation, list(ranges))
        left, right = ([it for it in POINTS if least <= it <= most] for least, most in ranges)
        with np.errstate(all="ignore"):
            results = operation.outer(np.array(left), np.array(right))
        assert all(low <= result <= high for result in results[np.isfinite(results)]), ranges

"""Bounds on input, set far above real traces so that a damaged or hostile file is refused quickly."""

MAX_NESTING = 100
"""Levels of lists and dicts in one value."""

MAX_TEXT_NESTING = 32
"""Levels of `Text.children`."""

INFLATION_ALLOWANCE = 512 * 2**20
MAX_INFLATION_RATIO = 400
"""A compressed file may inflate to this many times its size, plus the allowance."""

MAX_SAMPLE_TOKENS = 100_000_000
"""Expanded length of one sample."""

MAX_DOCUMENT_TOKENS = 2_000_000_000
"""Expanded length of all samples together."""

MAX_EXPRESSION_CHARS = 10_000
"""Length of a `where` expression."""

MAX_PATTERN_REPEATS = 1_000_000
"""Size of a pattern once its counted repeats, such as `(a{1000}){1000}`, are written out."""


def check_inflated_size(inflated: int, compressed: int) -> None:
    if inflated > INFLATION_ALLOWANCE + MAX_INFLATION_RATIO * compressed:
        raise ValueError(
            f"its {compressed:,} bytes inflate past the limit of {MAX_INFLATION_RATIO} times that "
            f"plus {INFLATION_ALLOWANCE // 2**20} MiB; deduplicate such repetitive data, or use .json"
        )

"""The command line that every benchmark shares."""

import argparse
import random
from collections.abc import Iterable


def parser_for(
    description: str | None, inputs: Iterable[str] = (), repeats: int = 3
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if names := list(inputs):
        parser.add_argument("inputs", nargs="*", default=names, help=", ".join(map(repr, names)))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    if repeats:
        parser.add_argument("--repeats", type=int, default=repeats)
    return parser

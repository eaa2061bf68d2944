"""Finding the runs of tokens that every sample has."""

from inif.dedup.plan import codes_of, plan
from inif.dedup.stretches import Foldable

__all__ = ["Foldable", "codes_of", "plan"]

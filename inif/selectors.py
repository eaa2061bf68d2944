"""What selecting and searching return, under the path that the INIF specification gives."""

from inif.samples.hits import Hits, TokenSelection

__all__ = ["Hits", "TokenSelection"]

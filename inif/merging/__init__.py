"""Joining copies of one document that several people have labelled."""

from inif.merging.documents import merge

__all__ = ["merge"]

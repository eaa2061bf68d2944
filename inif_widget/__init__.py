"""See, search and tag tokens in a notebook. Every edit lands on your own Python objects."""

from inif_widget.explorer import Explorer

__all__ = ["Explorer"]

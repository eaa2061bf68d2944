"""A sample as the search and the taggers see it, which `Sample` in turn offers as its own verbs."""

from inif.samples.extras import WithExtras
from inif.samples.fields import as_sample_id
from inif.samples.refs import Sequences

__all__ = ["Sequences", "Trace", "as_sample_id"]


class Trace(WithExtras):
    """Tokens with their refs, tags, spans and extras."""

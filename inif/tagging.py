"""The types that the tag verbs take, under the path that the INIF specification gives."""

from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.search.patterns import TextTagMode

__all__ = ["PredicateTag", "RegexTag", "TextTagMode", "TokenPredicate"]

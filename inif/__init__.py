"""Tokenized LLM traces in INIF: load them, search them, tag them and save them."""

from inif.base.codebook import Code, Codebook
from inif.examples import example
from inif.io import DocumentInfo, iter_samples, read_info, read_samples
from inif.io.spans.report import ImportReport, SpanImportError
from inif.io.streaming import IndexedInifWriter
from inif.merging import merge
from inif.models import (
    InifDocument,
    Metadata,
    ModelInfo,
    Sample,
    SampleScore,
    Sequence,
    SourceEval,
    Span,
    Text,
    TokenAnnotation,
    TokenExtras,
    TokenOrSeqRef,
)
from inif.samples.hits import Hits, TokenSelection
from inif.samples.tagging import PredicateTag, RegexTag, TokenPredicate
from inif.schema import get_schema, validate, write_schema
from inif.search.errors import QueryError
from inif.search.patterns import TextTagMode

__all__ = [
    "Code",
    "Codebook",
    "DocumentInfo",
    "Hits",
    "ImportReport",
    "IndexedInifWriter",
    "InifDocument",
    "Metadata",
    "ModelInfo",
    "PredicateTag",
    "QueryError",
    "RegexTag",
    "Sample",
    "SampleScore",
    "Sequence",
    "SourceEval",
    "Span",
    "SpanImportError",
    "Text",
    "TextTagMode",
    "TokenAnnotation",
    "TokenExtras",
    "TokenOrSeqRef",
    "TokenPredicate",
    "TokenSelection",
    "example",
    "get_schema",
    "iter_samples",
    "merge",
    "read_info",
    "read_samples",
    "validate",
    "write_schema",
]

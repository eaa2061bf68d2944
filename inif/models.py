"""The models of the format, gathered from the modules that define them."""

from inif.base.records import (
    Metadata,
    ModelInfo,
    SampleScore,
    SourceEval,
    Span,
    Text,
    TokenAnnotation,
    TokenExtras,
)
from inif.document import InifDocument
from inif.samples.sample import Sample
from inif.tokens.sequence import Sequence
from inif.tokens.token import TokenOrSeqRef

__all__ = [
    "InifDocument",
    "Metadata",
    "ModelInfo",
    "Sample",
    "SampleScore",
    "Sequence",
    "SourceEval",
    "Span",
    "Text",
    "TokenAnnotation",
    "TokenExtras",
    "TokenOrSeqRef",
]

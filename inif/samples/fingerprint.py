"""A short name for a sample's tokens, by which labels made elsewhere know that they fit."""

import hashlib

from inif.base.values import dumps
from inif.samples.trace import Trace
from inif.tokens.table import TABLE


def fingerprint(sample: Trace) -> str:
    """A hash of the expanded tokens' strings and ids. Files hold it, so it may never change."""
    codes = sample.expanded_columns(extras=False).codes
    return hashlib.sha256(dumps([TABLE.strings(codes), TABLE.ids(codes).tolist()])).hexdigest()[:16]

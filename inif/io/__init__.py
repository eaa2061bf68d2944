"""INIF on disk: JSON, zstd-compressed JSON and the indexed archive."""

from inif.io.layout import DocumentInfo
from inif.io.sample_reading import iter_samples, read_info, read_samples

__all__ = ["DocumentInfo", "iter_samples", "read_info", "read_samples"]

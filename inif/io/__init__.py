"""INIF on disk: JSON, zstd-compressed JSON and the indexed archive."""

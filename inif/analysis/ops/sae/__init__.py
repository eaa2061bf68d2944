"""Sparse autoencoders: plain weights, modules, and what SAELens saves."""

from inif.analysis.ops.sae.op import SaeLatents

__all__ = ["SaeLatents"]

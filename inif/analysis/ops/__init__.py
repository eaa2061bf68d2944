"""Ops, which declare and compute the columns of a store. Their public names are those of `inif.analysis`."""

"""Lenses that map a layer's output before it is read out: the tuned lens and the Jacobian lens."""

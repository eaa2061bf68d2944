"""Labelling studies: how well authors agree, and which units to label next."""

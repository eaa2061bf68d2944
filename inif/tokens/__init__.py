"""Token storage: packed columns that behave as a list of tokens."""

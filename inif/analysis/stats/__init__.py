"""Tables and comparisons of values on tokens."""

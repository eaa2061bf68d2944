"""What a lens holds, and the values that are read from it."""

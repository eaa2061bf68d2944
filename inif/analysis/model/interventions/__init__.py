"""Changes to a model's states: as data, as the positions that they reach, and as hooks in a pass."""

"""Which parts of a model carry an answer: activation patching and direct attribution."""

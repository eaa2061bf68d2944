"""The search in the find box: its query, its hits and their ticks."""

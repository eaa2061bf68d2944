"""One open document: requests, edits, undo and saving. It imports nothing of Jupyter."""

"""The file behind a document: what is not saved to it yet, and the journal that keeps that safe."""

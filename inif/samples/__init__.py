"""`Sample`, hits, and the verbs for tags, spans, roles and sequences."""

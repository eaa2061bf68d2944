"""From outside formats to documents."""

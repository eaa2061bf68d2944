"""All that passes between an editor and a page. `python -m scripts.protocol_types` makes the TypeScript."""

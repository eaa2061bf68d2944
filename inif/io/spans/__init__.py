"""Spans to and from other programs: a judge's quotes, tables, BIO columns and Label Studio."""

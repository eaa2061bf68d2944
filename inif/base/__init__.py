"""What every layer builds on: records, ranges, values, limits and errors."""

"""Running a language model over samples."""

"""The lists that are worked through by key: disputed units, and a probe's guesses."""

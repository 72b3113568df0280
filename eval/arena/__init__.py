"""Measures agents against each other: `evaluate`, `compare` and `tournament`."""

"""Judges single moves: `advise` and `review`."""

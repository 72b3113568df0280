"""Exact best responses, in a game that is small enough to walk whole."""

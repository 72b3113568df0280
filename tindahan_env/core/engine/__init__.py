"""Runs one source on numpy and on numba. It knows nothing of cards."""

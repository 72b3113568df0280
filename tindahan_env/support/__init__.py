"""Errors, validation, defaults, files and signals. Nothing here imports numba or torch."""

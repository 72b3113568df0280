"""Moves, positions and records as text. Private: import the public names from `tindahan_env`."""

"""Moves, positions, records and renderings as text or pictures. Private: see `tindahan_env`."""

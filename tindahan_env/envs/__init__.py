"""Thin adapters from `Batch` to other libraries. Private: make them as `tindahan_env` describes."""

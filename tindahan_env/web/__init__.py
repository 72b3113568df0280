"""A person at a table of agents. Private: only `tindahan play` and `tindahan serve` are public.

`sitting`, `frames` and `opponents` serve both. Only `app` needs Flask.
"""

"""Runs tasks in worker processes or on a Ray cluster, for both measuring and training."""

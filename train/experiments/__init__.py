"""Settings times seeds: many runs, measured alike and compared."""

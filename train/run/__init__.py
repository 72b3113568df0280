"""What surrounds any trainer: the run's folder, checkpoints and evaluations."""

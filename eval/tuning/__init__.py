"""Find a bot's best settings."""

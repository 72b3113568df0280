"""The built-in bots. A released version of a bot plays the same for good: improve one as a new version."""

"""Named questions about the games, answered by play."""

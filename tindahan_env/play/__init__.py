"""A person's game against agents, which the terminal and the browser share."""

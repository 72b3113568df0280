"""Networks, their files, and the agents that play them. Every module here imports torch."""

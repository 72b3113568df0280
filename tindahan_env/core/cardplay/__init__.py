"""What trick-taking games share: cards, tricks, the state of a deal and the common parts of an observation."""

"""The `search` agent, which improves on a network by playing moves out in sampled worlds."""

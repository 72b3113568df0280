"""Everything that picks moves."""

from tindahan_env.agents.loading import load
from tindahan_env.agents.protocols import Agent, from_policy, from_sb3, playout, restrict

__all__ = ["Agent", "from_policy", "from_sb3", "load", "playout", "restrict"]

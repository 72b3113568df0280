"""Everything that picks moves."""

from tindahan_env.agents._agent import Agent, from_policy, from_sb3, playout, restrict
from tindahan_env.agents._load import load

__all__ = ["Agent", "from_policy", "from_sb3", "load", "playout", "restrict"]

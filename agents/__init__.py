"""Everything that picks moves."""

from tindahan_env.agents.adapters import from_policy, restrict
from tindahan_env.agents.loading import load
from tindahan_env.agents.neural.sb3_agent import from_sb3
from tindahan_env.agents.protocols import Agent
from tindahan_env.agents.seating import playout

__all__ = ["Agent", "from_policy", "from_sb3", "load", "playout", "restrict"]

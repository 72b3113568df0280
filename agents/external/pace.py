"""What size of task suits some agents. A network wants large batches, and a search small tasks that workers can share.

It goes by what an agent is, never by a measured time, since the size of a batch changes a network's rounding.
"""

import inspect
import sys
from collections.abc import Collection
from typing import Literal, TypeAlias

from tindahan_env.agents.protocols import Agent, NeuralAgent, Paced

Pace: TypeAlias = Literal["slow", "network", "quick", "unknown"]
_NETWORK_CLASSES = (("torch.nn", "Module"), ("onnxruntime", "InferenceSession"))


def _members(holder: object) -> list[object]:
    return list(getattr(holder, "__dict__", {}).values())


def _is_ours(agent: object) -> bool:
    return type(agent).__module__.startswith("tindahan_env.")


def _surroundings(agent: object) -> list[object]:
    """The methods of a user's class, and what its module holds."""
    return [] if _is_ours(agent) else _members(type(agent)) + _members(sys.modules.get(type(agent).__module__))


def _is_slow(agent: object, depth: int = 3) -> bool:
    """One that says so, a class that samples worlds, or a wrapper around either."""
    if isinstance(agent, Paced):
        return agent.is_slow
    if any(inspect.isfunction(one) and "sample_worlds" in one.__code__.co_names for one in _members(type(agent))):
        return True
    return depth > 0 and any(_is_slow(part, depth - 1) for part in _members(agent) if isinstance(part, Agent))


def pace_of(agent: Agent, is_named_class: bool) -> Pace:
    if _is_slow(agent):
        return "slow"
    loaded = [getattr(sys.modules[module], name) for module, name in _NETWORK_CLASSES if module in sys.modules]
    if any(isinstance(part, (NeuralAgent, *loaded)) for part in (agent, *_members(agent), *_surroundings(agent))):
        return "network"
    return "unknown" if is_named_class and not _is_ours(agent) and not isinstance(agent, Paced) else "quick"


def wants_large_batches(paces: Collection[Pace]) -> bool:
    """A user's class may be slow, so it gets small tasks unless a network is at the table."""
    return "slow" not in paces and ("unknown" not in paces or "network" in paces)

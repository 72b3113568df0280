"""A network as the judge of moves, and the opponents that it is told of."""

import re
import warnings
from collections.abc import Sequence

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.agents.protocols import Agent, NeuralAgent, name_of
from tindahan_env.support.errors import InputError

Opponents = AgentLike | Entrant | Sequence[AgentLike | Entrant] | None


def seated(judge: AgentLike | Entrant, opponents: Opponents) -> list[AgentLike | Entrant]:
    return [judge, *(opponents if isinstance(opponents, list | tuple) else [] if opponents is None else [opponents])]


def checked_judge(agent: Agent) -> NeuralAgent:
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"The judge must be a network, and {name_of(agent)} is not. Name a model or a run folder.")
    if setting := re.search(r":(level|temperature)=", agent.name):
        warnings.warn(f"A judge always plays its likeliest move, so its {setting[1]} has no effect.", stacklevel=3)
    return agent

"""From an agent's name to the agent."""

import os
from pathlib import Path

from tindahan_env.agents.built_in import make_built_in
from tindahan_env.agents.names import AgentName, BuiltInName, ClassName, ProgramName, parse_name
from tindahan_env.agents.programs import Clocks, Program
from tindahan_env.agents.protocols import Agent, NeuralAgent, checked_agent
from tindahan_env.agents.user_code import class_maker, make_agent
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError
from tindahan_env.support.validation import whole_number


def load(
    name: str | os.PathLike[str],
    seed: int = 0,
    *,
    trust_pickle: bool = False,
    move_timeout: float = defaults.MOVE_TIMEOUT,
    startup_timeout: float = defaults.STARTUP_TIMEOUT,
) -> Agent:
    """The agent with this name: a built-in, `exec:COMMAND`, a model or run folder, `module:Class` or `file.py:Class`.

    `trust_pickle` allows a Stable-Baselines3 `.zip`, whose loading can run any code. The timeouts are for `exec:`.
    """
    seed, clocks = whole_number("seed", seed, 0), Clocks(move_timeout, startup_timeout)
    return load_parsed(parse_name(name), seed, trust_pickle, clocks)


def load_parsed(name: AgentName, seed: int, trust_pickle: bool, clocks: Clocks) -> Agent:
    if isinstance(name, BuiltInName):
        return make_built_in(name.agent, name.version, name.settings, seed)
    if isinstance(name, ProgramName):
        return Program(name.command, clocks)
    if isinstance(name, ClassName):
        return make_agent(class_maker(name, seed))
    return _load_file(name.path, trust_pickle)


def _load_file(path: Path, trust_pickle: bool) -> Agent:
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is a Python file. Name the class in it too, as in {path}:MyBot.")
    from tindahan_env.agents.neural.agent import NetworkAgent  # these load torch
    from tindahan_env.agents.neural.model_files import model_file
    from tindahan_env.agents.neural.sb3_files import load_sb3_file

    if path.suffix.lower() == ".zip":
        return load_sb3_file(path, trust_pickle)
    return NetworkAgent.from_file(model_file(path), str(path))


def load_neural_agent(name: str) -> NeuralAgent:
    agent = load(name)
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"{name} is not one of our networks. Name a model, a run folder or pretrained.")
    return agent


def as_agent(agent: object, seed: int, trust_pickle: bool = False) -> Agent:
    """A live agent as it is; a name, loaded."""
    if isinstance(agent, str | os.PathLike):
        return load(agent, seed, trust_pickle=trust_pickle)
    return checked_agent(agent)

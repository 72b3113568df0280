"""From an agent's name to the agent."""

import os
from pathlib import Path

from tindahan_env.agents.built_in import make_built_in
from tindahan_env.agents.child_process import Clocks
from tindahan_env.agents.names import AgentName, BuiltInName, ClassName, PathName, ProgramName, parse_name
from tindahan_env.agents.programs import Program
from tindahan_env.agents.protocols import Agent, NeuralAgent, checked_agent
from tindahan_env.agents.user_code import maker_of
from tindahan_env.core.engine.rng import stream
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name
from tindahan_env.support.trust import trusting_code
from tindahan_env.support.validation import flag, whole_number


def load(
    name: str | os.PathLike[str],
    seed: int = 0,
    *,
    trust_pickle: bool = False,
    trust_code: bool = False,
    move_timeout: float = defaults.MOVE_TIMEOUT,
    startup_timeout: float = defaults.STARTUP_TIMEOUT,
) -> Agent:
    """The agent with this name: a built-in, `exec:COMMAND`, a model or run folder, `module:Name` or `file.py:Name`.

    `trust_pickle` allows a Stable-Baselines3 `.zip`, whose loading can run any code, and `trust_code` a model that
    imports its network's class. The timeouts are for `exec:`.
    """
    seed, clocks = whole_number("seed", seed, 0), Clocks(move_timeout, startup_timeout)
    with trusting_code(flag("trust_code", trust_code)):
        return load_parsed(parse_name(name), seed, trust_pickle, clocks)


def load_parsed(name: AgentName, seed: int, trust_pickle: bool, clocks: Clocks, log: Path | None = None) -> Agent:
    if isinstance(name, BuiltInName):
        return make_built_in(name.agent, name.version, name.settings, seed)
    if isinstance(name, ProgramName):
        return Program(name.command, clocks, log)
    if isinstance(name, ClassName):
        return maker_of(name, seed)()
    return _load_file(name, seed, trust_pickle)


def _load_file(name: PathName, seed: int, trust_pickle: bool) -> Agent:
    path, settings = name.path, by_plain_name(name.settings.items(), "setting")
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is a Python file. Name the class or function in it too, as in {path}:choose.")
    from tindahan_env.agents.neural.agent import NetworkAgent, checked_temperature  # these load torch
    from tindahan_env.agents.neural.model_files import model_file
    from tindahan_env.agents.neural.sb3_files import load_sb3_file

    known = ["vec_normalize"] if _is_sb3_file(name) else ["temperature"]
    for key in settings.keys() - known:
        raise InputError(f"{path} has no setting {brief(key)}. Its settings: {', '.join(known)}.")
    if _is_sb3_file(name):
        return load_sb3_file(path, trust_pickle, settings.get("vec_normalize"))
    temperature = checked_temperature(settings.get("temperature", 0))
    label = f"{path}:temperature={temperature:g}" if temperature else str(path)
    return NetworkAgent.from_file(model_file(path), label, temperature, stream(seed, "model"))


def _is_sb3_file(name: AgentName) -> bool:
    return isinstance(name, PathName) and name.path.suffix.lower() == ".zip"


def load_neural_agent(name: str) -> NeuralAgent:
    agent = None if _is_sb3_file(parse_name(name)) else load(name)  # no trust would make it one of ours
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"{name} is not one of our networks. Name a model, a run folder or pretrained.")
    return agent


def as_agent(agent: object, seed: int, trust_pickle: bool = False) -> Agent:
    """A live agent as it is; a name, loaded."""
    if isinstance(agent, str | os.PathLike):
        return load(agent, seed, trust_pickle=trust_pickle)
    return checked_agent(agent)

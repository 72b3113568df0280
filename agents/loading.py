"""From an agent's name to the agent."""

import inspect
import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from tindahan_env.agents.bots.montecarlo import MonteCarlo
from tindahan_env.agents.bots.rule_bots import Greedy, Heuristic, Random
from tindahan_env.agents.external.child_process import Clocks
from tindahan_env.agents.external.choosers import checked_agent
from tindahan_env.agents.external.programs import Program
from tindahan_env.agents.external.user_code import maker_of
from tindahan_env.agents.names import AgentName, BuiltInName, ClassName, PathName, ProgramName, parse_name
from tindahan_env.agents.protocols import Agent, NeuralAgent, name_of
from tindahan_env.core.engine.rng import stream
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.extras import require_networks
from tindahan_env.support.reading import by_plain_name
from tindahan_env.support.trust import trusting
from tindahan_env.support.validation import whole_number


def _pretrained(version: int, seed: int, level: int = 5, temperature: float = 0) -> Agent:
    require_networks()
    from tindahan_env.agents.neural.pretrained import Pretrained

    return Pretrained(version, seed, level, temperature)


def _search(
    seed: int,
    worlds: int | None = None,
    model: str = "pretrained-v5",
    goal: str | None = None,
    opponents: str | None = None,
) -> Agent:
    require_networks()
    from tindahan_env.agents.search.agent import Search

    guide, told = load_neural_agent(str(model)), [] if opponents is None else [load(str(opponents), seed)]
    named = {"worlds": worlds, "model": None if guide.name == "pretrained-v5" else guide.name, "goal": goal}
    named["opponents"] = name_of(told[0]) if told and isinstance(parse_name(str(opponents)), BuiltInName) else opponents
    name = "search-v6:" + ",".join(f"{key}={value}" for key, value in named.items() if value is not None)
    return Search(name.removesuffix(":"), seed, worlds, guide, goal, *told)


# Each takes the seed, and then the agent's settings.
BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random-v1": Random,
    "greedy-v1": Greedy,
    "heuristic-v1": Heuristic,
    "montecarlo-v1": MonteCarlo,
    "pretrained-v4": partial(_pretrained, 4),
    "pretrained-v5": partial(_pretrained, 5),
    "search-v6": _search,
}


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
    with trusting(trust_code, trust_pickle):
        return load_parsed(parse_name(name), seed, clocks)


def load_parsed(name: AgentName, seed: int, clocks: Clocks, log: Path | None = None) -> Agent:
    if isinstance(name, BuiltInName):
        return _load_built_in(name, seed)
    if isinstance(name, ProgramName):
        return Program(name.command, clocks, log)
    if isinstance(name, ClassName):
        return maker_of(name, seed)()
    return _load_file(name, seed)


def _check_settings(owner: object, settings: Collection[str], known: list[str]) -> None:
    if unknown := [key for key in settings if key not in known]:
        raise InputError(f"{owner} has no setting {brief(unknown[0])}. Its settings: {', '.join(known) or 'none'}.")


def _load_built_in(name: BuiltInName, seed: int) -> Agent:
    if name.successor:
        raise InputError(f"{name.versioned} is retired. Its successor is {name.successor}: name that instead.")
    if name.versioned not in BUILT_IN:
        versions = [known for known in BUILT_IN if known.startswith(f"{name.agent}-")]
        raise InputError(f"There is no {name.versioned}. The newest is {versions[-1]}.")
    make = BUILT_IN[name.versioned]
    _check_settings(name.agent, name.settings, list(inspect.signature(make).parameters)[1:])
    return make(seed, **name.settings)


def _load_file(name: PathName, seed: int) -> Agent:
    path, settings = name.path, by_plain_name(name.settings.items(), "setting")
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is a Python file. Name the class or function in it too, as in {path}:choose.")
    require_networks()
    from tindahan_env.agents.neural.agent import NetworkAgent, checked_temperature
    from tindahan_env.agents.neural.model_files import model_file
    from tindahan_env.agents.neural.sb3_files import load_sb3_file

    _check_settings(path, settings, ["vec_normalize"] if _is_sb3_file(name) else ["temperature"])
    if _is_sb3_file(name):
        return load_sb3_file(path, settings.get("vec_normalize"))
    temperature = checked_temperature(settings.get("temperature", 0))
    label = f"{path}:temperature={temperature:g}" if temperature else str(path)
    return NetworkAgent.from_file(model_file(path), label, temperature, stream(seed, "model"))


def _is_sb3_file(name: AgentName) -> bool:
    return isinstance(name, PathName) and name.path.suffix.lower() == ".zip"


def load_neural_agent(name: str) -> NeuralAgent:
    """A user's bot or `.zip` is never one of ours, so it is refused before any of its code runs."""
    parsed = parse_name(name)
    agent = load(name) if isinstance(parsed, BuiltInName | PathName) and not _is_sb3_file(parsed) else None
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"{name} is not one of our networks. Name a model, a run folder or pretrained.")
    return agent


def as_agent(agent: object, seed: int) -> Agent:
    """A live agent as it is; a name, loaded."""
    return load(agent, seed) if isinstance(agent, str | os.PathLike) else checked_agent(agent)

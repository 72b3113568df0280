"""From an agent's name to the agent. One spelling serves Python and the command line."""

import os
import re
from pathlib import Path
from typing import Any

from tindahan_env.agents.built_in import BUILT_IN, make_built_in
from tindahan_env.agents.names import USERS_CLASS, VERSIONED, kind_of, name_parts, path_exists
from tindahan_env.agents.programs import Clocks, Program
from tindahan_env.agents.protocols import Agent, checked_agent
from tindahan_env.agents.user_code import class_maker, import_source, make_agent
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.validation import whole_number


def load(
    name: str | os.PathLike[str],
    seed: int = 0,
    *,
    trust_pickle: bool = False,
    move_timeout: float = Clocks.move,
    startup_timeout: float = Clocks.startup,
) -> Agent:
    """The agent with this name: a built-in, `exec:COMMAND`, a model or run folder, `module:Class` or `file.py:Class`.

    `trust_pickle` allows a Stable-Baselines3 `.zip`, whose loading can run any code. The timeouts are for `exec:`.
    """
    seed, clocks = whole_number("seed", seed, 0), Clocks(move_timeout, startup_timeout)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {brief(name)}.")
    text = os.fspath(name)
    kind = kind_of(text) if isinstance(name, str) else "path" if path_exists(text) else None
    if kind == "built-in":
        return make_built_in(name_parts(VERSIONED, text), seed)
    if kind == "program":
        return Program(text.removeprefix("exec:"), clocks)
    if kind == "path":
        from tindahan_env.agents.neural.sb3_files import load_model

        return load_model(Path(text), trust_pickle)
    if kind == "class":
        return make_agent(class_maker(text, seed))
    if not isinstance(name, str) or re.search(r"[/\\]|\.(safetensors|zip|py)$", text):
        raise InputError(f"There is no model or run folder at {brief(text, 200)}. Check the path.")
    raise InputError(
        f"Unknown agent {brief(text)}. Choose from {', '.join(BUILT_IN)}; or give the path of a model or run folder, "
        "your own class as file.py:Name or module:Name, or a program as exec:COMMAND."
    )


def files_of(name: str, agent: Agent) -> list[Path]:
    """The files that say how a loaded agent plays: its weights, its source, or those named in its command."""
    if isinstance(agent, Program):
        return [Path(argument) for argument in agent.arguments if path_exists(argument) and Path(argument).is_file()]
    if kind_of(name) == "class":
        source = getattr(import_source(name_parts(USERS_CLASS, name)["source"]), "__file__", None)
        return [Path(source)] if source else []
    if kind_of(name) == "path" and Path(name).is_file():
        return [Path(name)]
    return list(getattr(agent, "files", []))


def load_network_agent(name: str) -> Any:
    """An agent that is one of our networks, and so has `network_for(setup)`."""
    agent = load(name)
    if not hasattr(agent, "network_for"):
        raise InputError(f"{name} is not one of our networks. Name a model, a run folder or pretrained.")
    return agent


def as_agent(agent: object, seed: int, trust_pickle: bool = False) -> Agent:
    """A live agent as it is; a name, loaded."""
    if isinstance(agent, str | os.PathLike):
        return load(agent, seed, trust_pickle=trust_pickle)
    return checked_agent(agent)

"""The built-in agents, by name and version."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from tindahan_env.agents.bots.montecarlo import MonteCarlo
from tindahan_env.agents.bots.rule_bots import Greedy, Heuristic, Random
from tindahan_env.agents.protocols import Agent
from tindahan_env.agents.search.versions import SEARCHES, SearchVersion
from tindahan_env.support.errors import InputError, brief


def _pretrained(version: int) -> Callable[..., Agent]:
    def make(seed: int, level: int = 5, temperature: float = 0) -> Agent:
        from tindahan_env.agents.neural.pretrained import Pretrained  # it loads torch

        return Pretrained(version, seed, level, temperature)

    return make


def _search(version: SearchVersion) -> Callable[..., Agent]:
    def make(seed: int, worlds: int = version.worlds, model: str = version.model, goal: str | None = None) -> Agent:
        from tindahan_env.agents.loading import load_neural_agent  # that module imports this one
        from tindahan_env.agents.search.agent import Search  # it loads torch

        return Search(version, seed, worlds, load_neural_agent(str(model)), goal)

    def make_for_points(seed: int, worlds: int = version.worlds, model: str = version.model) -> Agent:
        return make(seed, worlds, model)

    return make if version.has_goal else make_for_points


# Each name's versions, oldest first. A version, once released, is never changed or removed.
BUILT_IN: dict[str, list[Callable[..., Agent]]] = {
    "random": [Random],
    "greedy": [Greedy],
    "heuristic": [Heuristic],
    "montecarlo": [MonteCarlo],
    "pretrained": [_pretrained(version) for version in range(1, 5)],
    "search": [_search(version) for version in SEARCHES],
}


def make_built_in(name: str, version: int | None, settings: Mapping[str, Any], seed: int) -> Agent:
    """Without a version, it is the newest."""
    versions = BUILT_IN[name]
    version = len(versions) if version is None else version
    if not 1 <= version <= len(versions):
        raise InputError(f"There is no {name}-v{version}. The newest is {name}-v{len(versions)}.")
    make = versions[version - 1]
    known = [key for key in inspect.signature(make).parameters if key != "seed"]
    for key in settings.keys() - known:
        raise InputError(f"{name} has no setting {brief(key)}. Its settings: {', '.join(known) or 'none'}.")
    return make(seed, **settings)

"""An experiment's design: its seeds, and each arm's settings."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from tindahan_env.agents.names import stored_name
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, read_file_path
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import whole_number
from tindahan_env.train.resolving import resolve
from tindahan_env.train.run.folder import with_agents
from tindahan_env.train.settings import MOST_SEED, Settings, read_settings
from tindahan_env.version import __version__

DEFAULT_SEEDS = 3
# How the runs are measured, which is the same for all of them.
SHARED = ("steps", "evals", "eval_against", "eval_deals", "metric", "game", "players", "rules", "match")
_RETUNED = ("learning_rate", "entropy", "gae_lambda", "weight_decay", "learn_share")  # defaults that differ by release
_ARM_NAME = re.compile(r"\w([\w .,+=-]{0,58}\w)?")  # it names a folder too


@contextmanager
def naming_arm(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the arm {name}: {error}") from error


def _seeds(given: object) -> list[int]:
    if not isinstance(given, list | tuple | range | np.ndarray):
        return list(range(whole_number("seeds, unless it is a list,", given, 1, limits.EXPERIMENT_RUNS)))
    seeds = [whole_number("Each of seeds", seed, 0, MOST_SEED) for seed in given[: limits.EXPERIMENT_RUNS + 1]]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be a list of different numbers, such as [0, 1, 2], not {brief(given)}.")
    return seeds


def _with_grid(arms: object, grid: object) -> object:
    """Each arm with every combination of the grid's values."""
    if grid is None or not isinstance(arms := {"": {}} if arms is None else arms, Mapping):
        return arms
    if not isinstance(grid, Mapping) or not all(isinstance(one, list | tuple) and one for one in grid.values()):
        raise InputError(f"grid must give a list for each setting, as in width = [64, 128], not {brief(grid)}.")
    if math.prod(map(len, grid.values())) > limits.EXPERIMENT_RUNS:
        raise InputError(f"An experiment may have up to {limits.EXPERIMENT_RUNS:,} runs. Give a smaller grid.")
    crossed = {}
    for (arm, own), *values in product(arms.items(), *grid.values()):
        cell = dict(zip(grid, values, strict=True))
        words = (f"{key}={getattr(value, '__name__', value)}" for key, value in cell.items())
        name = re.sub(r"[^\w .,+=-]+", "_", ",".join(filter(None, [arm, *words])))[-60:].strip(" .,+=-")
        if name in crossed or not isinstance(own, Mapping) or own.keys() & cell.keys():
            raise InputError(f"The arm {name} is set twice. Give each value once, in the grid or in the arms.")
        crossed[name] = {**own, **cell}
    return crossed


def _as_stored(settings: Mapping[str, Any], source: object) -> dict[str, Any]:
    """The file of an experiment that is resumed may name what has been retired since it began."""
    kept = {key: value for key, value in by_plain_name(settings.items(), "setting").items() if key != "revive"}
    return with_agents(kept, lambda name: stored_name(name, source, [name]))


def _check_names(arms: object) -> Mapping[str, Any]:
    if not isinstance(arms, Mapping) or not arms:
        raise InputError("An experiment needs arms. Add a table such as [arms.usual] for each, with its settings.")
    for name, arm in arms.items():
        if not isinstance(name, str) or not _ARM_NAME.fullmatch(name):
            raise InputError(f"{brief(name)} cannot name an arm's folder. Use up to 60 letters, digits, - and _.")
        if not isinstance(arm, Mapping):
            raise InputError(f"The arm {name} must be a table of settings, as under [arms.{name}], not {brief(arm)}.")
    if len({name.casefold() for name in arms}) < len(arms):
        raise InputError("Two arms differ only in letter case, and some disks would give them one folder. Rename one.")
    return arms


def _settings(shared: Mapping[str, Any], own: Mapping[str, Any], earlier: Mapping[str, Any]) -> Settings:
    if "seed" in (given := {*shared, *by_plain_name(own.items(), "setting")}):
        raise InputError("seed is set for each run. List them all at the top, as in seeds = [0, 1, 2].")
    kept = {key: earlier[key] for key in _RETUNED if key in earlier and key not in given}
    return replace(resolve({"threads": 1}, shared, own, {"comparable": True}), **kept)


@dataclass(frozen=True)
class Design:
    seeds: list[int]
    arms: dict[str, Settings]  # the others are compared with the first

    @classmethod
    def read(cls, source: PathLike | Mapping[str, Any], stored: Document | None = None) -> Self:
        """`stored` is from the folder of an experiment that is resumed. It keeps the defaults that it began with."""
        earlier = stored["settings"] if stored and stored["package"] != __version__ else {}
        if isinstance(source, Mapping):
            shared = by_plain_name(source.items(), "setting")
        else:
            shared = read_settings(read_file_path("An experiment's file", source))
        seeds = _seeds(shared.pop("seeds", DEFAULT_SEEDS))
        given = _check_names(_with_grid(shared.pop("arms", None), shared.pop("grid", None)))
        if stored:
            shared, given = (
                _as_stored(shared, "The experiment"),
                {n: _as_stored(given[n], f"The arm {n}") for n in given},
            )
        if len(seeds) * len(given) > limits.EXPERIMENT_RUNS:
            raise InputError(f"An experiment may have up to {limits.EXPERIMENT_RUNS:,} runs. Give fewer seeds or arms.")
        arms = {}
        for name, own in given.items():
            with naming_arm(name):
                arms[name] = _settings(shared, own, earlier.get(name, {}))
                first = next(iter(arms.values()))
                for key in (key for key in SHARED if getattr(arms[name], key) != getattr(first, key)):
                    raise InputError(f"{key} differs from the first arm's. All are measured alike: set it at the top.")
        return cls(seeds, arms)

    @property
    def first(self) -> Settings:
        return next(iter(self.arms.values()))

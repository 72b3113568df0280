"""From an agent's name to the agent. One spelling serves Python and the command line."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from tindahan_env.agents.bots.montecarlo import MonteCarlo
from tindahan_env.agents.bots.rule_bots import Greedy, Heuristic, Random
from tindahan_env.agents.programs import Clocks, Program
from tindahan_env.agents.protocols import Agent, checked_agent
from tindahan_env.agents.search.versions import SEARCHES, Edition
from tindahan_env.support.validation import InputError, brief, whole_number


def _pretrained(version: int) -> Callable[..., Agent]:
    def make(seed: int, level: int = 5) -> Agent:
        from tindahan_env.agents.neural.pretrained import Pretrained  # it loads torch

        return Pretrained(version, seed, level)

    return make


def _search(edition: Edition) -> Callable[..., Agent]:
    def make(seed: int, worlds: int = edition.worlds, model: str = edition.model) -> Agent:
        from tindahan_env.agents.search.agent import Search  # it loads torch

        return Search(edition, seed, worlds, load_network_agent(str(model)))

    return make


# Each name's versions, oldest first. A version, once released, is never changed or removed.
BUILT_IN: dict[str, list[Callable[..., Agent]]] = {
    "random": [Random],
    "greedy": [Greedy],
    "heuristic": [Heuristic],
    "montecarlo": [MonteCarlo],
    "pretrained": [_pretrained(1), _pretrained(2), _pretrained(3)],
    "search": [_search(edition) for edition in SEARCHES],
}
_VERSIONED = re.compile(r"(?P<name>[a-z]+)(?:-v(?P<version>\d+))?(?::(?P<settings>.*))?")
_USERS = re.compile(r"(?P<source>.+?\.py|[\w.]+):(?P<name>[^\W\d]\w*)(?::(?P<settings>.*))?")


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
    kind = kind_of(text) if isinstance(name, str) else "path" if _exists(text) else None
    if kind == "built-in":
        return _built_in(_parts(_VERSIONED, text), seed)
    if kind == "program":
        return Program(text.removeprefix("exec:"), clocks)
    if kind == "path":
        from tindahan_env.agents.neural.model_files import load_model

        return load_model(Path(text), trust_pickle)
    if kind == "class":
        return _made(_class_maker(text, seed))
    if not isinstance(name, str) or re.search(r"[/\\]|\.(safetensors|zip|py)$", text):
        raise InputError(f"There is no model or run folder at {brief(text, 200)}. Check the path.")
    raise InputError(
        f"Unknown agent {brief(text)}. Choose from {', '.join(BUILT_IN)}; or give the path of a model or run folder, "
        "your own class as file.py:Name or module:Name, or a program as exec:COMMAND."
    )


def _exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110 (Path takes "" for ".", and raises on overlong names)


def _parts(pattern: re.Pattern[str], text: str) -> dict[str, str]:
    found = pattern.fullmatch(text)
    return found.groupdict("") if found else {}


def kind_of(name: str) -> str | None:
    """Which spelling a name is in, tried in order."""
    if _parts(_VERSIONED, name).get("name") in BUILT_IN:
        return "built-in"
    if name.startswith("exec:"):
        return "program"
    return "path" if _exists(name) else "class" if _USERS.fullmatch(name) else None


def names_something(name: str) -> bool:
    """Whether a name has a known spelling, and any Python file in it exists."""
    source = _parts(_USERS, name)["source"] if kind_of(name) == "class" else ""
    return _exists(source) if source.endswith(".py") else kind_of(name) is not None


def files_of(name: str, agent: Agent) -> list[Path]:
    """The files that say how a loaded agent plays: its weights, its source, or those named in its command."""
    if isinstance(agent, Program):
        return [Path(argument) for argument in agent.arguments if _exists(argument) and Path(argument).is_file()]
    if kind_of(name) == "class":
        source = getattr(_import(_parts(_USERS, name)["source"]), "__file__", None)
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


def _settings(text: str) -> dict[str, Any]:
    """`key=value,...`, where a value is JSON if it reads as such, and otherwise text."""
    settings = {}
    for item in text.split(",") if text else []:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"Cannot read the setting {brief(item)}. Write settings as key=value,key=value.")
        try:
            settings[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            settings[key] = value
    return settings


def _built_in(found: dict[str, str], seed: int) -> Agent:
    name, settings = found["name"], _settings(found["settings"])
    versions = BUILT_IN[name]
    version = int(found["version"] or len(versions))
    if not 1 <= version <= len(versions):
        raise InputError(f"There is no {name}-v{version}. The newest is {name}-v{len(versions)}.")
    make = versions[version - 1]
    known = [key for key in inspect.signature(make).parameters if key != "seed"]
    for key in settings.keys() - known:
        raise InputError(f"{name} has no setting {brief(key)}. Its settings: {', '.join(known) or 'none'}.")
    return make(seed, **settings)


def _import(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = Path(source).resolve()
    if not path.is_file():
        raise FileNotFoundError("there is no such file")
    name = f"_tindahan_bot_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for the files beside it
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _class_maker(name: str, seed: int) -> functools.partial[Any]:
    found = _parts(_USERS, name)
    source, settings = found["source"], _settings(found["settings"])
    try:
        module = _import(source)
    except InputError:  # a missing extra, which names its own fix
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {source}: {type(error).__name__}: {error}. Fix the name or the code.") from error
    make = getattr(module, found["name"], None)
    if not callable(make):
        raise InputError(f"{source} has no class {found['name']}. Name a class with an act(view) method.")
    with suppress(ValueError):  # it has no signature
        if "seed" in inspect.signature(make).parameters:
            settings.setdefault("seed", seed)
    return functools.partial(make, **settings)


def _made(maker: functools.partial[Any]) -> Agent:
    name = getattr(maker.func, "__name__", "the agent")
    try:
        agent = maker()
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot make {name}: {type(error).__name__}: {error}. Check its settings.") from error
    if not isinstance(agent, Agent):
        raise InputError(f"{name} has no act(view) method. Give it one that returns an action a row.")
    return agent


def renewer(name: str, seed: int) -> Callable[[], Agent] | None:
    """For a user's class that takes a seed, and so may keep a generator: a way to make it afresh."""
    if kind_of(name) == "class" and "seed" in (maker := _class_maker(name, seed)).keywords:
        return functools.partial(_made, maker)
    return None

"""Import a user's class, and make an agent of it."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Agent
from tindahan_env.support.errors import InputError


def import_source(source: str) -> ModuleType:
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


def class_maker(name: ClassName, seed: int) -> functools.partial[Any]:
    source, settings = name.source, name.settings
    try:
        module = import_source(source)
    except InputError:  # a missing extra, which names its own fix
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {source}: {type(error).__name__}: {error}. Fix the name or the code.") from error
    make = getattr(module, name.attribute, None)
    if not callable(make):
        raise InputError(f"{source} has no class {name.attribute}. Name a class with an act(view) method.")
    with suppress(ValueError):  # it has no signature
        if "seed" in inspect.signature(make).parameters:
            settings.setdefault("seed", seed)
    return functools.partial(make, **settings)


def make_agent(maker: functools.partial[Any]) -> Agent:
    name = getattr(maker.func, "__name__", "the agent")
    try:
        agent = maker()
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot make {name}: {type(error).__name__}: {error}. Check its settings.") from error
    if not isinstance(agent, Agent):
        raise InputError(f"{name} has no act(view) method. Give it one that returns an action a row.")
    return agent


def renewer(name: ClassName, seed: int) -> Callable[[], Agent] | None:
    """For a user's class that takes a seed, and so may keep a generator: a way to make it afresh."""
    if "seed" in (maker := class_maker(name, seed)).keywords:
        return functools.partial(make_agent, maker)
    return None


def source_files(name: ClassName) -> list[Path]:
    source = getattr(import_source(name.source), "__file__", None)
    return [Path(source)] if source else []

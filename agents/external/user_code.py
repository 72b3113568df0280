"""Import a user's class or function, and make an agent of it."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from tindahan_env.agents.external.choosers import as_chooser, takes_a_position
from tindahan_env.agents.external.neighbours import Neighbourhood, imported_files, is_installed, module_files
from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Agent
from tindahan_env.support.errors import InputError

_NEIGHBOURHOODS: dict[str, Neighbourhood] = {}  # by the name of each module that was loaded from a file


def import_source(source: str) -> ModuleType:
    """A file is run again only if it, or a neighbour that it imports, has changed."""
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = Path(source).resolve()
    if not path.is_file():
        raise FileNotFoundError("there is no such file")
    contents = b"".join(bytes(file) + file.read_bytes() for file in imported_files(path, path.parent))
    name = f"_tindahan_bot_{hashlib.sha256(contents).hexdigest()[:12]}"
    if name not in sys.modules:
        _NEIGHBOURHOODS[name] = Neighbourhood(path)
        _NEIGHBOURHOODS[name].load(name)
    return sys.modules[name]


@dataclass(frozen=True)
class Maker:
    call: functools.partial[Any]  # a class, a function that makes an agent, or a `choose` function
    surroundings: Callable[[], AbstractContextManager[None]]

    @property
    def is_seeded(self) -> bool:
        """Whether it takes a seed, and so may keep a generator."""
        return "seed" in self.call.keywords

    def __call__(self) -> Agent:
        name = getattr(self.call.func, "__name__", "the agent")
        is_chooser = inspect.isroutine(self.call.func) and takes_a_position(self.call)
        try:
            with self.surroundings():
                made = self.call if is_chooser else self.call()
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot make {name}: {type(error).__name__}: {error}. Check its settings.") from error
        if isinstance(made, Agent):
            return made
        if chooser := as_chooser(made):
            return chooser
        raise InputError(f"{name} has no act(view) method and no choose(position). Give it one of them.")


def maker_of(name: ClassName, seed: int) -> Maker:
    source, settings = name.source, name.settings
    try:
        module = import_source(source)
    except InputError:  # a missing extra, which names its own fix
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {source}: {type(error).__name__}: {error}. Fix the name or the code.") from error
    make = getattr(module, name.attribute, None)
    if not callable(make):
        raise InputError(
            f"{source} has no class {name.attribute}, and no such function. "
            "Name a choose(position) function, or a class with that method or with act(view)."
        )
    with suppress(ValueError):  # it has no signature
        if "seed" in inspect.signature(make).parameters:
            settings.setdefault("seed", seed)
    neighbourhood = _NEIGHBOURHOODS.get(module.__name__)
    return Maker(functools.partial(make, **settings), neighbourhood.entered if neighbourhood else nullcontext)


def source_files(name: ClassName) -> list[Path]:
    """The named file or module, and the user's own modules that it imports. No code is run."""
    if name.is_file:
        path = Path(name.source).resolve()
        return imported_files(path, path.parent) if path.is_file() else []
    parts = name.source.split(".")
    try:
        spec = importlib.util.find_spec(parts[0])
    except (ImportError, ValueError):
        spec = None
    if spec is None or not (place := [*(spec.submodule_search_locations or ()), *filter(None, [spec.origin])]):
        return []
    folder = Path(place[0]).parent
    files = [*module_files(parts, folder)][::-1]
    if is_installed(folder) or parts[0] == "tindahan_env":
        return files[:1]
    return list(dict.fromkeys(found for file in files for found in imported_files(file, folder)))

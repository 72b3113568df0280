"""Find a user's network class by its name: `/path/net.py:Class` or `package.module:Class`."""

import functools
import hashlib
import inspect
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tindahan_env.agents.external.user_code import import_source, source_files
from tindahan_env.agents.names import ClassName, parse_name
from tindahan_env.support.errors import InputError, brief

_AT_HAND: dict[str, Callable[..., Any]] = {}  # by name: the classes that were given in Python, or sent to a worker


def parse_network(text: str) -> tuple[str, dict[str, Any]]:
    """The class's name, with a path that holds from any folder, and the settings after it."""
    name = parse_name(text)
    if not isinstance(name, ClassName):
        raise InputError(f"{brief(text, 200)} names no network. Write file.py:Class or module:Class.")
    return f"{Path(name.source).resolve() if name.is_file else name.source}:{name.attribute}", name.settings


def spell_network(name: str, options: Mapping[str, Any]) -> str:
    """The inverse of `parse_network`."""
    values = {key: one if isinstance(one, str) else json.dumps(one, default=repr) for key, one in options.items()}
    return ":".join([name, *filter(None, [",".join(f"{key}={value}" for key, value in values.items())])])


def name_class(network: Callable[..., Any]) -> str:
    """The name under which runs and models know a class, or a `functools.partial` of one."""
    make, options = (network.func, network.keywords) if isinstance(network, functools.partial) else (network, {})
    if not isinstance(make, type) or getattr(network, "args", None):
        raise InputError(f"network must be a class or its name, not {brief(network)}. The trainer makes the instance.")
    file = Path(getattr(sys.modules.get(make.__module__), "__file__", None) or "")
    is_lone_file = file.suffix == ".py" and not file.with_name("__init__.py").exists()
    name = stem = f"{file.resolve() if is_lone_file else make.__module__}:{make.__name__}"
    while "<locals>" in make.__qualname__ and _AT_HAND.get(name, make) is not make:  # one function may make many
        name = f"{stem}_{int(name[len(stem) + 1 :] or 1) + 1}"
    if any("," in spell_network("", {key: value}) for key, value in options.items()) or (
        parse_network(spell_network(name, options))[1] != options
    ):
        raise InputError(f"A network's settings must be numbers, truth values or words, not {brief(options)}.")
    _AT_HAND[name] = make
    return spell_network(name, options)


def _parts(name: str) -> ClassName:
    source, _, attribute = name.rpartition(":")
    return ClassName("", source, attribute)


def network_class(name: str) -> Callable[..., Any]:
    """This runs the user's code."""
    if name in _AT_HAND:
        return _AT_HAND[name]
    parts = _parts(name)
    try:
        found: Callable[..., Any] = getattr(import_source(parts.source), parts.attribute, None)  # type: ignore[assignment]
    except (Exception, SystemExit) as error:
        fix = "Fix the name or the code."
        if isinstance(error, InputError):  # so importing it has called us
            fix = 'Keep the class in a file of its own, or put the script\'s work under `if __name__ == "__main__":`.'
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise InputError(f"Cannot load {parts.source}: {cause}. {fix}") from error
    if not callable(found):
        raise InputError(f"{parts.source} has no class {parts.attribute} at its top level. Name a torch.nn.Module.")
    return found


def network_files(name: str) -> list[Path]:
    return source_files(_parts(name))


def relocated(name: str, folders: Iterable[Path]) -> str:
    """If the class's file has gone, the name with a file that is called the same in one of these folders."""
    parts = _parts(name)
    places = [Path(parts.source), *(folder.resolve() / Path(parts.source).name for folder in folders)]
    found = next(filter(Path.is_file, places), None) if parts.is_file and name not in _AT_HAND else None
    return f"{found}:{parts.attribute}" if found else name


def class_checksum(name: str) -> str | None:
    try:
        return hashlib.sha256(inspect.getsource(network_class(name)).encode()).hexdigest()
    except (OSError, TypeError):  # it was typed at a prompt
        return None


def warn_if_edited(name: str, checksum: str | None) -> None:
    if checksum and class_checksum(name) not in (None, checksum):
        warnings.warn(f"{name} has been edited since these weights were trained, and may play otherwise.", stacklevel=2)


class SentClass:
    """Unpickling this in a worker makes the name known there."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        """A script's class goes whole. Any other is imported, by a path that holds in a node's copy of the files."""
        make, parts = network_class(self._name), _parts(self._name)
        if make.__module__ == "__main__" or "<locals>" in make.__qualname__:
            return _receive, (self._name, make)
        source = os.path.relpath(parts.source) if parts.is_file else parts.source
        return _receive, (self._name, f"{source}:{parts.attribute}")


def _receive(name: str, sent: Callable[..., Any] | str) -> SentClass:
    if name not in _AT_HAND:
        _AT_HAND[name] = network_class(sent) if isinstance(sent, str) else sent
    return SentClass(name)

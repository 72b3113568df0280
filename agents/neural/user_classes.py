"""Find a user's network or training method by its name: `/path/net.py:Class` or `package.module:Class`."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tindahan_env.agents.external.checksums import Checksums, class_checksum, code_checksum, file_checksums
from tindahan_env.agents.external.user_code import import_source, source_files
from tindahan_env.agents.names import ClassName, parse_name
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.trust import require_trust

CODE_FOLDER = "code"  # in a run's folder: a copy of its network's files
_AT_HAND: dict[str, Callable[..., Any]] = {}  # by name: the classes that were given in Python, or sent to a worker


def parse_class(text: str) -> tuple[str, dict[str, Any]]:
    """The class's name, with a path that holds from any folder, and the settings after it."""
    name = parse_name(text) if ":" in text else None
    if not isinstance(name, ClassName):
        raise InputError(f"{brief(text, 200)} names no class. Write file.py:Class or module:Class.")
    return f"{Path(name.source).resolve() if name.is_file else name.source}:{name.attribute}", name.settings


def spell_class(name: str, options: Mapping[str, Any]) -> str:
    """The inverse of `parse_class`."""
    values = {key: one if isinstance(one, str) else json.dumps(one, default=repr) for key, one in options.items()}
    return ":".join([name, *filter(None, [",".join(f"{key}={value}" for key, value in values.items())])])


def name_class(key: str, given: Callable[..., Any]) -> str:
    """The name under which runs and models know a class, or a `functools.partial` of one."""
    make, options = (given.func, given.keywords) if isinstance(given, functools.partial) else (given, {})
    if not isinstance(make, type) or getattr(given, "args", None):
        raise InputError(f"{key} must be a class or its name, not {brief(given)}. The trainer makes the instance.")
    file = Path(getattr(sys.modules.get(make.__module__), "__file__", None) or "")
    is_lone_file = file.suffix == ".py" and not file.with_name("__init__.py").exists()
    name = spare = f"{file.resolve() if is_lone_file else make.__module__}:{make.__name__}"
    while _AT_HAND.get(spare, make) is not make:
        spare = f"{name}_{int(spare[len(name) + 1 :] or 1) + 1}"
    if "<locals>" in make.__qualname__:  # one function may make many
        name = spare
    elif spare != name:  # it was defined anew, as in a notebook. The models of the old class still need that
        _AT_HAND[spare] = _AT_HAND[name]
    if any("," in spell_class("", {key: value}) for key, value in options.items()) or (
        parse_class(spell_class(name, options))[1] != options
    ):
        raise InputError(f"A {key}'s settings must be numbers, truth values or words, not {brief(options)}.")
    _AT_HAND[name] = make
    return spell_class(name, options)


def _parts(name: str) -> ClassName:
    source, _, attribute = name.rpartition(":")
    return ClassName("", source, attribute)


def user_class(name: str) -> Callable[..., Any]:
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
        raise InputError(f"{parts.source} has no class {parts.attribute} at its top level. Name one that it has.")
    return found


def check_stored_class(text: str, source: object) -> None:
    """For a name that was read from a file. A class that the user's program has given us is theirs already."""
    if parse_class(text)[0] not in _AT_HAND:
        require_trust("code", f"{source} names the class {brief(text, 200)}, and importing that runs its code.")


def class_files(name: str) -> list[Path]:
    return source_files(_parts(name))


def class_code(name: str) -> Checksums:
    """Of its files, or of the class itself if it has none, as in a notebook."""
    return file_checksums(class_files(name)) or {"the class": code_checksum(user_class(name))}


def as_trained(name: str, code: Checksums | str | None, folders: Iterable[Path]) -> str:
    """The name of the class with this code: at hand, where it was, or in one of these folders.

    A model of version 1 has a checksum of the class's own lines, or none.
    """
    parts = _parts(name)
    places = [Path(parts.source), *(folder.resolve() / Path(parts.source).name for folder in folders)]
    names = [known for known in _AT_HAND if name in (known, known.rpartition("_")[0])]
    names += [f"{place}:{parts.attribute}" for place in places if place.is_file()] if parts.is_file else [name]
    for found in names:
        if class_code(found) == code if isinstance(code, dict) else code in (None, class_checksum(user_class(found))):
            return found
    if not names:
        raise InputError(f"There is no {parts.source}.")
    now = class_code(names[0])
    changed = [file for file in code if code[file] != now.get(file)] if isinstance(code, dict) else []
    raise InputError(f"{', '.join(changed) or name} has changed since the training. Put that version back.")


class SentClass:
    """Unpickling this in a worker makes the name known there."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        """A script's class goes whole. Any other is imported, by a path that holds in a node's copy of the files."""
        make, parts = user_class(self._name), _parts(self._name)
        if make.__module__ == "__main__" or "<locals>" in make.__qualname__:
            return _receive, (self._name, make)
        source = os.path.relpath(parts.source) if parts.is_file else parts.source
        return _receive, (self._name, f"{source}:{parts.attribute}")


def _receive(name: str, sent: Callable[..., Any] | str) -> SentClass:
    if name not in _AT_HAND:
        _AT_HAND[name] = user_class(sent) if isinstance(sent, str) else sent
    return SentClass(name)

"""Checksums of users' code, which tell whether it has been edited."""

import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from tindahan_env.support.files import sha256

Checksums = dict[str, str]


def file_checksums(files: Iterable[Path]) -> Checksums:
    """By each file's name, with as many of its folders in front as tell it from those before it."""
    hashes: Checksums = {}
    readable = {path.resolve(): path for path in files if path.is_file() and os.access(path, os.R_OK)}
    for whole, path in readable.items():
        names = [path.name, *("/".join(whole.parts[-count:]) for count in range(2, len(whole.parts) + 1))]
        hashes[next(name for name in names if name not in hashes)] = sha256(path)
    return hashes


def changed_files(before: Checksums, now: Checksums) -> list[str]:
    """A file that is new since then is no change: it is one that a bot writes."""
    unlisted = [digest for name, digest in now.items() if name not in before]
    return [name for name, digest in before.items() if digest not in (now.get(name), *unlisted)]


def class_checksum(make: Any) -> str | None:
    """Of the lines of a class, if they can be found."""
    with suppress(OSError, TypeError):
        return hashlib.sha256(inspect.getsource(make).encode()).hexdigest()
    return None


def _described(thing: Any, module: str, names: dict[str, Any], seen: set[int]) -> Iterator[str]:
    if isinstance(thing, bool | int | float | str | tuple):
        yield repr(thing)
    elif id(thing) not in seen:
        seen.add(id(thing))
        parts: list[Any] = []
        if isinstance(thing, CodeType):
            parts = [thing.co_code.hex(), thing.co_names, *thing.co_consts, *map(names.get, thing.co_names)]
        elif inspect.isfunction(thing) and thing.__module__ == module:
            parts, names = [thing.__code__, *(thing.__defaults__ or ())], thing.__globals__
        elif isinstance(thing, type) and thing.__module__ == module:
            parts = [*thing.__bases__, *(value for key, value in vars(thing).items() if key != "__firstlineno__")]
        for part in parts:
            yield from _described(part, module, names, seen)


def code_checksum(make: Any) -> str:
    """Of a class that has no file, with the functions, classes and constants of its notebook that it uses."""
    return hashlib.sha256("\n".join(_described(make, make.__module__, {}, set())).encode()).hexdigest()

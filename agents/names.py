"""An agent's name, parsed. One spelling serves Python and the command line."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from tindahan_env.agents.built_in import BUILT_IN
from tindahan_env.support.errors import InputError, brief

_BUILT_IN = re.compile(r"([a-z]+)(?:-v(\d+))?(?::(.*))?")
_CLASS = re.compile(r"(.+?\.py|[\w.]+):([^\W\d]\w*)(?::(.*))?")


@dataclass(frozen=True)
class _WithSettings:
    written_settings: str

    @property
    def settings(self) -> dict[str, Any]:
        """From `key=value,...`, where a value is JSON if it reads as such, and otherwise text."""
        settings = {}
        for item in self.written_settings.split(",") if self.written_settings else []:
            key, equals, value = (part.strip() for part in item.partition("="))
            if not equals or not key.isidentifier():
                raise InputError(f"Cannot read the setting {brief(item)}. Write settings as key=value,key=value.")
            try:
                settings[key] = json.loads(value.lower() if value in ("True", "False") else value)
            except ValueError:
                settings[key] = value
        return settings

    @property
    def paths(self) -> list[str]:
        """The files and folders that the name spells out."""
        return [value for value in self.settings.values() if isinstance(value, str) and _exists(value)]


@dataclass(frozen=True)
class BuiltInName(_WithSettings):
    """`search-v4:worlds=32`"""

    agent: str
    version: int | None


@dataclass(frozen=True)
class ClassName(_WithSettings):
    """`bot.py:Bot:depth=2` or `package.module:Bot`"""

    source: str
    attribute: str

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".py")

    @property
    def paths(self) -> list[str]:
        return super().paths + ([self.source] if self.is_file and _exists(self.source) else [])


@dataclass(frozen=True)
class ProgramName:
    """`exec:node bot.js`"""

    command: str
    paths = ()  # a program's own `files` lists those in its command


@dataclass(frozen=True)
class PathName:
    """A model file, a run folder or a Stable-Baselines3 `.zip`."""

    text: str

    @property
    def path(self) -> Path:
        return Path(self.text)

    @property
    def paths(self) -> list[str]:
        return [self.text]


AgentName: TypeAlias = BuiltInName | ClassName | ProgramName | PathName


def _exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110 (Path takes "" for ".", and raises on overlong names)


def _recognized(text: str) -> AgentName | None:
    """The spellings are tried in the order that the manual gives."""
    if (found := _BUILT_IN.fullmatch(text)) and found[1] in BUILT_IN:
        return BuiltInName(found[3] or "", found[1], int(found[2]) if found[2] else None)
    if text.startswith("exec:"):
        return ProgramName(text.removeprefix("exec:"))
    if _exists(text):
        return PathName(text)
    return ClassName(found[3] or "", found[1], found[2]) if (found := _CLASS.fullmatch(text)) else None


def parse_name(name: object) -> AgentName:
    """Text may be in any spelling. A path object is always a path."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {brief(name)}.")
    text = os.fspath(name)
    if parsed := _recognized(text) if isinstance(name, str) else _exists(text) and PathName(text):
        return parsed
    if not isinstance(name, str) or re.search(r"[/\\]|\.(safetensors|zip|py)$", text):
        raise InputError(f"There is no model or run folder at {brief(text, 200)}. Check the path.")
    raise InputError(
        f"Unknown agent {brief(text)}. Choose from {', '.join(BUILT_IN)}; or give the path of a model or run folder, "
        "your own class as file.py:Name or module:Name, or a program as exec:COMMAND."
    )


def _names_something(text: str) -> bool:
    name = _recognized(text)
    return _exists(name.source) if isinstance(name, ClassName) and name.is_file else name is not None


def split_label(text: str) -> tuple[str | None, str]:
    """`LABEL=NAME`. Names hold `=` too, so the split is the first that leaves a name on the right."""
    cuts = [] if _names_something(text) else [place for place, letter in enumerate(text) if letter == "=" and place]
    for place in cuts:
        if _names_something(text[place + 1 :]):
            return text[:place], text[place + 1 :]
    label, equals, name = text.partition("=")  # it will not load; this only picks the words to refuse it in
    return (label, name) if cuts and equals and not {"/", ":"} & set(label) else (None, text)

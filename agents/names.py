"""An agent's name, parsed. One spelling serves Python and the command line."""

import os
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, plain, read_setting, with_home
from tindahan_env.support.trust import require_trust

# The version that each built-in name means when it gives none.
CURRENT = {"random": 1, "greedy": 1, "heuristic": 1, "montecarlo": 1, "pretrained": 5, "search": 6}
# The versions that are gone, each with its successor.
RETIRED = {
    **{f"pretrained-v{version}": "pretrained-v4" for version in (1, 2, 3)},
    **{f"search-v{version}": "search-v6" for version in (1, 2, 3, 4, 5)},
}
_NAMING_SETTINGS = ("model", "opponents")  # of a built-in agent, whose value is the name of another agent

_BUILT_IN = re.compile(r"([a-z]+)(?:-v(\d{1,9}))?")
_CLASS = re.compile(r"(.+?\.py|[\w.]+):([^\W\d]\w*)(?::(.*))?")
_BETWEEN_SETTINGS = re.compile(r",(?!\d{3}(?:,|$))")  # not the comma of 1,000
_LAST_SETTING = re.compile(r"(?:^|,)\s*opponents\s*=\s*(?=exec:|[^,]*:[^,]*=)", re.IGNORECASE)


@dataclass(frozen=True)
class _WithSettings:
    written_settings: str

    @property
    def settings(self) -> dict[str, Any]:
        """From `key=value,...`."""
        items = _BETWEEN_SETTINGS.split(self.written_settings) if self.written_settings else []
        return dict(read_setting(item, "the setting", "settings as key=value,key=value") for item in items)

    @property
    def paths(self) -> list[str]:
        """The files and folders that the name spells out."""
        return [value for value in self.settings.values() if isinstance(value, str) and _exists(value)]


@dataclass(frozen=True)
class BuiltInName(_WithSettings):
    """`pretrained-v4:level=3`"""

    agent: str
    version: int | None

    @property
    def settings(self) -> dict[str, Any]:
        """An opponent that has settings of its own, or is a program, takes the rest of the name."""
        own, *opponents = _LAST_SETTING.split(self.written_settings, maxsplit=1)
        settings = [*_WithSettings(own).settings.items(), *(("opponents", name) for name in opponents)]
        return by_plain_name(settings, "setting")

    @property
    def versioned(self) -> str:
        return f"{self.agent}-v{CURRENT[self.agent] if self.version is None else self.version}"

    @property
    def successor(self) -> str | None:
        """None unless this version is retired."""
        return RETIRED.get(self.versioned)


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
class PathName(_WithSettings):
    """A model file, a run folder or a Stable-Baselines3 `.zip`, as in `runs/a:temperature=1`."""

    text: str

    @property
    def path(self) -> Path:
        return Path(self.text)

    @property
    def paths(self) -> list[str]:
        return [self.text, *super().paths]


AgentName: TypeAlias = BuiltInName | ClassName | ProgramName | PathName


def _exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110 (Path takes "" for ".", and raises on overlong names)


def with_homes(name: str) -> str:
    """With the home folder spelled out in each path of an agent's name."""
    return re.sub(r"(?<![^=])~[\w.-]*(?=[/\\,]|$)", lambda found: with_home(found[0]), name)


def _built_in(text: str, is_exact: bool) -> BuiltInName | None:
    head, settings = (*re.split("[:\uff1a]", text, maxsplit=1), "")[:2]
    found = _BUILT_IN.fullmatch(head if is_exact else plain(head))
    if not found or found[1] not in CURRENT:
        return None
    return BuiltInName(settings, found[1], int(found[2]) if found[2] else None)


def _recognized(text: str) -> AgentName | None:
    """The spellings are tried in the order that the manual gives. `Greedy` is a built-in only if it is nothing else."""
    if built_in := _built_in(text, is_exact=True):
        return built_in
    if text.startswith("exec:"):
        return ProgramName(text.removeprefix("exec:"))
    if _exists(with_home(text)):
        return PathName("", with_home(text))
    if found := _CLASS.fullmatch(text):
        return ClassName(found[3] or "", with_home(found[1]), found[2])
    path, _, settings = text.rpartition(":")
    if "=" in settings and _exists(with_home(path)) and not _built_in(text, is_exact=False):
        return PathName(settings, with_home(path))
    return _built_in(text, is_exact=False)


def parse_name(name: object) -> AgentName:
    """Text may be in any spelling. A path object is always a path."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {brief(name)}.")
    text = os.fspath(name)
    if (
        parsed := _recognized(text)
        if isinstance(name, str)
        else _exists(path := with_home(text)) and PathName("", path)
    ):
        return parsed
    if not isinstance(name, str) or re.search(r"[/\\]|\.(safetensors|zip|py)$", text):
        raise InputError(f"There is no model or run folder at {brief(text, 200)}. Check the path.")
    raise InputError(
        f"Unknown agent {brief(text)}. Choose from {', '.join(CURRENT)}; or give the path of a model or run folder, "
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


def _runs_code(text: str) -> bool:
    name = _recognized(text)
    if isinstance(name, BuiltInName):
        return any(_runs_code(str(value)) for key, value in name.settings.items() if key in _NAMING_SETTINGS)
    return isinstance(name, ClassName | ProgramName)


def with_successors(text: str) -> str:
    """The name with each retired agent in it, nested ones too, replaced by its successor."""
    if not isinstance(name := _recognized(text), BuiltInName):
        return text
    settings = {
        key: with_successors(str(value)) if key in _NAMING_SETTINGS else value for key, value in name.settings.items()
    }
    if not name.successor and settings == name.settings:
        return text
    written = ",".join(f"{key}={value}" for key, value in settings.items())
    return f"{name.successor or name.versioned}:{written}".removesuffix(":")


def check_stored_name(text: str, source: object) -> None:
    """For a name that was read from the file `source`. Every such name passes through here."""
    if _runs_code(text):
        require_trust("code", f"{source} names the agent {brief(text, 200)}, and loading that runs its code.")


def stored_name(text: str, source: object, typed: Collection[str] = ()) -> str:
    """The name to load for a stored one. It needs no trust if it is among those that the user has `typed` again."""
    if text not in typed:
        check_stored_name(text, source)
    if (successor := with_successors(text)) != text:
        warnings.warn(f"{source} names {text}, which is retired. It goes on with {successor}.", stacklevel=2)
    return successor
